//===- Compiler.cpp - Compiles a model from C -----------------------------===//

#include "tile-c/Compiler.h"

#include "Wrap.h"

#include "tile/Conversion/C600ToPackage/C600ToPackage.h"
#include "tile/Parser/Parser.h"
#include "tile/Pipelines/Compiler.h"
#include "tile/Pipelines/ElidedConstants.h"
#include "tile/Registration/ModelContext.h"
#include "tile/Support/Error.h"
#include "tile/Support/File.h"
#include "tile/Target/Json/AmpFlagsJson.h"

using namespace mlir;
using namespace tile;
using capi::giveJson;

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

static llvm::Expected<Package> compileSource(StringRef source,
                                             const TileCompileOptions &given,
                                             llvm::json::Object &report) {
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
  FailureOr<Compilation> compilation = compile(*module, *options);
  if (failed(compilation))
    return fail();
  FailureOr<Package> package = c600::translateToPackage(*module);
  if (failed(package))
    return fail();
  if (given.savePlan)
    if (llvm::Error error = writeSavedPlan(compilation->plan, given.savePlan))
      return error;
  report = compilation->report.toJson();
  report["diagnostics"] = llvm::json::isUTF8(diagnostics)
                              ? diagnostics
                              : llvm::json::fixUTF8(diagnostics);
  return std::move(*package);
}

TileCompileOptions tileGetDefaultCompileOptions() {
  CompileOptions defaults;
  return {.fp8Tolerance = defaults.import.calibration.tolerance,
          .tiles = defaults.plan.planner.tiles};
}

TileError *tileCompile(const char *source, size_t size,
                       const TileCompileOptions *options, TileProgram **program,
                       char **report) {
  llvm::json::Object json;
  llvm::Expected<Package> package =
      compileSource({source, size}, *options, json);
  if (!package)
    return capi::wrapError(package.takeError());
  auto loaded = LoadedProgram::load(std::move(*package));
  if (!loaded)
    return capi::wrapError(loaded.takeError());
  *program = capi::wrap(loaded->release());
  giveJson(std::move(json), report);
  return nullptr;
}
