//===- random-cases.cpp - Writes random cases for tile-run --code ---------===//

#include "RandomCase.h"

#include "tile/Support/CommandLine.h"
#include "tile/Support/File.h"
#include "llvm/Support/FileSystem.h"

using namespace tile;
namespace cl = llvm::cl;

static cl::OptionCategory category("random-cases options");
static cl::opt<std::string> folder(cl::Positional, cl::Required,
                                   cl::desc("<folder>"), cl::cat(category));
static cl::opt<unsigned> first("first", cl::cat(category),
                               cl::desc("The first seed (0)"));
static cl::opt<unsigned> count("count", cl::init(100), cl::cat(category),
                               cl::desc("How many cases to write (100)"));

static llvm::Error run() {
  if (std::error_code code = llvm::sys::fs::create_directories(folder))
    return llvm::createFileError(folder, code);
  for (unsigned seed = first; seed - first < count; ++seed) {
    auto print = [&](llvm::raw_ostream &os) {
      processor::printCase(processor::makeRandomCase(seed), os);
    };
    if (llvm::Error error =
            writeFile(folder + "/" + std::to_string(seed) + ".json", print))
      return error;
  }
  return llvm::Error::success();
}

int main(int argc, char **argv) {
  return runTool(argc, argv,
                 {.overview = "Writes random machine code to SEED.json.\n",
                  .category = category,
                  .hasThreads = false},
                 run);
}
