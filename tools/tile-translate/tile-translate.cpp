//===- tile-translate.cpp - Converts between IR and other formats ---------===//
//
// mlirTranslateMain would write its output in place, and list all of LLVM's
// options.
//
//===----------------------------------------------------------------------===//

#include "tile/Pipelines/OPH/OPHPipelines.h"
#include "tile/Registration/Translations.h"
#include "tile/Support/CommandLine.h"
#include "tile/Support/File.h"
#include "tile/Support/IR/Parser.h"
#include "tile/Support/Parallel.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Support/ToolUtilities.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/ThreadPool.h"

using namespace mlir;
using namespace tile;
namespace cl = llvm::cl;

static constexpr char kOverview[] =
    R"(Converts between MLIR and other formats, as mlir-translate does.

  tile-translate c600.mlir --c600-to-package -o model.ipuexe
  tile-translate model.ipuexe --package-to-c600
  tile-translate model.ipuexe --package-to-rows-json -o rows.json
  tile-translate law.mlir --oph-to-llvmir

MLIR's --mlir-* printing flags work too, and --help-hidden lists them.
)";

static cl::OptionCategory category("tile-translate options");
static cl::opt<std::string> inputPath(cl::Positional, cl::init("-"),
                                      cl::desc("<file>"), cl::cat(category));
static cl::opt<std::string> outputPath("o", cl::value_desc("file"),
                                       cl::init("-"), cl::cat(category),
                                       cl::desc("Where to write"));
static cl::opt<bool>
    splitsInput("split-input-file", cl::cat(category),
                cl::desc("Translate the parts between `// -----` one by one"));
static cl::opt<bool>
    verifiesDiagnostics("verify-diagnostics", cl::cat(category),
                        cl::desc("Check the expected-* comments of the input"));

static LogicalResult translate(const Translation &translation,
                               std::unique_ptr<llvm::MemoryBuffer> file,
                               raw_ostream &os) {
  auto pool = createThreadPool();
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.setThreadPool(*pool);
  context.printOpOnDiagnostic(false);
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(file), llvm::SMLoc());
  if (verifiesDiagnostics) {
    SourceMgrDiagnosticVerifierHandler verifier(*sources, &context);
    std::ignore = translation(sources, os, &context);
    return verifier.verify();
  }
  DiagnosticPrinter printer(*sources, context, llvm::errs());
  return translation(sources, os, &context);
}

static llvm::Error run(const Translation &translation) {
  if (llvm::Error error =
          checkOutputPaths(outputPath.getValue(), inputPath.getValue()))
    return error;
  auto file = readSource(inputPath);
  if (!file)
    return file.takeError();
  auto translatePart = [&](std::unique_ptr<llvm::MemoryBuffer> part,
                           raw_ostream &os) {
    return translate(translation, std::move(part), os);
  };
  return tryWriteFile(outputPath, [&](raw_ostream &os) {
    return failed(splitAndProcessBuffer(std::move(*file), translatePart, os,
                                        splitsInput ? kDefaultSplitMarker : ""))
               ? makeDiagnosedError()
               : llvm::Error::success();
  });
}

int main(int argc, char **argv) {
  registerPackageTranslations();
  oph::registerLawToLLVMIRTranslation();
  registerAsmPrinterCLOptions();
  registerMLIRContextCLOptions();
  cl::opt<const Translation *, false, TranslationParser> translation(
      cl::desc("The translation"), cl::Required, cl::cat(category));
  Tool tool{.overview = kOverview,
            .category = category,
            .borrowedOptions = {"oph-level", "mlir-print-debuginfo"},
            .hasThreads = false};
  return runTool(argc, argv, tool, [&] { return run(*translation); });
}
