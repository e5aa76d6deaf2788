//===- tile-opt.cpp - Runs passes on IR, as mlir-opt does -----------------===//

#include "tile/Registration/Registration.h"
#include "tile/Support/CommandLine.h"
#include "tile/Support/File.h"
#include "tile/Support/IR/Parser.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

using namespace tile;
namespace cl = llvm::cl;

static constexpr char kOverview[] =
    R"(Runs passes on MLIR, as mlir-opt does.

  tile-opt model.mlir --convert-linalg-to-mid
  tile-opt model.mlir --convert-linalg-to-mid --mid-select-grids=tiles=64
  tile-opt model.mlir --linalg-to-c600-pipeline -o c600.mlir
  tile-opt law.mlir --oph-optimize

Upstream's passes and options work too, and --help-hidden lists them.
)";

static cl::OptionCategory category("tile-opt options");
static cl::opt<std::string> inputPath(cl::Positional, cl::init("-"),
                                      cl::desc("<file>"), cl::cat(category));
static cl::opt<std::string> outputPath("o", cl::value_desc("file"),
                                       cl::init("-"), cl::cat(category),
                                       cl::desc("Where to write"));

static llvm::Error run(mlir::DialectRegistry &registry) {
  auto config = mlir::MlirOptMainConfig::createFromCLOptions();
  // Frontends leave ops of their own dialects, which the importer reads.
  config.allowUnregisteredDialects(true);
  auto source = config.shouldShowDialects() || config.shouldListPasses()
                    ? llvm::MemoryBuffer::getMemBuffer("")
                    : readSource(inputPath);
  if (!source)
    return source.takeError();
  std::string advice = explainNewerBytecode(**source);
  return tryWriteFile(outputPath, [&](llvm::raw_ostream &os) -> llvm::Error {
    if (succeeded(mlir::MlirOptMain(os, std::move(*source), registry, config)))
      return llvm::Error::success();
    return advice.empty() ? makeDiagnosedError()
                          : makeError("{0}: {1}", inputPath.getValue(), advice);
  });
}

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  registerUpstreamDialects(registry);
  registerDialects(registry);
  registerPasses();
  // All passes are values of one option, which --help lists whole.
  if (llvm::none_of(ArrayRef(argv, argc), [](StringRef argument) {
        return llvm::is_contained({"-h", "-help", "--help"}, argument);
      }))
    mlir::registerAllPasses();
  mlir::registerCLIOptions("tile-opt", registry);
  Tool tool{.overview = kOverview,
            .category = category,
            .borrowedOptions = {"convert-linalg-to-mid", "pass-pipeline",
                                "emit-bytecode", "mlir-print-debuginfo",
                                "mlir-print-ir-after-all", "mlir-timing",
                                "split-input-file", "verify-diagnostics"},
            .hasThreads = false};
  return runTool(argc, argv, tool, [&] { return run(registry); });
}
