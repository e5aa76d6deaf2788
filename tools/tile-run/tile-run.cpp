//===- tile-run.cpp - Runs a package on the simulated card ----------------===//

#include "tile/Profile/Profile.h"
#include "tile/Reference/Reference.h"
#include "tile/Runtime/Comparison.h"
#include "tile/Runtime/InputSources.h"
#include "tile/Runtime/TensorFiles.h"
#include "tile/Simulator/Judge.h"
#include "tile/Support/CommandLine.h"
#include "tile/Support/Error.h"
#include "tile/Support/File.h"
#include "tile/Support/Progress.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Parallel.h"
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
  tile-run rows.json --problem problem.json
  tile-run --price 'gemm_f16<rows 184, inner 288, columns 48>'
)";

static cl::OptionCategory category("tile-run options");
static cl::opt<std::string> path(cl::Positional, cl::desc("<package or rows>"),
                                 cl::cat(category));
static cl::list<std::string>
    inputs("input", cl::value_desc("file.npy"), cl::cat(category),
           cl::desc("The next arguments of the model"));
static cl::list<std::string>
    outputs("output", cl::value_desc("file.npy"), cl::cat(category),
            cl::desc("Where to write the next results"));
static cl::opt<std::string>
    weights("weights", cl::value_desc("file"), cl::cat(category),
            cl::desc("Parameters by name, in a .safetensors or .npz file"));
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
          cl::desc("The function that --check runs, if several would fit"));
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
          cl::desc("Call this often; all calls must give the same bytes (1)"));
static cl::opt<std::string>
    dumpMemory("dump-memory", cl::value_desc("file"), cl::cat(category),
               cl::desc("Write every tile's SRAM after the last call"));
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
static cl::opt<std::string>
    problem("problem", cl::value_desc("file.json"), cl::cat(category),
            cl::desc("Judge exchange rows against this problem"));
static cl::list<std::string>
    prices("price", cl::value_desc("kernel"), cl::cat(category),
           cl::desc("Print the cycles of one call of a kernel, and stop"));

/// Where the summary goes: not into a file that is written to standard output.
static llvm::raw_ostream &getLog() {
  bool taken = llvm::is_contained(outputs, "-") || reportPath == "-" ||
               dumpMemory == "-";
  return taken ? llvm::errs() : llvm::outs();
}

static bool isProfiling() { return !profile.empty() || !compare.empty(); }

static ProfileRequest getProfileRequest() {
  return {llvm::sys::path::filename(path).str(), profile, compare,
          profileLimit};
}

static llvm::Error checkOptions() {
  using Options = std::initializer_list<const cl::Option *>;
  // These modes compute no values, so nothing may ask for any.
  for (const cl::Option *mode : Options{&problem, &describe, &timingOnly})
    for (const cl::Option *option :
         Options{std::addressof(outputs), &check, &dumpMemory})
      if (mode->getNumOccurrences() && option->getNumOccurrences())
        return makeError("--{0} cannot be used with --{1}", option->ArgStr,
                         mode->ArgStr);
  if (path.empty() == prices.empty())
    return makeError("expected either a file to run or --price; see --help");
  if (isProfiling() && (describe || !problem.empty() || !prices.empty()))
    return makeError("--profile and --compare need a package that is run");
  if (calls == 0)
    return makeError("--calls must be at least 1");
  if (!(tolerance >= 0))
    return makeError("--tolerance must not be negative");
  std::vector<std::string> written = {reportPath, dumpMemory, profile};
  llvm::append_range(written, outputs);
  std::vector<std::string> read = {path, weights, check, compare, problem};
  llvm::append_range(read, inputs);
  if (llvm::Error error = checkOutputPaths(written, read))
    return error;
  return getProfileRequest().verify();
}

static llvm::Error writeReport(llvm::json::Object report) {
  if (reportPath.empty())
    return llvm::Error::success();
  return writeFile(reportPath, [&](llvm::raw_ostream &os) {
    os << llvm::formatv("{0:2}\n", llvm::json::Value(std::move(report)));
  });
}

static llvm::Expected<Report> callOnce(LoadedProgram &program, Trace &trace) {
  // A Repeat runs its phases once for each member of its parameters.
  int64_t iterations = 1;
  for (const Binding &binding : program.getPackage().weights)
    iterations = std::max(iterations, binding.members);
  ProgressBar progress("Simulating",
                       iterations * program.getPackage().debug.phases.size(),
                       "phases");
  return program.call({.timingOnly = timingOnly,
                       .trace = isProfiling() ? &trace : nullptr,
                       .onPhase = [&] { progress.advance(); }});
}

/// Makes all the calls, which must agree, and keeps their results and trace.
static llvm::Expected<Report> callRepeatedly(LoadedProgram &program,
                                             std::vector<HostTensor> &results,
                                             Trace &trace) {
  std::optional<Report> report;
  for (unsigned number = 1; number <= calls; ++number) {
    if (auto error = callOnce(program, trace).moveInto(report))
      return error;
    for (size_t i = 0; i < program.getResults().size() && !timingOnly; ++i) {
      llvm::Expected<HostTensor> result = program.getResult(i);
      if (!result)
        return result.takeError();
      if (number == 1)
        results.push_back(std::move(*result));
      else if (result->bytes != results[i].bytes)
        return makeError("result {0} of call {1} differs from the first call's",
                         i, number);
    }
  }
  return *report;
}

/// Prints each result's distance from the reference, and adds it to `report`.
static llvm::Error checkResults(ArrayRef<HostTensor> results,
                                const ReferenceInputs &given, double limit,
                                llvm::json::Object &report) {
  auto expected = evaluateReferenceFile(check, given);
  if (!expected)
    return addContext(expected.takeError(), "--check");
  if (!llvm::equal(results, *expected, [](const auto &a, const auto &b) {
        return a.shape == b.shape;
      }))
    return makeError("{0} does not have the package's results",
                     check.getValue());
  llvm::Error failures = llvm::Error::success();
  llvm::json::Array figures;
  for (auto [number, result, reference] : llvm::enumerate(results, *expected)) {
    Comparison comparison = compareTensors(result, reference);
    // The figures leave out infinities and NaNs, and would look like a pass.
    if (comparison.mismatches == 0)
      getLog() << llvm::formatv(
          "result {0} against F32: relative L2 error {1:e2}, cosine {2:f6}\n",
          number, comparison.relativeError, comparison.cosine);
    figures.push_back(
        llvm::json::Object{{"relative_error", comparison.relativeError},
                           {"cosine", comparison.cosine}});
    failures = llvm::joinErrors(
        std::move(failures),
        addContext(comparison.check(limit), "result " + llvm::Twine(number)));
  }
  report["check"] = std::move(figures);
  return failures;
}

static llvm::Error writeFiles(const LoadedProgram &program,
                              ArrayRef<HostTensor> results) {
  for (auto [file, result] : llvm::zip(outputs, results))
    if (llvm::Error error = writeTensor(file, result))
      return error;
  if (dumpMemory.empty())
    return llvm::Error::success();
  return writeFile(dumpMemory, [&](llvm::raw_ostream &os) {
    program.getCard().dumpMemory(os);
  });
}

static llvm::Error runProgram(LoadedProgram &program) {
  if (!outputs.empty() && outputs.size() != program.getResults().size())
    return makeError("{0} outputs were given, but the model has {1}",
                     outputs.size(), program.getResults().size());
  ReferenceInputs given{entry};
  auto keep = [&](const TensorInfo &info, const HostTensor &tensor) {
    if (!check.empty())
      (info.position ? given.arguments[*info.position]
                     : given.constants[info.name]) = tensor;
  };
  InputSources sources{inputs, weights};
  if (randomInputs)
    sources.seed = seed;
  if (!timingOnly)
    if (llvm::Error error = setInputs(program, sources, keep))
      return error;

  std::vector<HostTensor> results;
  Trace trace;
  llvm::Expected<Report> report = callRepeatedly(program, results, trace);
  if (!report)
    return report.takeError();
  report->printSummary(getLog());
  llvm::json::Object json = report->toJson();
  int64_t onHost = program.countSaturated();
  json["host_saturated_values"] = onHost;
  if (onHost + report->saturatedValues > 0)
    llvm::WithColor::warning(llvm::errs(), "tile-run")
        << llvm::formatv("{0} values saturated as the host narrowed them, and "
                         "{1} in FP8 on the card\n",
                         onHost, report->saturatedValues);

  if (!check.empty()) {
    double limit = tolerance.getNumOccurrences() ? tolerance
                   : program.usesFp8()           ? kDefaultFp8Tolerance
                                                 : kDefaultTolerance;
    if (llvm::Error error = checkResults(results, given, limit, json))
      return error;
  }
  if (llvm::Error error = writeFiles(program, results))
    return error;
  if (isProfiling())
    if (llvm::Error error =
            writeProfile(getProfileRequest(), program.getPackage(), *report,
                         trace, getLog()))
      return error;
  return writeReport(std::move(json));
}

static llvm::Error printPrices() {
  for (const std::string &text : prices) {
    llvm::Expected<Kernel> kernel = Kernel::parse(text);
    if (!kernel)
      return kernel.takeError();
    llvm::outs() << kernel->getCycles() << " simulated cycles"
                 << (kernel->isUnmeasured() ? ", unmeasured\n" : "\n");
  }
  return llvm::Error::success();
}

static llvm::Error run() {
  if (llvm::Error error = checkOptions())
    return error;
  if (!prices.empty())
    return printPrices();
  if (!problem.empty()) {
    llvm::Expected<Report> report = judgeRowsFile(path, problem, getLog());
    return report ? writeReport(report->toJson()) : report.takeError();
  }
  llvm::Expected<Package> package = readPackageFile(path);
  if (!package)
    return package.takeError();
  auto program = LoadedProgram::load(std::move(*package));
  if (!program)
    return addContext(program.takeError(), path);
  if (!describe)
    return runProgram(**program);
  (*program)->describe(llvm::outs());
  return llvm::Error::success();
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  // libLLVM's link-time optimizer has taken the name.
  if (cl::Option *taken = cl::getRegisteredOptions().lookup("threads"))
    taken->removeArgument();
  cl::opt<unsigned> threads("threads", cl::cat(category),
                            cl::desc("Threads to use (one per core)"));
  cl::HideUnrelatedOptions(category);
  auto arguments =
      repeatListOptions({argv, argv + argc}, {"--input", "--output"}, {".npy"});
  cl::ParseCommandLineOptions(arguments.size(), arguments.data(), kOverview);
  llvm::parallel::strategy = llvm::hardware_concurrency(threads);
  if (llvm::Error error = run()) {
    llvm::outs().flush();
    llvm::WithColor::error(llvm::errs(), "tile-run")
        << llvm::toString(std::move(error)) << '\n';
    return 1;
  }
  return 0;
}
