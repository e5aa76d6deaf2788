//===- FileTargets.cpp - The targets that need no MLIR --------------------===//

#include "Fuzz.h"

#include "Package/Wire.h"
#include "tile/HostData/TensorFiles.h"
#include "tile/Profile/Profile.h"
#include "tile/Runtime/InputSources.h"
#include "tile/Scheduler/ProblemCompiler.h"
#include "tile/Simulator/Judge.h"
#include "tile/Simulator/Processor/Case.h"
#include "tile/Simulator/RunningRows.h"
#include "tile/Support/Error.h"
#include "tile/Support/Npz.h"
#include "tile/Target/Machine/ExchangeJson.h"
#include "tile/Universe/RunDirectory.h"
#include "tile/Universe/Universe.h"
#include "tile/Upgrade/Upgrade.h"
#include "tile/Viewer/Viewer.h"

#include "llvm/Support/Endian.h"

#include <filesystem>

using namespace tile;
using namespace tile::fuzz;
using llvm::Error;
using llvm::Expected;

/// For valid input that asks for more work than one execution should take.
static Error skip() { return makeError("too large to fuzz"); }

//===----------------------------------------------------------------------===//
// Packages and profiles
//===----------------------------------------------------------------------===//

Expected<Package> fuzz::readUnsealedPackage(StringRef bytes) {
  std::vector<uint64_t> words(llvm::divideCeil(bytes.size(), 8));
  char *copy = reinterpret_cast<char *>(words.data());
  llvm::copy(bytes, copy);
  // The reader has its own words for a message that has no checksum to renew.
  std::ignore = kj::runCatchingExceptions([&] {
    capnp::FlatArrayMessageReader message(
        {reinterpret_cast<const capnp::word *>(copy), words.size()});
    if (message.getRoot<wire::Application>().getSchemaVersion() != 0)
      wire::renewChecksum(message, words);
  });
  return readUpgradedPackage({copy, bytes.size()});
}

Error fuzz::runPackage(Package package) {
  constexpr int64_t kMostElements = 1 << 18, kMostCycles = 1 << 20;
  for (const Binding &binding :
       llvm::concat<Binding>(package.inputs, package.weights, package.outputs))
    if (getNumElements(binding.getHostShape()) > kMostElements)
      return skip();
  auto loaded = LoadedProgram::load(std::move(package));
  if (!loaded)
    return loaded.takeError();
  LoadedProgram &program = **loaded;
  program.describe(llvm::nulls());
  auto warnings = setInputs(program, {.seed = 0}, [](auto &, auto &) {});
  if (!warnings)
    return warnings.takeError();

  Trace trace;
  Expected<Report> report =
      program.call({.trace = &trace, .mostCycles = kMostCycles});
  if (!report)
    return report.takeError();
  report->printSummary(llvm::nulls());
  for (size_t result = 0; result < program.getResults().size(); ++result)
    if (Error error = program.getResult(result).takeError())
      return error;
  if (Error error = getRunningRows(program.getPackage()).takeError())
    return error;
  for (StringRef name : {"profile.html", "profile.capnp"})
    if (Error error =
            writeProfile({.output = getScratch(name)}, program.getPackage(),
                         *report, trace, llvm::nulls()))
      return error;
  return Error::success();
}

Error fuzz::fuzzProfile(StringRef input) {
  static Package package =
      cantFail(readPackageFile(getFixture("model.ipuexe")));
  static Trace trace;
  static Report report =
      cantFail(cantFail(LoadedProgram::load(package))
                   ->call({.timingOnly = true, .trace = &trace}));
  return writeProfile({.baseline = writeScratch("baseline.capnp", input)},
                      package, report, trace, llvm::nulls());
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

/// Touches every element.
static Error useTensor(Expected<HostTensor> tensor) {
  if (!tensor)
    return tensor.takeError();
  require(std::ssize(tensor->bytes) ==
              tensor->size() * getByteSize(tensor->type),
          "a tensor's bytes do not match its shape");
  for (ScalarType type : {ScalarType::F16, ScalarType::F32, ScalarType::I32})
    consumeError(convertTensor(*tensor, type).takeError());
  return Error::success();
}

static Error useArchive(StringRef path) {
  auto archive = TensorArchive::open(path);
  if (!archive)
    return archive.takeError();
  return joinErrors(useTensor((*archive)->read("a")),
                    useTensor((*archive)->read("b")));
}

Error fuzz::fuzzNpy(StringRef input) {
  // Only in libFuzzer's own buffer does ASan see a read just past the end.
  if (Error error = decodeNpy(input).takeError())
    return error;
  return useTensor(readTensor(writeScratch("tensor.npy", input)));
}

Error fuzz::fuzzNpz(StringRef input) {
  return useArchive(writeScratch("tensors.npz", input));
}

Error fuzz::fuzzSafetensors(StringRef input) {
  // An edit of the header has most likely changed its length.
  std::string bytes = input.str();
  if (size_t end = input.rfind("}}"); end != StringRef::npos && end >= 8)
    llvm::support::endian::write32le(bytes.data(), end + 2 - 8);
  return useArchive(writeScratch("tensors.safetensors", bytes));
}

//===----------------------------------------------------------------------===//
// Problems and rows
//===----------------------------------------------------------------------===//

/// Parses `text`, and checks that what it holds survives printing.
template <typename Parse, typename Print>
static Error checkRoundTrip(StringRef text, Parse parse, Print print) {
  auto value = parse(text);
  if (!value)
    return value.takeError();
  std::string first, second;
  llvm::raw_string_ostream firstStream(first), secondStream(second);
  print(*value, firstStream);
  print(cantFail(parse(first)), secondStream);
  require(first == second, "printing and parsing changed it");
  return Error::success();
}

Error fuzz::fuzzProblem(StringRef input) {
  if (Error error = checkRoundTrip(input, parseProblem, printProblem))
    return error;
  std::string problem = writeScratch("problem.json", input);
  std::string rows = getScratch("rows.json");
  if (Error error = compileProblem({input, problem}, rows, {}))
    return error;
  std::string verdict =
      toString(judgeRowsFile(rows, problem, llvm::nulls()).takeError());
  require(verdict.empty(), "the scheduler's rows are wrong: " + verdict);
  return Error::success();
}

Error fuzz::fuzzRows(StringRef input) {
  auto [problem, rows] = input.split('\f');
  if (Error error = checkRoundTrip(rows, parseRows, printRows))
    return error;
  return judgeRowsFile(writeScratch("rows.json", rows),
                       writeScratch("problem.json", problem), llvm::nulls())
      .takeError();
}

//===----------------------------------------------------------------------===//
// Machine code
//===----------------------------------------------------------------------===//

Error fuzz::fuzzCase(StringRef input) {
  using namespace processor;
  constexpr int64_t kMostCycles = 1 << 16;
  if (Error error = checkRoundTrip(input, parseCase, printCase))
    return error;
  Case call = cantFail(parseCase(input));
  call.limit = std::min(call.limit, kMostCycles);
  Outcome plain = runCase(call, Mode::Plain), fast = runCase(call, Mode::Fast);
  require(fast.cycles == plain.cycles && fast.problem == plain.problem &&
              fast.sram == plain.sram,
          "the fast mode differs from the plain one");
  runCase(call, Mode::TimingOnly);
  return Error::success();
}

//===----------------------------------------------------------------------===//
// Runs of a universe
//===----------------------------------------------------------------------===//

/// Writes the archive at `path` again, with `bytes` as one of its arrays.
static Error replaceArray(StringRef path, StringRef name, StringRef bytes) {
  Expected<NpyArray> fresh = decodeNpy(bytes);
  if (!fresh)
    return fresh.takeError();
  Expected<NpzReader> reader = NpzReader::open(path);
  if (!reader)
    return reader.takeError();
  std::vector<NpyArray> arrays;
  for (const std::string &each : reader->getNames())
    arrays.push_back(each == name ? *fresh : cantFail(reader->read(each)));
  NpzWriter writer;
  for (auto [each, array] : llvm::zip(reader->getNames(), arrays))
    writer.addBorrowed(each, array.header, array.data.data());
  return writer.write(path);
}

/// Makes the manifest vouch for what `file` now holds.
static void renewDigest(const universe::RunDirectory &run, StringRef file) {
  std::string manifest =
      cantFail(run.readBytes(universe::kManifestFile))->getBuffer().str();
  std::string digest = cantFail(run.readDigest(file));
  size_t end = manifest.find(("  " + file + "\n").str());
  if (end == std::string::npos)
    return;
  manifest.replace(end - digest.size(), digest.size(), digest);
  writeScratch(("run/" + universe::kManifestFile).str(), manifest);
}

/// Copies the fixtures' run, changes it as `input` says, and returns its path.
static Expected<std::string> makeRun(StringRef input) {
  namespace fs = std::filesystem;
  constexpr int64_t kFinestLevel = 2, kMostSweeps = 50;
  std::string path = getScratch("run");
  fs::remove_all(path);
  fs::copy(getFixture("run"), path, fs::copy_options::recursive);
  auto run = cantFail(universe::RunDirectory::open(path));

  auto [heading, bytes] = input.split('\n');
  auto [file, array] = heading.split(' ');
  if (!llvm::is_contained(cantFail(run.listFiles()), file))
    return makeError("the first line names no file of the run");
  if (array.empty())
    writeScratch(("run/" + file).str(), bytes);
  else if (Error error = replaceArray(run.getPath(file), array, bytes))
    return error;
  if (file != universe::kManifestFile)
    renewDigest(run, file);

  if (file == universe::kRunFile) {
    Expected<universe::RunPlan> plan = run.readPlan();
    if (!plan)
      return plan.takeError();
    if (plan->config.level > kFinestLevel || plan->getEndSweep() > kMostSweeps)
      return skip();
  }
  return path;
}

Error fuzz::fuzzCheckpoint(StringRef input) {
  Expected<std::string> run = makeRun(input);
  if (!run)
    return run.takeError();
  universe::RunRequest request{.resume = *run};
  request.options["sweeps"] = 2;
  return universe::run(request).takeError();
}

Error fuzz::fuzzRunDirectory(StringRef input) {
  Expected<std::string> run = makeRun(input);
  if (!run)
    return run.takeError();
  Error viewed = universe::view(*run, getScratch("run.html"));
  Expected<universe::Verdict> verdict = universe::verify(*run);
  return joinErrors(std::move(viewed),
                    !verdict ? verdict.takeError()
                    : verdict->failures.empty()
                        ? Error::success()
                        : makeError("{0}", verdict->failures.front()));
}
