//===- PackageTargets.cpp - The targets that call a package ---------------===//

#include "Fuzz.h"

#include "Package/Wire.h"
#include "tile/Profile/Profile.h"
#include "tile/Runtime/HostFiles.h"
#include "tile/Runtime/InputSources.h"
#include "tile/Runtime/ProgramState.h"
#include "tile/Simulator/RunningRows.h"
#include "tile/Support/Archive.h"
#include "tile/Support/Error.h"
#include "tile/Support/Json.h"
#include "tile/Upgrade/Upgrade.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

using namespace tile;
using namespace tile::fuzz;
using llvm::Error;
using llvm::Expected;

constexpr int64_t kMostElements = 1 << 18, kMostCycles = 1 << 20;

//===----------------------------------------------------------------------===//
// Packages
//===----------------------------------------------------------------------===//

static Expected<Package> readUnsealed(StringRef bytes) {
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

void fuzz::foldIdleTiles(std::string &bytes) {
  // An image takes more than this, so a shorter file cannot have them all.
  constexpr size_t kLeastImageBytes = 100;

  if (bytes.size() < kNumTiles * kLeastImageBytes)
    return;
  std::optional<Package> package = expectedToOptional(readPackage(bytes));
  if (!package || package->idleImage.empty())
    return;
  package->tiles.push_back(
      {kNumTiles - 1, kEntryPoint, std::exchange(package->idleImage, {})});
  bytes.clear();
  llvm::raw_string_ostream stream(bytes);
  writePackage(*package, stream);
}

Expected<Package> fuzz::readFoldedPackage(StringRef bytes) {
  Expected<Package> package = readUnsealed(bytes);
  if (!package || !package->idleImage.empty() || package->tiles.size() < 2)
    return package;
  package->idleImage = std::move(package->tiles.back().segments);
  package->tiles.pop_back();
  if (Error error = package->verify())
    return error;
  return package;
}

static bool isSmall(const Package &package) {
  for (const Binding &binding : llvm::concat<const Binding>(
           package.inputs, package.weights, package.outputs, package.state))
    if (getNumElements(binding.getHostShape()) > kMostElements)
      return false;
  for (const RecipeStep &step : package.recipe)
    if (getNumElements(step.shape) > kMostElements)
      return false;
  return package.passes.whole <= 16;
}

/// Calls `use` with each entry point of `program` selected.
template <typename Program>
static Error forEachEntry(Program &program, ArrayRef<EntryPoint> entries,
                          function_ref<Error()> use) {
  program.describe(llvm::nulls());
  for (const EntryPoint &entry : entries) {
    cantFail(program.selectEntry(entry.name));
    if (Error error = use())
      return error;
  }
  return entries.empty() ? use() : Error::success();
}

template <typename Program>
static Error setRandomInputs(Program &program) {
  return setInputs(program, {.seed = 0}, [](auto &, auto &) {}).takeError();
}

template <typename Program>
static Error getResults(const Program &program) {
  for (size_t result : llvm::seq(program.getResults().size()))
    if (Error error = program.getResult(result).takeError())
      return error;
  return Error::success();
}

static Error callAndProfile(LoadedProgram &program) {
  if (Error error = setRandomInputs(program))
    return error;
  Trace trace;
  Expected<Report> report =
      program.call({.trace = &trace, .mostCycles = kMostCycles});
  if (!report)
    return report.takeError();
  report->printSummary(llvm::nulls());
  if (Error error = getResults(program))
    return error;
  for (size_t state : llvm::seq(program.getState().getTensors().size()))
    if (Error error = program.getState().get(state).takeError())
      return error;
  for (StringRef name : {"profile.html", "profile.capnp"})
    if (Error error =
            writeProfile({.output = getScratch(name)}, program.getPackage(),
                         *report, trace, llvm::nulls()))
      return error;
  return program.listHostCalls([](auto &, auto) { return Error::success(); });
}

Error fuzz::runPackage(Package package) {
  if (!isSmall(package))
    return skip();
  auto loaded = LoadedProgram::load(std::move(package));
  if (!loaded)
    return loaded.takeError();
  LoadedProgram &program = **loaded;
  if (Error error = forEachEntry(program, program.getPackage().entries,
                                 [&] { return callAndProfile(program); }))
    return error;
  return getRunningRows(program.getPackage()).takeError();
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
// Pipelines
//===----------------------------------------------------------------------===//

/// A member of a fuzzed archive holds only the name of one of the fixtures'
/// cards, which are a thousand times as long.
static Expected<Package> getCard(StringRef name) {
  static llvm::StringMap<Package> cards;
  if (!llvm::all_of(name, llvm::isAlnum))
    return makeError("it names no card");
  if (!cards.contains(name)) {
    Expected<Package> card =
        readPackageFile(getFixture(("cards/" + name).str()));
    if (!card)
      return card;
    cards[name] = std::move(*card);
  }
  return cards[name];
}

Error fuzz::fuzzPipeline(StringRef input) {
  auto [names, text] = input.split('\n');
  std::string archive;
  llvm::raw_string_ostream stream(archive);
  ArchiveWriter writer(stream);
  writer.add("pipeline.json", text);
  for (int card = 0; StringRef name : llvm::split(names, ' '))
    writer.add("card" + std::to_string(card++) + ".ipuexe", name);
  writer.finish();

  Expected<Pipeline> pipeline =
      readPipeline(names.empty() ? text : archive, getCard);
  if (!pipeline)
    return pipeline.takeError();
  auto loaded = LoadedPipeline::load(std::move(*pipeline));
  if (!loaded)
    return loaded.takeError();
  LoadedPipeline &program = **loaded;
  Error error = forEachEntry(program, program.getEntries(), [&]() -> Error {
    if (Error error = setRandomInputs(program))
      return error;
    Expected<Report> report = program.call();
    if (!report)
      return report.takeError();
    program.toJson(*report);
    return getResults(program);
  });
  // The cards are sound, so wiring that loads must also run.
  std::string failure = toString(std::move(error));
  require(failure.empty(), failure);
  return Error::success();
}

//===----------------------------------------------------------------------===//
// Host files
//===----------------------------------------------------------------------===//

Error fuzz::fuzzHostFile(StringRef input) {
  static const Package package =
      cantFail(readPackageFile(getFixture("host/package.ipuexe")));
  static auto program = cantFail(LoadedProgram::load(package));
  auto [direction, bytes] = input.split('\n');
  std::string path = writeScratch("host-file", bytes);
  if (direction == "input")
    return runHostCalls(package,
                        {{"write_state", "run_divide"},
                         {"write_state=" + getFixture("host/write_state.in"),
                          "run_divide=" + path}})
        .takeError();

  std::vector<std::string> paths = {getFixture("host/run_divide.out"),
                                    getFixture("host/read_status.out")};
  paths[direction == "status"] = path;
  if (Error error = readHostFiles(*program, paths))
    return error;
  return getResults(*program);
}
