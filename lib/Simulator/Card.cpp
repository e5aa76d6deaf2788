//===- Card.cpp - A simulated C600 that runs a package --------------------===//

#include "tile/Simulator/Card.h"

#include "Fabric/Phase.h"
#include "ProgramRunner.h"
#include "tile/Target/Machine/CallingConvention.h"

#include "llvm/ADT/BitVector.h"

#include <cstring>
#include <map>

using namespace tile;
using namespace tile::sim;

constexpr uint8_t kPoison = 0xFF;

static int64_t getTotalSize(const AddressRanges &ranges) {
  int64_t bytes = 0;
  for (AddressRange range : ranges)
    bytes += range.size();
  return bytes;
}

static int64_t getTotalSize(const TileImage &image) {
  int64_t bytes = 0;
  for (const Segment &segment : image.segments)
    bytes += segment.size;
  return bytes;
}

class Card::Impl {
public:
  Impl(const Package &package, Sram sram);

  /// Waits for the card's first use, which tells how much memory it will touch.
  void loadImages(bool withData);
  void writeSlices(const Binding &binding, ArrayRef<uint8_t> file) const;
  std::vector<uint8_t> readSlices(const Binding &binding) const;
  ArrayRef<uint32_t> readStatus(const TileImage &image) const;
  Expected<Report> call(const CallOptions &options);

  const Package &package;
  Sram sram;
  /// A file is empty until it has been written.
  std::vector<std::vector<uint8_t>> inputs;
  llvm::BitVector uploaded;
  /// The outputs of each pass but the last, whose own are still on the tiles.
  std::vector<std::vector<std::vector<uint8_t>>> earlierOutputs;

private:
  /// The calls of all kernels that have one label.
  struct Tally {
    KernelCycles figures;
    /// The first call that was as long as any: its tile's index in the package,
    /// and its KernelCall::ordinal.
    size_t longestTile = 0;
    uint32_t longestOrdinal = 0;
  };
  /// The state of one call.
  struct Run {
    const CallOptions &options;
    std::vector<ProgramRunner> runners;
    std::map<StringRef, Tally> tallies;
    /// For each of DebugInfo::routines, its label's tally.
    std::vector<Tally *> talliesByRoutine;
    Report report;
  };

  Run startRun(const CallOptions &options);
  void startPass(Run &run);
  Error finishPass(Run &run, int64_t pass);
  Error finishRun(Run &run);
  bool hasFault() const;
  std::vector<std::vector<uint8_t>> saveState() const;
  void restoreState(ArrayRef<std::vector<uint8_t>> files) const;
  Error prepareMemory(bool withData, int64_t pass, unsigned entry) const;
  Error boot(Run &run) const;
  Expected<int64_t> runStretch(Run &run) const;
  Error exchange(Run &run, uint32_t number, int64_t work);
  void tracePhase(Run &run, uint32_t number, int64_t work) const;
  void completeReport(Run &run) const;
  std::string getPhaseName(uint32_t number) const;

  /// In the order of the package's images.
  std::vector<LoadedTile> tiles;
  /// Decoded when they first run.
  std::vector<std::unique_ptr<Phase>> phases;
};

Card::Impl::Impl(const Package &package, Sram memory)
    : package(package), sram(std::move(memory)), inputs(package.inputs.size()),
      uploaded(package.weights.size()) {}

void Card::Impl::loadImages(bool withData) {
  if (!tiles.empty())
    return;
  int64_t dataBytes = 0;
  for (const TileImage &image : package.tiles)
    dataBytes += getTotalSize(image.getAddresses(SegmentKind::Data));
  if (withData && dataBytes > int64_t{kNumTiles} * kSramBytes / 8)
    sram.expectDenseUse();
  tiles = loadTiles(package, sram);
}

void Card::Impl::writeSlices(const Binding &binding,
                             ArrayRef<uint8_t> file) const {
  assert(file.size() == binding.getFileSize() && "the file has another size");
  forEach(binding.slices.size(), [&](size_t index) {
    const Slice &slice = binding.slices[index];
    llvm::copy(file.slice(slice.fileOffset, slice.size),
               sram.at(slice.physicalTile, slice.address));
  });
}

std::vector<uint8_t> Card::Impl::readSlices(const Binding &binding) const {
  std::vector<uint8_t> file(binding.getFileSize());
  for (const Slice &slice : binding.slices)
    std::memcpy(file.data() + slice.fileOffset,
                sram.at(slice.physicalTile, slice.address), slice.size);
  return file;
}

ArrayRef<uint32_t> Card::Impl::readStatus(const TileImage &image) const {
  return {reinterpret_cast<const uint32_t *>(
              sram.at(image.physicalTile, image.statusAddress)),
          kStatusWords};
}

bool Card::Impl::hasFault() const {
  return llvm::any_of(package.tiles, [&](const TileImage &image) {
    return image.statusAddress != 0 &&
           llvm::count(readStatus(image), 0u) != kStatusWords;
  });
}

std::vector<std::vector<uint8_t>> Card::Impl::saveState() const {
  std::vector<std::vector<uint8_t>> files;
  for (const Binding &binding : package.state)
    files.push_back(readSlices(binding));
  return files;
}

void Card::Impl::restoreState(ArrayRef<std::vector<uint8_t>> files) const {
  for (auto [binding, file] : llvm::zip_equal(package.state, files))
    writeSlices(binding, file);
}

Error Card::Impl::prepareMemory(bool withData, int64_t pass,
                                unsigned entry) const {
  auto state = saveState();
  forEach(tiles.size(), [&](size_t index) {
    const LoadedTile &loaded = tiles[index];
    for (AddressRange range :
         withData ? loaded.kernelStores : loaded.programStores)
      std::memset(loaded.at(range.start()), kPoison, range.size());
    if (uint32_t status = loaded.image->statusAddress)
      std::memset(loaded.at(status), 0, 4 * kStatusWords);
    *loaded.wordAt(abi::kCallNumberWord) = entry;
  });
  restoreState(state);
  if (!withData)
    return Error::success();
  for (auto [index, binding] : llvm::enumerate(package.weights))
    if (!binding.slices.empty() && !uploaded[index] && package.entries.empty())
      return makeError("parameter '{0}' has not been uploaded", binding.name);
  for (auto [binding, file] : llvm::zip_equal(package.inputs, inputs)) {
    if (binding.slices.empty() || !package.takes(entry, binding))
      continue;
    if (file.empty())
      return makeError("input '{0}' has not been written", binding.name);
    size_t size = binding.getFileSize();
    writeSlices(binding, ArrayRef(file).slice(pass * size % file.size(), size));
  }
  return Error::success();
}

static Error disagree(const LoadedTile &loaded, const LoadedTile &first,
                      StringRef barriers) {
  return breach("entry", loaded.tile,
                "it does not enter the same " + barriers + " as tile " +
                    llvm::Twine(toLogical(first.tile)));
}

Error Card::Impl::boot(Run &run) const {
  if (Error error = checkEach(tiles.size(), [&](size_t index) {
        return run.runners[index].boot();
      }))
    return error;
  for (auto [runner, loaded] : llvm::zip_equal(run.runners, tiles))
    if (runner.getBootBarriers() != run.runners.front().getBootBarriers())
      return disagree(loaded, tiles.front(), "barriers at start-up");
  return Error::success();
}

/// Runs all tiles up to their next barrier, and returns the slowest one's time.
Expected<int64_t> Card::Impl::runStretch(Run &run) const {
  Report &report = run.report;
  if (Error error = checkEach(tiles.size(), [&](size_t index) {
        return run.runners[index].resume(report.cycles);
      }))
    return error;

  const Stretch *slowest = &run.runners.front().getStretch();
  int64_t unmeasured = 0;
  for (auto [index, runner] : llvm::enumerate(run.runners)) {
    if (runner.getPhase() != run.runners.front().getPhase())
      return disagree(tiles[index], tiles.front(), "phases");
    const Stretch &stretch = runner.getStretch();
    if (stretch.cycles > slowest->cycles)
      slowest = &stretch;
    unmeasured = std::max(unmeasured, stretch.unmeasuredCycles);
    report.saturatedValues += stretch.saturatedValues;
    for (const KernelCall &call : stretch.calls) {
      Tally &tally = *run.talliesByRoutine[call.kernel];
      ++tally.figures.calls;
      if (call.cycles <= tally.figures.longest)
        continue;
      tally.figures.longest = call.cycles;
      tally.longestTile = index;
      tally.longestOrdinal = call.ordinal;
    }
  }
  report.supervisorCycles += slowest->cycles - slowest->patchCycles;
  for (const KernelCall &call : slowest->calls) {
    run.talliesByRoutine[call.kernel]->figures.cycles += call.cycles;
    report.supervisorCycles -= call.cycles;
  }
  report.patchCycles += slowest->patchCycles;
  report.unmeasuredCycles += unmeasured;
  report.cycles += slowest->cycles;
  return slowest->cycles;
}

std::string Card::Impl::getPhaseName(uint32_t number) const {
  if (number < package.debug.phases.size())
    return package.debug.phases[number].name;
  return "phase" + std::to_string(number);
}

/// Records a phase that starts now, after `work` cycles of the slowest tile.
void Card::Impl::tracePhase(Run &run, uint32_t number, int64_t work) const {
  const Phase &phase = *phases[number];
  int64_t start = run.report.cycles;
  forEach(tiles.size(), [&](size_t index) {
    TileTrace &trace = (*run.options.trace)[index];
    int64_t arrival = start - work + run.runners[index].getStretch().cycles;
    trace.steps.push_back({TraceStep::Kind::Phase, number, 0, start,
                           start + phase.getHorizon() + kPhaseOverheadCycles,
                           arrival});
    if (number == trace.activities.size()) {
      trace.rowDurations.push_back(phase.getRow(tiles[index].tile).duration);
      trace.activities.push_back(phase.getActivities(tiles[index].tile));
    }
  });
}

Error Card::Impl::exchange(Run &run, uint32_t number, int64_t work) {
  std::vector<RowCall> calls(kNumTiles);
  for (auto [runner, loaded] : llvm::zip_equal(run.runners, tiles))
    calls[loaded.tile] = runner.getRowCall();
  if (number == phases.size())
    phases.emplace_back();
  std::unique_ptr<Phase> &phase = phases[number];
  if (!phase || !phase->isDecodedFrom(calls))
    if (Error error = Phase::decode(calls).moveInto(phase))
      return error;
  if (Error error = phase->bind(calls)) {
    phase.reset();
    return error;
  }
  if (!run.options.timingOnly)
    phase->run(sram);
  if (run.options.trace)
    tracePhase(run, number, work);

  Report &report = run.report;
  if (number == report.phases.size())
    report.phases.push_back({.name = getPhaseName(number),
                             .horizon = phase->getHorizon(),
                             .busiest = phase->getBusiest()});
  PhaseCycles &figures = report.phases[number];
  if (figures.horizon != phase->getHorizon())
    return makeError("[entry] the horizon changes between executions");
  ++figures.executions;
  figures.workBefore += work;
  report.exchangeCycles += figures.horizon;
  report.phaseOverheadCycles += kPhaseOverheadCycles;
  report.cycles += figures.horizon + kPhaseOverheadCycles;
  return Error::success();
}

void Card::Impl::completeReport(Run &run) const {
  Report &report = run.report;
  std::erase_if(run.tallies,
                [](auto &entry) { return entry.second.figures.calls == 0; });
  for (auto &[label, tally] : run.tallies) {
    tally.figures.name = label;
    report.kernels.push_back(tally.figures);
  }

  for (auto [image, loaded, runner] :
       llvm::zip_equal(package.tiles, tiles, run.runners)) {
    report.memoryBytes = std::max(report.memoryBytes, getTotalSize(image));
    report.codeBytes =
        std::max(report.codeBytes,
                 getTotalSize(image.getAddresses(SegmentKind::Program)) +
                     getTotalSize(image.getAddresses(SegmentKind::Routine)));
    report.exchangeBytes =
        std::max(report.exchangeBytes, getTotalSize(loaded.rows));
    report.parameterBytes += getTotalSize(loaded.permissions.readable) -
                             getTotalSize(loaded.permissions.writable);
    runner.addPatchedWords(report);
    report.assumesTrips |= runner.hasAssumedTrips();
  }
}

Card::Impl::Run Card::Impl::startRun(const CallOptions &options) {
  Run run{options};
  for (const RoutineInfo &routine : package.debug.routines)
    run.talliesByRoutine.push_back(&run.tallies[routine.label]);
  if (options.trace)
    options.trace->assign(tiles.size(), {});
  startPass(run);
  return run;
}

void Card::Impl::startPass(Run &run) {
  Trace *trace = run.options.trace;
  run.runners.clear();
  run.runners.reserve(tiles.size());
  for (auto [index, loaded] : llvm::enumerate(tiles))
    run.runners.emplace_back(loaded, run.options,
                             trace ? &(*trace)[index].steps : nullptr);
}

Error Card::Impl::finishPass(Run &run, int64_t pass) {
  if (Error error =
          prepareMemory(!run.options.timingOnly, pass, run.options.entry))
    return error;
  if (Error error = boot(run))
    return error;
  while (true) {
    Expected<int64_t> work = runStretch(run);
    if (!work)
      return work.takeError();
    std::optional<uint32_t> number = run.runners.front().getPhase();
    if (!number)
      return Error::success();
    if (Error error = exchange(run, *number, *work))
      return addContext(
          std::move(error),
          llvm::formatv("phase {0} \"{1}\"", *number, getPhaseName(*number)));
    if (run.options.onPhase)
      run.options.onPhase();
  }
}

Error Card::Impl::finishRun(Run &run) {
  bool withData = !run.options.timingOnly;
  earlierOutputs.clear();
  for (int64_t pass = 0;; startPass(run)) {
    if (Error error = finishPass(run, pass))
      return error;
    if (++pass == package.passes.getCount() || (withData && hasFault()))
      break;
    if (!withData)
      continue;
    auto &files = earlierOutputs.emplace_back();
    for (const Binding &output : package.outputs)
      files.push_back(readSlices(output));
  }
  completeReport(run);
  return Error::success();
}

Expected<Report> Card::Impl::call(const CallOptions &options) {
  Run run = startRun(options);
  if (options.longestCalls) {
    // Only a whole call tells which of a kernel's calls is the longest.
    CallOptions timing{.timingOnly = true,
                       .mostCycles = options.mostCycles,
                       .entry = options.entry};
    std::optional<Run> rehearsal = startRun(timing);
    if (Error error = finishRun(*rehearsal))
      return error;
    if (rehearsal->report.assumesTrips && !options.timingOnly) {
      timing.timingOnly = false;
      auto state = saveState();
      if (Error error = finishRun(rehearsal.emplace(startRun(timing))))
        return error;
      restoreState(state);
    }
    options.longestCalls->assign(rehearsal->tallies.size(), {});
    for (auto [tally, recorded] :
         llvm::zip_equal(llvm::make_second_range(rehearsal->tallies),
                         *options.longestCalls))
      run.runners[tally.longestTile].record(tally.longestOrdinal, recorded);
  }
  if (Error error = finishRun(run))
    return error;
  return std::move(run.report);
}

//===----------------------------------------------------------------------===//
// Card
//===----------------------------------------------------------------------===//

Card::Card(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}
Card::Card(Card &&) noexcept = default;
Card::~Card() = default;

Expected<Card> Card::load(const Package &package) {
  if (Error error = package.verify())
    return error;
  Expected<Sram> sram = Sram::allocate();
  if (!sram)
    return sram.takeError();
  return Card(std::make_unique<Impl>(package, std::move(*sram)));
}

void Card::writeWeight(size_t binding, ArrayRef<uint8_t> file) {
  impl->loadImages(/*withData=*/true);
  impl->writeSlices(impl->package.weights[binding], file);
  impl->uploaded.set(binding);
}

void Card::writeState(size_t binding, ArrayRef<uint8_t> file) {
  impl->loadImages(/*withData=*/true);
  impl->writeSlices(impl->package.state[binding], file);
}

std::vector<uint8_t> Card::readState(size_t binding) const {
  return impl->readSlices(impl->package.state[binding]);
}

void Card::writeInput(size_t binding, std::vector<uint8_t> file) {
  impl->inputs[binding] = std::move(file);
}

Expected<Report> Card::call(const CallOptions &options) {
  impl->loadImages(!options.timingOnly);
  return impl->call(options);
}

std::vector<uint8_t> Card::readOutput(size_t binding, int64_t pass) const {
  return pass < std::ssize(impl->earlierOutputs)
             ? impl->earlierOutputs[pass][binding]
             : impl->readSlices(impl->package.outputs[binding]);
}

ArrayRef<uint32_t> Card::readStatus(size_t tile) const {
  return impl->readStatus(impl->package.tiles[tile]);
}

void Card::dumpMemory(llvm::raw_ostream &os) const {
  for (const TileImage &image : impl->package.tiles)
    os.write(reinterpret_cast<const char *>(
                 impl->sram.at(image.physicalTile, kSramBegin)),
             kSramBytes);
}
