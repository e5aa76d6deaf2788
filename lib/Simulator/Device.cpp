//===- Device.cpp - All tiles, their barriers and their host --------------===//

#include "Device.h"

#include "tile/Support/Prefetch.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include <bitset>
#include <cstring>

using namespace tile;
using namespace tile::sim;

/// A host program that meets more internal barriers between two steps is taken
/// to be endless.
constexpr int kMostRelays = 64;

Device::Device(const Package &package, Sram memory)
    : package(package), sram(std::move(memory)), loader(package.hostExchange) {
  std::bitset<kNumTiles> hasImage;
  for (const TileImage &image : package.tiles)
    hasImage.set(image.physicalTile);
  for (int tile = 0; tile < kNumTiles && !idleImage; ++tile)
    if (!hasImage[toPhysical(tile)])
      idleImage = {toPhysical(tile), kEntryPoint, package.idleImage};
}

Expected<std::unique_ptr<Device>> Device::load(const Package &package) {
  if (Error error = package.verify())
    return error;
  if (Error error = checkLoadable(package))
    return error;
  Expected<Sram> sram = Sram::allocate();
  if (!sram)
    return sram.takeError();
  return std::unique_ptr<Device>(new Device(package, std::move(*sram)));
}

//===----------------------------------------------------------------------===//
// Barriers
//===----------------------------------------------------------------------===//

static StringRef describeWait(const ProgramRunner &runner) {
  switch (runner.getWait()) {
  case Wait::Internal:
    return runner.getPhase() ? "waits at a phase of the program"
                             : "waits at an internal barrier";
  case Wait::Host:
    return "waits for the host";
  default:
    return "has halted";
  }
}

Error Device::resume(Computation &computation) {
  int64_t now = computation.getCycle();
  size_t batch = getBatchSize(runners.size());
  if (Error error = checkEach(runners.size(), [&](size_t index) {
        // The tile after the next holds the pointers that its turn will follow.
        if (index + 2 < runners.size()) {
          prefetch(&runners[index + 2], &runners[index + 2] + 1);
          prefetch(&tiles[index + 2], &tiles[index + 2] + 1);
          // This reads the tile, so it must be one of this thread's.
          if ((index + 1) % batch != 0)
            runners[index + 1].prefetch();
        }
        return runners[index].resume(now);
      }))
    return error;
  computation.endStretch();
  return Error::success();
}

void Device::passBarrier() {
  for (ProgramRunner &runner : runners)
    runner.passBarrier();
}

/// The first tile that has not waived the next barrier, if all others that have
/// not agree with it.
Expected<size_t> Device::findLeader() const {
  std::optional<size_t> leader;
  for (auto [index, runner] : llvm::enumerate(runners)) {
    if (runner.getWait() == Wait::Waived)
      continue;
    const ProgramRunner &first = runners[*(leader = leader.value_or(index))];
    if (runner.getWait() == first.getWait() &&
        runner.getPhase() == first.getPhase())
      continue;
    int other = toLogical(tiles[*leader].tile);
    if (runner.getPhase() && first.getPhase())
      return breach("entry", tiles[index].tile,
                    "it does not enter the same phases as tile " +
                        llvm::Twine(other));
    return breach("barrier", tiles[index].tile,
                  llvm::formatv("it {0}, but tile {1} {2}",
                                describeWait(runner), other,
                                describeWait(first)));
  }
  if (!leader)
    return makeError("[barrier] every tile waives a barrier, so none opens it");
  return *leader;
}

Error Device::runRelay(ArrayRef<RowCall> calls, Computation &computation) {
  auto known = llvm::find_if(
      relays, [&](const auto &relay) { return relay->isDecodedFrom(calls); });
  if (known == relays.end()) {
    Expected<std::unique_ptr<Phase>> decoded = Phase::decode(calls);
    if (!decoded)
      return decoded.takeError();
    known = relays.insert(known, std::move(*decoded));
  }
  if (Error error = (*known)->bind(calls))
    return error;
  (*known)->run(sram);
  computation.endRelay(**known);
  return Error::success();
}

/// Runs until the tiles wait for the host, or have halted.
Error Device::runToHostBarrier(Computation &computation) {
  std::vector<RowCall> calls;
  for (int numRelays = 0;; passBarrier()) {
    if (Error error = resume(computation))
      return error;
    Expected<size_t> leader = findLeader();
    if (!leader)
      return leader.takeError();
    if (runners[*leader].getWait() != Wait::Internal)
      return Error::success();

    calls.resize(kNumTiles);
    bool hasRows = false;
    for (auto [runner, loaded] : llvm::zip_equal(runners, tiles)) {
      calls[loaded.tile] = runner.getRowCall();
      hasRows |= !runner.getRowCall().words.empty();
    }
    if (idleImage && !runners.back().getRowCall().words.empty())
      return makeError("[program] the idle tiles have a row");
    if (std::optional<uint32_t> number = runners[*leader].getPhase()) {
      if (Error error = computation.runPhase(*number, calls))
        return error;
      continue;
    }
    if (++numRelays > kMostRelays)
      return makeError("[program] the host program never meets the host");
    if (!hasRows)
      continue;
    if (Error error = runRelay(calls, computation))
      return addContext(std::move(error), "a phase of the host program");
  }
}

//===----------------------------------------------------------------------===//
// The host's steps
//===----------------------------------------------------------------------===//

/// Checks that there is a barrier for the step to open.
Error Device::checkStep(StringRef step) const {
  for (auto [runner, loaded] : llvm::zip_equal(runners, tiles))
    if (runner.getWait() == Wait::Halted)
      return breach("steps", loaded.tile,
                    "it has halted, but the host waits for " + step);
  return Error::success();
}

Error Device::startUp(Computation &computation) {
  if (Error error = runToHostBarrier(computation))
    return error;
  if (Error error = checkStep("the end of start-up"))
    return error;
  for (const ProgramRunner &runner : runners)
    if (Error error = runner.checkStartUp())
      return error;
  passBarrier();
  return runToHostBarrier(computation);
}

/// Takes the two steps of a batch.
Error Device::runBatch(const Batch &batch, Computation &computation) {
  if (Error error = checkStep("a batch"))
    return error;
  std::vector<HostRow> rows(runners.size());
  if (Error error = checkEach(runners.size(), [&](size_t index) -> Error {
        ProgramRunner &runner = runners[index];
        if (Error error = runner.enterHostPhase().moveInto(rows[index]))
          return error;
        if (runner.getWait() != Wait::None)
          return Error::success();
        if (Error error = runner.resume(0))
          return error;
        return runner.getWait() == Wait::Waived
                   ? Error::success()
                   : breach("barrier", tiles[index].tile,
                            "it waives the entry barrier of a host phase, but "
                            "not the exit barrier");
      }))
    return error;
  if (idleImage && rows.back().exit != 0)
    return makeError("[program] the idle tiles have a row");
  Expected<int64_t> bytes = runHostPhase(rows, batch, sram);
  if (!bytes)
    return bytes.takeError();
  computation.endHostPhase(*bytes);
  passBarrier();
  return Error::success();
}

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

void Device::reset() {
  if (tiles.empty())
    tiles = describeTiles(package, idleImage ? &*idleImage : nullptr, sram);
  forEach(tiles.size(), [&](size_t index) {
    tiles[index].writeImage();
    ++tiles[index].revision;
  });
  relays.clear();
  runners.clear();
  runners.reserve(tiles.size());
  for (LoadedTile &loaded : tiles)
    runners.emplace_back(loaded);
}

void Device::poison() {
  // Any sooner, and an upload would take all that memory before it gives up its
  // own.
  if (!std::exchange(hasPoisoned, true)) {
    int64_t dataBytes = 0;
    for (const LoadedTile &loaded : tiles)
      dataBytes += getTotalSize(loaded.permissions.readable);
    if (dataBytes > int64_t{kNumTiles} * kSramBytes / 8)
      sram.expectDenseUse();
  }
  forEach(tiles.size(), [&](size_t index) {
    for (AddressRange range : tiles[index].temporaries)
      std::memset(tiles[index].at(range.start()), kPoison, range.size());
  });
}

Error Device::beginCall(const HostCall &call, const CallOptions &options,
                        Computation &computation) {
  bool boots = !std::exchange(isParked, false);
  if (boots)
    reset();
  if (options.trace)
    options.trace->resize(package.tiles.size());
  forEach(runners.size(), [&](size_t index) {
    bool isTraced = options.trace && index < package.tiles.size();
    runners[index].beginCall(
        options, isTraced ? &(*options.trace)[index].steps : nullptr,
        call.kind == HostCall::Kind::Initialize);
  });
  if (Error error = boots ? startUp(computation) : Error::success())
    return error;
  if (call.kind == HostCall::Kind::Run && !options.timingOnly)
    poison();
  return Error::success();
}

Expected<std::vector<uint8_t>> Device::finishCall(const HostCall &call,
                                                  InputFile &input,
                                                  Computation &computation) {
  auto before =
      llvm::map_to_vector(runners, std::mem_fn(&ProgramRunner::getNext));
  int number = 0;
  Expected<std::vector<uint8_t>> output =
      loader.call(call, input, [&](const Batch &batch) {
        if (Error error = runBatch(batch, computation))
          return addContext(
              std::move(error),
              llvm::formatv("call '{0}', batch {1}", call.name, number));
        ++number;
        return runToHostBarrier(computation);
      });
  if (!output)
    return output;
  // An upload may also lead on to a program that only runs.
  if (call.kind != HostCall::Kind::Initialize)
    for (auto [runner, loaded, next] : llvm::zip_equal(runners, tiles, before))
      if (runner.getWait() == Wait::Host && runner.getNext() != next)
        return breach("steps", loaded.tile,
                      "it waits for a step, but the call has taken its last");
  isParked = true;
  return output;
}
