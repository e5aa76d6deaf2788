//===- tile-compile.cpp - Compiles a model for the C600 -------------------===//

#include "tile/Conversion/C600ToPackage/C600ToPackage.h"
#include "tile/Dialect/Mid/Transforms/Partition.h"
#include "tile/Pipelines/Compiler.h"
#include "tile/Pipelines/KernelListing.h"
#include "tile/Registration/ModelContext.h"
#include "tile/Registration/Registration.h"
#include "tile/Scheduler/ProblemCompiler.h"
#include "tile/Simulator/RunningRows.h"
#include "tile/Support/CommandLine.h"
#include "tile/Support/Error.h"
#include "tile/Support/File.h"
#include "tile/Support/Gzip.h"
#include "tile/Support/IR/Parser.h"
#include "tile/Support/Json.h"
#include "tile/Target/ISA/AmpFlagsJson.h"
#include "tile/Target/Machine/ExchangeJson.h"
#include "tile/Target/Machine/Machine.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"

using namespace mlir;
using namespace tile;
namespace cl = llvm::cl;

static constexpr char kOverview[] =
    R"(Compiles a linalg or TOSA model to a package for the simulated C600.

  tile-compile model.mlir -o model.ipuexe
  tile-compile model.mlir -o model.ipuexe --precision=fp8 --fp8-scale=-4
  tile-compile model.mlir -o model.ipuexe --precision=fp8 --calibrate *.npz
  tile-compile model.mlir -o model.ipuexe --grid 4x92x4/4x1 --grid auto
  tile-compile model.mlir -o model.ipuexe --autotune 60 --save-plan plan.json
  tile-compile problem.json --emit=rows-json -o rows.json

MLIR's --mlir-* printing and timing flags work too, and --help-hidden lists them.
)";

enum class Output {
  Package,
  Mid,
  Exchange,
  Kernels,
  C600,
  ExchangeJson,
  RowsJson
};

static cl::OptionCategory category("tile-compile options");

template <typename Value, typename... Modifiers>
static cl::opt<Value> option(StringRef name, StringRef value, StringRef help,
                             const Modifiers &...modifiers) {
  return cl::opt<Value>(name, cl::value_desc(value), cl::desc(help),
                        cl::cat(category), modifiers...);
}

static cl::opt<std::string> inputPath(cl::Positional, cl::Required,
                                      cl::desc("<model or problem>"),
                                      cl::cat(category));
static auto outputPath =
    option<std::string>("o", "file", "Where to write", cl::Required);
static auto output = option<Output>(
    "emit", "kind", "What to write",
    cl::values(
        clEnumValN(Output::Package, "package", "A package (the default)"),
        clEnumValN(Output::Mid, "mid", "The planner's finalists"),
        clEnumValN(Output::Exchange, "exchange", "The winner, scheduled"),
        clEnumValN(Output::Kernels, "kernels", "Its kernels, as assembly"),
        clEnumValN(Output::C600, "c600", "Each tile's program and rows"),
        clEnumValN(Output::ExchangeJson, "exchange-json", "Its transfers"),
        clEnumValN(Output::RowsJson, "rows-json", "Its rows, as they run")));
static auto entry = option<std::string>(
    "entry", "a,b",
    "The function to compile, or several that share their weights");
static auto parameters = option<std::string>(
    "parameters", "1-7,9", "Treat these arguments as parameters");
static auto tiles = option<int>(
    "tiles", "n", "Use only the first n tiles (1472)", cl::init(kNumTiles));
static auto cards =
    option<int>("cards", "n", "Cut the model into a pipeline over n cards (1)",
                cl::init(1));
static auto maxTrips = option<int>(
    "max-trips", "n", "Fail a call in which a while loop needs more (10000)",
    cl::init(ImportOptions().maxTrips));
static auto precision = option<Precision>(
    "precision", "type", "Narrow the model, instead of keeping its types",
    cl::values(clEnumValN(Precision::F32, "f32", "Compute f64 in F32"),
               clEnumValN(Precision::F16, "f16", "Compute in F16"),
               clEnumValN(Precision::Fp8, "fp8", "Also multiply in FP8")));
static auto fp8Scale =
    option<int>("fp8-scale", "exponent",
                "FP8 values stand for themselves times 2^exponent");
static cl::list<std::string>
    calibrate("calibrate", cl::value_desc("sample.npz"), cl::cat(category),
              cl::desc("Choose FP8 scales from these sample inputs"));
static cl::list<std::string>
    weights("weights", cl::value_desc("file"), cl::cat(category),
            cl::desc("The parameters that the samples leave out"));
static auto fp8Tolerance = option<double>(
    "fp8-tolerance", "error", "How far FP8 may move the samples' results (0.1)",
    cl::init(mid::CalibratePassOptions().tolerance));
static cl::list<std::string>
    grids("grid", cl::value_desc("4x92x4/4x1"), cl::cat(category),
          cl::CommaSeparated,
          cl::desc("The grid of the next GEMM in program order, or auto"));
static auto batchPasses = option<int>(
    "batch-passes", "n", "Run the batch in n parts, instead of choosing");
static auto mappingPath =
    option<std::string>("tile-mapping", "file.json",
                        "An array whose entry i is tile i's new number");
static auto scheduledFinalists =
    option<unsigned>("exchange-schedule-finalists", "k",
                     "How many plans to schedule exactly (1)", cl::init(1));
static auto autotune = option<double>(
    "autotune", "seconds", "Search about this long with exact schedules");
static auto savePlanPath = option<std::string>(
    "save-plan", "file.json", "Write the choices that reproduce this build");
static auto planPath = option<std::string>(
    "plan", "file.json", "Build a saved plan instead of searching");
static auto maxRowBytes = option<unsigned>(
    "max-row-bytes", "n", "Give up cycles to keep every row this short");
static auto hostReplicatesInputs = option<bool>(
    "host-replicates-inputs", "",
    "Let the host write an input to every tile that needs it, for free");
static auto ampFlagsPath = option<std::string>(
    "amp-flags", "file.json", "The matrix unit's phase flags, from a card");
static auto reportPath = option<std::string>(
    "report", "file.json", "Write cycles, grids, finalists and times");
static auto remarks = option<bool>(
    "remarks", "", "Say why ops got no kernel of their own, or stay in F32");
static auto rowAddress = option<unsigned>(
    "row-address", "address", "Where a problem's rows start (0x5C000)",
    cl::init(ProblemCompilerOptions().rowAddress));

static llvm::Error scheduleProblem(llvm::MemoryBufferRef file) {
  if (output != Output::RowsJson)
    return makeError("a problem compiles only with --emit=rows-json");
  if (llvm::Error error = refuseOptions({&entry,
                                         &parameters,
                                         &tiles,
                                         &cards,
                                         &maxTrips,
                                         &precision,
                                         &fp8Scale,
                                         std::addressof(calibrate),
                                         std::addressof(weights),
                                         &fp8Tolerance,
                                         std::addressof(grids),
                                         &batchPasses,
                                         &mappingPath,
                                         &scheduledFinalists,
                                         &autotune,
                                         &savePlanPath,
                                         &planPath,
                                         &hostReplicatesInputs,
                                         &ampFlagsPath,
                                         &remarks},
                                        "applies to a model, not to a problem"))
    return error;
  ProblemCompilerOptions options{{}, rowAddress, reportPath};
  if (maxRowBytes != 0)
    options.scheduler.maxRowBytes = maxRowBytes;
  return compileProblem(file, outputPath, options);
}

static llvm::Error checkModelOptions() {
  int numScalings = (fp8Scale.getNumOccurrences() != 0) + !calibrate.empty();
  if (precision == Precision::Fp8 && numScalings != 1)
    return makeError("--precision=fp8 needs either --fp8-scale or --calibrate");
  if (precision != Precision::Fp8 && numScalings != 0)
    return makeError("--fp8-scale and --calibrate need --precision=fp8");
  if (calibrate.empty())
    if (llvm::Error error =
            refuseOptions({std::addressof(weights), &fp8Tolerance},
                          "is only for --calibrate"))
      return error;
  if (output == Output::Mid)
    if (llvm::Error error =
            refuseOptions({&savePlanPath, &autotune, &mappingPath, &reportPath},
                          "needs a winner, which --emit=mid has not"))
      return error;
  if (cards > 1 && (!savePlanPath.empty() || output == Output::ExchangeJson ||
                    output == Output::RowsJson))
    return makeError(
        "--save-plan, and JSON for --emit, are for one card, not for --cards");
  return refuseOptions({&rowAddress}, "applies to a problem, not to a model");
}

static llvm::Expected<CompileOptions> getCompileOptions() {
  if (llvm::Error error = checkModelOptions())
    return error;
  CompileOptions options{{entry, parameters, precision}};
  options.import.maxTrips = maxTrips;
  if (fp8Scale.getNumOccurrences())
    options.import.fp8Scale = fp8Scale;
  options.import.calibration.samples.assign(calibrate.begin(), calibrate.end());
  options.import.calibration.weights.assign(weights.begin(), weights.end());
  options.import.calibration.tolerance = fp8Tolerance;
  if (batchPasses.getNumOccurrences())
    options.plan.batchPasses = batchPasses;
  options.plan.planner.tiles = tiles;
  options.plan.planner.grids.assign(grids.begin(), grids.end());
  options.plan.planner.hostReplicatesInputs = hostReplicatesInputs;
  options.plan.exchange.finalists = scheduledFinalists;
  options.plan.exchange.maxRowBytes = maxRowBytes;
  options.cards = cards;
  options.autotuneSeconds = autotune;
  if (output == Output::Mid)
    options.level = Level::Mid;
  if (output == Output::Exchange || output == Output::Kernels ||
      output == Output::ExchangeJson)
    options.level = Level::Exchange;

  if (!mappingPath.empty()) {
    llvm::Expected<std::vector<int64_t>> mapping = readTileMapping(mappingPath);
    if (!mapping)
      return mapping.takeError();
    if (mapping->empty())
      return makeError("{0}: the mapping is empty", mappingPath.getValue());
    options.plan.exchange.mapping.assign(mapping->begin(), mapping->end());
  }
  if (!planPath.empty())
    if (llvm::Error error = readSavedPlan(planPath).moveInto(options.savedPlan))
      return error;
  if (!ampFlagsPath.empty() && options.level != Level::C600)
    return makeError(
        "--amp-flags applies to linked code, which this --emit has not");
  if (!ampFlagsPath.empty())
    if (llvm::Error error =
            parseFile(ampFlagsPath, parseAmpFlags).moveInto(options.ampFlags))
      return error;
  if (llvm::Error error = options.verify())
    return error;
  return options;
}

static std::vector<std::string> getOutputPaths() {
  return {outputPath, reportPath, savePlanPath};
}

static llvm::Error writeOutput(ModuleOp module) {
  if (output == Output::ExchangeJson) {
    auto program = exchange::FunctionProgram::get(
        *module.getOps<func::FuncOp>().begin(),
        exchange::FunctionProgram::Stage::Scheduled);
    return failed(program) ? makeDiagnosedError()
                           : writeProblem(program->getProblem(), outputPath);
  }
  if (output == Output::Kernels) {
    std::string listing;
    llvm::raw_string_ostream text(listing);
    for (auto [number, card] : llvm::enumerate(mid::getCardModules(module))) {
      if (cards > 1)
        text << (number ? "\n" : "") << "// Card " << number << "\n\n";
      if (failed(printKernels(card, text)))
        return makeDiagnosedError();
    }
    return writeFile(outputPath, [&](raw_ostream &os) { os << listing; });
  }
  if (output != Output::Package && output != Output::RowsJson)
    return writeFile(outputPath, [&](raw_ostream &os) {
      module.print(os, OpPrintingFlags().assumeVerified());
    });

  FailureOr<Pipeline> pipeline = c600::translateToPipeline(module);
  if (failed(pipeline))
    return makeDiagnosedError();
  if (output == Output::Package)
    return writeFile(outputPath,
                     [&](raw_ostream &os) { writePipeline(*pipeline, os); });
  llvm::Expected<std::vector<PhaseRows>> rows =
      getRunningRows(pipeline->packages.front());
  return rows ? writeRows(*rows, outputPath) : rows.takeError();
}

static llvm::Error writeAccounts(const Compilation &compilation) {
  if (!savePlanPath.empty())
    if (llvm::Error error = writeSavedPlan(compilation.plan, savePlanPath))
      return error;
  if (reportPath.empty())
    return llvm::Error::success();
  return writeJsonFile(reportPath, compilation.report.toJson());
}

static llvm::Error compileModel(std::unique_ptr<llvm::MemoryBuffer> file) {
  llvm::Expected<CompileOptions> options = getCompileOptions();
  if (!options)
    return options.takeError();
  DefaultTimingManager timing;
  applyDefaultTimingManagerCLOptions(timing);
  TimingScope scope = timing.getRootScope();
  // Timers know a pass by its address, which a later pipeline may use again.
  TimingScope pipelineScope;
  int pipelines = 0;
  options->configure = [&](PassManager &manager) {
    pipelineScope = scope.nest("Pipeline " + std::to_string(++pipelines));
    manager.enableTiming(pipelineScope);
    return applyPassManagerCLOptions(manager);
  };

  ModelContext context;
  auto sources = std::make_shared<llvm::SourceMgr>();
  DiagnosticPrinter printer(*sources, context.get(), llvm::errs());
  if (remarks && failed(remark::enableOptimizationRemarks(
                     context.get(), /*streamer=*/nullptr,
                     std::make_unique<remark::RemarkEmittingPolicyAll>(),
                     {.missed = ".*"}, /*printAsEmitRemarks=*/true)))
    return makeDiagnosedError();
  OwningOpRef<ModuleOp> module =
      parseModule(std::move(file), sources, context.get());
  if (!module)
    return makeDiagnosedError();
  FailureOr<Compilation> compilation = compile(*module, *options);
  if (failed(compilation))
    return makeDiagnosedError();
  // The output comes last, since a pipe cannot be taken back.
  if (llvm::Error error = writeAccounts(*compilation))
    return error;
  if (llvm::Error error = writeOutput(*module))
    return error;
  if (output == Output::Package)
    compilation->report.printSummary(getSummaryStream(getOutputPaths()));
  return llvm::Error::success();
}

/// A pipe has no name to go by. MLIR starts with a brace only in "{-#".
static bool isProblem(StringRef bytes) {
  StringRef text = bytes.ltrim("\xEF\xBB\xBF \t\r\n");
  return StringRef(inputPath).ends_with_insensitive(".json") || isGzip(bytes) ||
         (text.starts_with("{") && !text.starts_with("{-#"));
}

static llvm::Error run() {
  std::vector<std::string> inputs = {inputPath, mappingPath, planPath,
                                     ampFlagsPath};
  llvm::append_range(inputs, weights);
  llvm::append_range(inputs, calibrate);
  if (llvm::Error error = checkOutputPaths(getOutputPaths(), inputs))
    return error;
  auto file = readFile(inputPath);
  if (!file)
    return file.takeError();
  return isProblem((*file)->getBuffer()) ? scheduleProblem(**file)
                                         : compileModel(std::move(*file));
}

int main(int argc, char **argv) {
  registerAsmPrinterCLOptions();
  registerDefaultTimingManagerCLOptions();
  registerMLIRContextCLOptions();
  registerPasses();
  registerPassManagerCLOptions();
  return runTool(argc, argv,
                 {.overview = kOverview,
                  .category = category,
                  .listOptions = {"--calibrate"},
                  .listExtensions = {".npz", ".safetensors"}},
                 run);
}
