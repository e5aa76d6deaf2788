//===- tile-run.cpp - Runs a package on the simulated card ----------------===//

#include "tile/HostData/Comparison.h"
#include "tile/HostData/TensorFiles.h"
#include "tile/HostData/WeightFiles.h"
#include "tile/Profile/Profile.h"
#include "tile/Reference/Reference.h"
#include "tile/Runtime/CallFiles.h"
#include "tile/Runtime/Calls.h"
#include "tile/Runtime/HostFiles.h"
#include "tile/Runtime/InputSources.h"
#include "tile/Simulator/Judge.h"
#include "tile/Simulator/Processor/Case.h"
#include "tile/Support/CommandLine.h"
#include "tile/Support/Error.h"
#include "tile/Support/File.h"
#include "tile/Support/Json.h"
#include "tile/Support/OutputGroup.h"
#include "tile/Target/ISA/AmpFlagsJson.h"
#include "tile/Upgrade/Upgrade.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"

using namespace tile;
namespace cl = llvm::cl;

static constexpr char kOverview[] =
    R"(Runs a compiled model on a simulated C600, and counts simulated cycles.

  tile-run model.ipuexe --input x.npy --weights w.safetensors --output y.npy
  tile-run model.ipuexe --random-inputs --check model.mlir
  tile-run model.ipuexe --timing-only --report report.json
  tile-run model.ipuexe --timing-only --profile profile.html
  tile-run model.ipuexe --random-inputs --dump-calls calls
  tile-run model.ipuexe --random-inputs --write-host-files files
  tile-run --code calls/gemm_f16.json
  tile-run rows.json --problem problem.json
)";

constexpr unsigned kMostCalls = 10'000;

static cl::OptionCategory category("tile-run options");
static cl::opt<std::string> path(cl::Positional, cl::desc("<package or rows>"),
                                 cl::cat(category));
static cl::list<std::string>
    inputs("input", cl::value_desc("file.npy"), cl::cat(category),
           cl::desc("The next arguments of the model"));
static cl::list<std::string>
    outputs("output", cl::value_desc("file.npy"), cl::cat(category),
            cl::desc("Where to write the next results"));
static cl::list<std::string>
    weights("weights", cl::value_desc("file"), cl::cat(category),
            cl::desc("Parameters by name: .safetensors, .npz, or a "
                     "checkpoint's index or folder"));
static cl::opt<bool>
    randomInputs("random-inputs", cl::cat(category),
                 cl::desc("Give random values to whatever has none"));
static cl::opt<uint64_t> seed("seed", cl::cat(category),
                              cl::desc("The seed of --random-inputs (0)"));
static cl::opt<std::string>
    check("check", cl::value_desc("model.mlir"), cl::cat(category),
          cl::desc("Compare with an F32 run through upstream MLIR"));
static cl::opt<std::string>
    entry("entry", cl::value_desc("name"), cl::cat(category),
          cl::desc("The entry point to call, or the function for --check"));
static cl::opt<double> tolerance(
    "tolerance", cl::cat(category),
    cl::desc("The relative L2 error that --check allows (0.01; 0.15 in FP8)"));
static cl::opt<bool>
    describe("describe", cl::cat(category),
             cl::desc("List the package's arguments and kernels, and stop"));
static cl::opt<bool> timingOnly("timing-only", cl::cat(category),
                                cl::desc("Count cycles, but compute nothing"));
static cl::opt<unsigned>
    calls("calls", cl::init(1), cl::cat(category),
          cl::desc("Call this often; without state, all must agree (1)"));
static cl::opt<std::string>
    dumpMemory("dump-memory", cl::value_desc("file"), cl::cat(category),
               cl::desc("Write every tile's SRAM after the last call"));
static cl::opt<std::string> dumpCalls(
    "dump-calls", cl::value_desc("folder"), cl::cat(category),
    cl::desc("Write each kernel's longest call as a case for --code"));
static cl::opt<std::string>
    reportPath("report", cl::value_desc("file.json"), cl::cat(category),
               cl::desc("Write cycles, phases, kernels and memory"));
static cl::opt<std::string> profile(
    "profile", cl::value_desc("file"), cl::cat(category),
    cl::desc("Write a page (.html), samples (.capnp) or a trace (.json)"));
static cl::opt<std::string>
    compare("compare", cl::value_desc("file.capnp"), cl::cat(category),
            cl::desc("Show what has changed since this profile"));
static cl::opt<int64_t> profileLimit(
    "profile-limit", cl::value_desc("steps"), cl::init(kDefaultProfileLimit),
    cl::cat(category),
    cl::desc("Summarise a profile of more steps than this (1000000)"));
static cl::opt<std::string> hostFolder(
    "write-host-files", cl::value_desc("folder"), cl::cat(category),
    cl::desc("Write what a card's loader needs for this call, and stop"));
static cl::list<std::string> hostResults(
    "read-host-file", cl::value_desc("file"), cl::cat(category),
    cl::desc("Take the results from this output of a card's loader"));
static cl::list<std::string> hostCalls(
    "host-calls", cl::value_desc("name,..."), cl::CommaSeparated,
    cl::cat(category),
    cl::desc("Make these host calls from packed files, as a loader does"));
static cl::list<std::string>
    hostInputs("host-input", cl::value_desc("name=file"), cl::cat(category),
               cl::desc("The input file of one of --host-calls"));
static cl::list<std::string>
    hostOutputs("host-output", cl::value_desc("name=file"), cl::cat(category),
                cl::desc("Where to write the output file of one of them"));
static cl::opt<std::string>
    problem("problem", cl::value_desc("file.json"), cl::cat(category),
            cl::desc("Judge exchange rows against this problem"));
static cl::opt<std::string>
    code("code", cl::value_desc("case.json"), cl::cat(category),
         cl::desc("Run one call of machine code on one tile, and judge it"));
static cl::opt<std::string>
    ampFlags("amp-flags", cl::value_desc("file.json"), cl::cat(category),
             cl::desc("The matrix unit's phase flags, for --code"));

static std::vector<std::string> getOutputPaths() {
  std::vector<std::string> paths = {reportPath, dumpMemory, profile};
  llvm::append_range(paths, outputs);
  for (StringRef argument : hostOutputs)
    paths.emplace_back(getHostFilePath(argument));
  return paths;
}

static std::vector<std::string> getInputPaths() {
  std::vector<std::string> paths = {path, check, compare, problem};
  llvm::append_range(paths,
                     llvm::concat<std::string>(weights, inputs, hostResults));
  for (StringRef argument : hostInputs)
    paths.emplace_back(getHostFilePath(argument));
  return paths;
}

static llvm::raw_ostream &getLog() {
  static llvm::raw_ostream &log = getSummaryStream(getOutputPaths());
  return log;
}

static bool isProfiling() { return !profile.empty() || !compare.empty(); }

static ProfileRequest getProfileRequest() {
  return {llvm::sys::path::filename(path).str(), profile, compare,
          profileLimit};
}

/// Refuses every option but `--threads` and `allowed` if `mode` was given.
static llvm::Error allowOnly(const cl::Option &mode,
                             ArrayRef<const cl::Option *> allowed) {
  std::vector<const cl::Option *> others;
  for (const auto &[name, option] : cl::getRegisteredOptions())
    if (llvm::is_contained(option->Categories, &category) && option != &mode &&
        name != "threads" && !llvm::is_contained(allowed, option))
      others.push_back(option);
  llvm::sort(others, [](auto *x, auto *y) { return x->ArgStr < y->ArgStr; });
  return mode.getNumOccurrences()
             ? refuseOptions(others, "cannot be used with --" + mode.ArgStr)
             : llvm::Error::success();
}

static llvm::Error checkHostOptions() {
  using std::addressof;
  std::vector<const cl::Option *> allowed = {
      addressof(inputs), addressof(weights), &randomInputs, &seed, &entry};
  if (llvm::Error error = allowOnly(hostFolder, allowed))
    return error;
  llvm::append_values(allowed, addressof(outputs), &check, &tolerance);
  if (llvm::Error error = allowOnly(hostResults, allowed))
    return error;
  if (hostFolder.getNumOccurrences() && hostFolder.empty())
    return makeError("--write-host-files needs a folder");
  if (!hostResults.empty() && outputs.empty() && check.empty())
    return makeError("--read-host-file needs --output or --check");
  if (hostCalls.empty())
    return refuseOptions({addressof(hostInputs), addressof(hostOutputs)},
                         "is only for --host-calls");
  return allowOnly(
      hostCalls, {addressof(hostInputs), addressof(hostOutputs), &reportPath});
}

static llvm::Error checkOptions() {
  if (llvm::Error error = checkHostOptions())
    return error;
  // These modes compute no values, so nothing may ask for any.
  for (const cl::Option *mode : std::initializer_list<const cl::Option *>{
           &problem, &describe, &timingOnly})
    if (mode->getNumOccurrences())
      if (llvm::Error error = refuseOptions(
              {std::addressof(outputs), &check, &dumpMemory, &dumpCalls},
              "cannot be used with --" + mode->ArgStr))
        return error;
  if (path.empty())
    return makeError("expected a file to run; see --help");
  if (isProfiling() && (describe || !problem.empty()))
    return makeError("--profile and --compare need a package that is run");
  if (calls == 0 || calls > kMostCalls)
    return makeError("--calls must be from 1 to {0}", kMostCalls);
  if (!randomInputs)
    if (llvm::Error error =
            refuseOptions({&seed}, "is only for --random-inputs"))
      return error;
  if (check.empty())
    if (auto error = refuseOptions({&tolerance}, "is only for --check"))
      return error;
  if (!(tolerance >= 0))
    return makeError("--tolerance must not be negative");
  if (llvm::Error error = checkOutputPaths(getOutputPaths(), getInputPaths()))
    return error;
  for (StringRef folder : {StringRef(dumpCalls), StringRef(hostFolder)})
    if (llvm::Error error = checkOutputFolder(folder, getOutputPaths()))
      return error;
  return getProfileRequest().verify();
}

static llvm::Error writeReport(const Json &report) {
  if (reportPath.empty())
    return llvm::Error::success();
  return writeJsonFile(reportPath, report);
}

static llvm::Expected<Json> checkWithModel(const LoadedPipeline &program,
                                           const ReferenceInputs &given,
                                           ArrayRef<HostTensor> results) {
  auto expected = evaluateReferenceFile(check, given);
  if (!expected)
    return addContext(expected.takeError(), "--check");
  double limit = tolerance.getNumOccurrences() ? tolerance
                 : program.usesFp8()           ? kDefaultFp8Tolerance
                                               : kDefaultTolerance;
  return checkResults(results, *expected, limit, getLog());
}

static llvm::Error writeFiles(const LoadedPipeline &program,
                              ArrayRef<HostTensor> results) {
  for (auto [file, result] : llvm::zip(outputs, results))
    if (llvm::Error error = writeTensor(file, result))
      return error;
  if (dumpMemory.empty())
    return llvm::Error::success();
  return writeFile(dumpMemory, [&](llvm::raw_ostream &os) {
    for (const auto &card : program.getCards())
      card->getCard().dumpMemory(os);
  });
}

static void printWarnings(ArrayRef<std::string> warnings) {
  for (const std::string &warning : warnings)
    llvm::WithColor::warning(llvm::errs(), "tile-run") << warning << '\n';
}

static llvm::Error selectEntry(LoadedPipeline &program) {
  ArrayRef<EntryPoint> entries = program.getEntries();
  if (entries.empty())
    return check.empty()
               ? refuseOptions({&entry}, "is only for --check, unless the "
                                         "model has several entry points")
               : llvm::Error::success();
  if (entry.empty())
    return makeError(
        "the model has the entry points {0}; choose one with --entry",
        listNames(
            llvm::map_to_vector(entries, std::mem_fn(&EntryPoint::name))));
  entry = StringRef(entry).ltrim('@').str();
  return program.selectEntry(entry);
}

/// Goes on from the results that a card has computed.
static llvm::Error readResults(LoadedPipeline &program,
                               const ReferenceInputs &given) {
  if (llvm::Error error =
          readHostFiles(*program.getCards().front(), hostResults))
    return error;
  std::vector<HostTensor> results(program.getResults().size());
  for (auto [number, result] : llvm::enumerate(results))
    if (llvm::Error error = program.getResult(number).moveInto(result))
      return error;
  if (!check.empty())
    if (llvm::Error error = checkWithModel(program, given, results).takeError())
      return error;
  return writeFiles(program, results);
}

static llvm::Error runProgram(LoadedPipeline &program) {
  if (llvm::Error error = selectEntry(program))
    return error;
  if (!outputs.empty() && outputs.size() != program.getResults().size())
    return makeError("{0} outputs were given, but the model has {1}",
                     outputs.size(), program.getResults().size());
  ReferenceInputs given{entry};
  given.calls = calls;
  auto keep = [&](const TensorInfo &info, const HostTensor &tensor) {
    if (!check.empty())
      (info.position ? given.arguments[*info.position]
                     : given.constants[info.name]) = tensor;
  };
  InputSources sources{inputs, weights};
  if (randomInputs)
    sources.seed = seed;
  if (!timingOnly && (hostResults.empty() || !check.empty())) {
    auto warnings = setInputs(program, sources, keep);
    if (!warnings)
      return warnings.takeError();
    printWarnings(*warnings);
  }
  if (!hostResults.empty())
    return readResults(program, given);
  if (!hostFolder.empty()) {
    LoadedProgram &card = *program.getCards().front();
    llvm::Error error =
        writeHostFiles(card, hostFolder, getInputPaths(), llvm::outs());
    printWarnings(card.getWarnings({}));
    return error;
  }

  std::vector<processor::Case> longestCalls;
  llvm::Expected<CallOutcome> outcome = callRepeatedly(
      program, calls,
      {.timingOnly = timingOnly,
       .longestCalls = dumpCalls.empty() ? nullptr : &longestCalls},
      isProfiling());
  if (!outcome)
    return outcome.takeError();
  const auto &[report, results] = *outcome;
  program.printSummary(report, getLog());
  printWarnings(program.getWarnings());

  Json json = program.toJson(report);
  if (!check.empty())
    if (auto error =
            checkWithModel(program, given, results).moveInto(json["check"]))
      return error;
  if (isProfiling())
    if (llvm::Error error =
            writeProfile(getProfileRequest(), program.getLastCalls(), getLog()))
      return error;
  if (llvm::Error error = writeFiles(program, results))
    return error;
  if (!dumpCalls.empty())
    if (llvm::Error error = writeCallFiles(dumpCalls, longestCalls))
      return error;
  return writeReport(json);
}

static llvm::Error runCode() {
  if (!path.empty())
    return makeError("--code runs a case, and takes no other file");
  if (llvm::Error error = allowOnly(code, {&timingOnly, &ampFlags}))
    return error;
  llvm::Expected<processor::Case> call = parseFile(code, processor::parseCase);
  if (!call)
    return call.takeError();
  if (!ampFlags.empty())
    if (llvm::Error error =
            parseFile(ampFlags, parseAmpFlags).moveInto(call->ampFlags))
      return error;
  processor::Outcome outcome = processor::runCase(
      *call, timingOnly ? processor::Mode::TimingOnly : processor::Mode::Fast);
  outcome.print(llvm::outs());
  return outcome.problem.empty() ? llvm::Error::success()
                                 : makeDiagnosedError();
}

static llvm::Error run() {
  if (code.getNumOccurrences())
    return runCode();
  if (llvm::Error error = refuseOptions(
          {&ampFlags}, "is only for --code: a package records its own"))
    return error;
  if (llvm::Error error = checkOptions())
    return error;
  if (!problem.empty()) {
    llvm::Expected<Report> report = judgeRowsFile(path, problem, getLog());
    return report ? writeReport(report->toJson()) : report.takeError();
  }
  llvm::Expected<Pipeline> pipeline =
      readPipelineFile(path, readUpgradedPackage);
  if (!pipeline)
    return pipeline.takeError();
  if (pipeline->packages.size() > 1)
    if (llvm::Error error = refuseOptions(
            {&dumpCalls, &hostFolder, std::addressof(hostResults),
             std::addressof(hostCalls)},
            "is for one package; unzip this pipeline to get its cards'"))
      return error;
  if (!hostCalls.empty()) {
    llvm::Expected<Report> report = runHostCalls(
        pipeline->packages.front(), {hostCalls, hostInputs, hostOutputs});
    return report ? writeReport(report->toJson()) : report.takeError();
  }
  auto program = LoadedPipeline::load(std::move(*pipeline));
  if (!program)
    return addContext(program.takeError(), path);
  if (!describe)
    return runProgram(**program);
  (*program)->describe(llvm::outs());
  return llvm::Error::success();
}

int main(int argc, char **argv) {
  return runTool(argc, argv,
                 {.overview = kOverview,
                  .category = category,
                  .listOptions = {"--input", "--output"},
                  .listExtensions = {".npy"}},
                 run);
}
