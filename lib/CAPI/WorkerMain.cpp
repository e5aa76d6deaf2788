//===- WorkerMain.cpp - The process in which the library compiles ---------===//

#include "Channel.h"
#include "Wrap.h"

#include "tile/Conversion/C600ToPackage/C600ToPackage.h"
#include "tile/Pipelines/Compiler.h"
#include "tile/Pipelines/ElidedConstants.h"
#include "tile/Registration/ModelContext.h"
#include "tile/Support/Error.h"
#include "tile/Support/Failures.h"
#include "tile/Support/File.h"
#include "tile/Support/IR/Parser.h"
#include "tile/Support/Json.h"
#include "tile/Target/ISA/AmpFlagsJson.h"
#include "tile/Upgrade/Upgrade.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Parallel.h"

#include <csignal>
#include <fstream>
#include <sys/prctl.h>
#include <unistd.h>

using namespace mlir;
using namespace tile;

static llvm::Expected<ImportOptions>
getImportOptions(const TileCompileOptions &given) {
  ImportOptions options{capi::unwrap(given.entry),
                        capi::unwrap(given.parameters), Precision::Fp8};
  switch (given.precision) {
  case TilePrecisionKeep:
    options.precision = Precision::Keep;
    return options;
  case TilePrecisionF32:
    options.precision = Precision::F32;
    return options;
  case TilePrecisionF16:
    options.precision = Precision::F16;
    return options;
  case TilePrecisionFp8:
    options.fp8Scale = given.fp8Scale;
    return options;
  case TilePrecisionFp8Calibrated:
    options.calibration.samples.assign(given.samples,
                                       given.samples + given.numSamples);
    if (std::string path = capi::unwrap(given.sampleWeights); !path.empty())
      options.calibration.weights = {path};
    options.calibration.tolerance = given.fp8Tolerance;
    return options;
  }
  return makeError("{0} is not a precision", static_cast<int>(given.precision));
}

static llvm::Expected<CompileOptions>
getCompileOptions(const TileCompileOptions &given) {
  CompileOptions options;
  if (llvm::Error error = getImportOptions(given).moveInto(options.import))
    return error;
  if (given.maxTrips != 0)
    options.import.maxTrips = given.maxTrips;
  if (given.cards != 0)
    options.cards = given.cards;
  if (options.cards > 1 && given.savePlan)
    return makeError("--save-plan is for one card, not for --cards");
  options.plan.planner.tiles = given.tiles;
  options.plan.planner.grids.assign(given.grids, given.grids + given.numGrids);
  options.plan.planner.hostReplicatesInputs = given.hostReplicatesInputs;
  options.autotuneSeconds = given.autotuneSeconds;
  if (given.plan)
    if (auto error = readSavedPlan(given.plan).moveInto(options.savedPlan))
      return error;
  if (given.ampFlags)
    if (llvm::Error error =
            parseFile(given.ampFlags, parseAmpFlags).moveInto(options.ampFlags))
      return error;
  if (llvm::Error error = options.verify())
    return error;
  std::vector<std::string> inputs = {capi::unwrap(given.sourceName)};
  llvm::append_range(inputs, options.import.calibration.weights);
  llvm::append_range(inputs, options.import.calibration.samples);
  if (auto error = checkOutputPaths(capi::unwrap(given.savePlan), inputs))
    return error;
  return options;
}

static llvm::Error fillConstants(ModuleOp module,
                                 ArrayRef<TileConstant> constants) {
  llvm::StringMap<HostTensor> values;
  for (const TileConstant &constant : constants)
    if (auto error =
            capi::unwrap(constant.value).moveInto(values[constant.key]))
      return addContext(std::move(error), constant.key);
  return fillElidedConstants(module, values);
}

static llvm::Expected<Pipeline> compileRequest(capi::Channel &channel,
                                               Json &report) {
  std::string source = channel.receive();
  std::deque<std::string> storage;
  TileCompileOptions given = capi::receiveOptions(channel, storage);
  std::string savePlan = capi::unwrap(given.savePlan);
  llvm::Expected<CompileOptions> options = getCompileOptions(given);
  if (!options)
    return options.takeError();

  ModelContext context;
  auto sources = std::make_shared<llvm::SourceMgr>();
  std::string diagnostics;
  llvm::raw_string_ostream stream(diagnostics);
  DiagnosticPrinter printer(*sources, context.get(), stream);
  auto fail = [&] { return makeError("{0}", StringRef(diagnostics).rtrim()); };

  OwningOpRef<ModuleOp> module = parseModule(
      llvm::MemoryBuffer::getMemBufferCopy(
          source, given.sourceName ? given.sourceName : "model.mlir"),
      sources, context.get());
  if (!module)
    return fail();
  if (llvm::Error error =
          fillConstants(*module, {given.constants, given.numConstants}))
    return error;
  storage.clear();
  FailureOr<Compilation> compilation = compile(*module, *options);
  if (failed(compilation))
    return fail();
  FailureOr<Pipeline> pipeline = c600::translateToPipeline(*module);
  if (failed(pipeline))
    return fail();
  if (!savePlan.empty())
    if (llvm::Error error = writeSavedPlan(compilation->plan, savePlan))
      return error;
  report = compilation->report.toJson();
  report["diagnostics"] = diagnostics;
  return std::move(*pipeline);
}

static llvm::Error work(StringRef job, capi::Channel &channel,
                        std::vector<std::string> &answer) {
  Json report;
  llvm::Expected<Pipeline> pipeline =
      job == capi::kCompileJob
          ? compileRequest(channel, report)
          : readPipeline(channel.receive(), readUpgradedPackage);
  if (!pipeline)
    return pipeline.takeError();
  if (job == capi::kCompileJob)
    answer.push_back(dumpJson(report));
  llvm::raw_string_ostream bytes(answer.emplace_back());
  writePipeline(*pipeline, bytes);
  return llvm::Error::success();
}

static void exitWhenMemoryEnds() {
  // If the machine runs out, the kernel should pick this and not the caller.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  llvm::install_out_of_memory_new_handler();
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { std::_Exit(capi::kOutOfMemoryStatus); });
}

int main(int argc, char **argv) {
  pid_t parent = 0;
  unsigned threads = 0;
  if (argc != 4 || !llvm::to_integer(argv[2], parent) ||
      !llvm::to_integer(argv[3], threads)) {
    llvm::errs() << "only libtilestack starts this program\n";
    return EXIT_FAILURE;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent)
    return EXIT_FAILURE;
  exitWhenMemoryEnds();
  llvm::parallel::strategy = llvm::hardware_concurrency(threads);

  capi::Channel channel(capi::kWorkerSocket);
  return llvm::errorToBool(catchFailures([&] {
    std::vector<std::string> answer(1);
    answer.front() = toString(work(argv[1], channel, answer));
    for (const std::string &message : answer)
      channel.send(message);
    return llvm::Error::success();
  }));
}
