//===- Runner.cpp - Runs attempts on all threads and ranks ----------------===//

#include "Runner.h"

#include "Ranks/Threads.h"

#include "llvm/ADT/ScopeExit.h"

#include <numeric>

using namespace tile;
using namespace tile::universe;

/// Fewer deferred attempts are not worth a thread.
constexpr int64_t minAttemptsPerGroup = 8192;

/// Sorts rows whose positions are not negative, by their digits.
template <typename Row>
static void sortByPosition(std::vector<Row> &rows) {
  constexpr int digitBits = 11;
  constexpr uint32_t digits = 1 << digitBits;
  if (rows.size() < digits / 8) {
    std::ranges::sort(rows, {}, &Row::position);
    return;
  }
  auto [first, last] = std::ranges::minmax(rows, {}, &Row::position);
  uint32_t least = first.position, span = last.position - least;
  std::vector<Row> sorted(rows.size());
  for (int shift = 0; shift < 32 && span >> shift; shift += digitBits) {
    auto getDigit = [=](const Row &row) {
      return ((row.position - least) >> shift) % digits;
    };
    std::array<uint32_t, digits> places{};
    for (const Row &row : rows)
      ++places[getDigit(row)];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for (const Row &row : rows)
      sorted[places[getDigit(row)]++] = row;
    rows.swap(sorted);
  }
}

llvm::Error Runner::allocate() {
  lanes.reserve(getThreadCount());
  for (int thread = 0; thread < getThreadCount(); ++thread) {
    llvm::Expected<Pages> scratch =
        Pages::allocateSparse(share.law.interface.scratchBytes);
    if (!scratch)
      return scratch.takeError();
    lanes.emplace_back(share, assignment, std::move(*scratch));
  }
  if (share.rank == 0 && share.law.recipe.settings.outputs.records) {
    if (llvm::Error error =
            Pages::allocate(grain.getWindowSize() * sizeof(RecordedAttempt))
                .moveInto(records))
      return error;
    assignment.records = records.get<RecordedAttempt>();
  }
  return buckets.allocate();
}

std::vector<uint64_t> Runner::takeTallies() {
  std::vector<uint64_t> sums(share.law.interface.tallies.size());
  for (Lane &lane : lanes)
    for (auto [sum, tally] : llvm::zip_equal(sums, lane.tallies))
      sum += std::exchange(tally, 0);
  return sums;
}

//===----------------------------------------------------------------------===//
// Attempts
//===----------------------------------------------------------------------===//

/// A sweep draws all its seams, and then all its coins.
llvm::Error Runner::runSweep(Pcg64 &generator, const Orders &orders,
                             WindowReader read) {
  int64_t count = share.geometry.sizes.seams;
  BoundedDraws seams(generator, count, count, grain.slabSize);
  Pcg64 firstCoin = seams.getEnd();
  generator = firstCoin;
  generator.skip(count);
  auto draw = [&](int64_t slab, MutableArrayRef<uint32_t> attempts) {
    seams.getGenerator(slab).drawBelow(count, attempts);
    Pcg64 coins = firstCoin;
    coins.skip(seams.getStarts()[slab]);
    coins.appendCoins(attempts);
  };
  return run({seams.getStarts(), draw}, orders, read);
}

llvm::Error Runner::runList(ArrayRef<uint32_t> attempts, const Orders &orders,
                            WindowReader read) {
  std::vector<int64_t> starts;
  for (size_t start = 0; start < attempts.size(); start += grain.slabSize)
    starts.push_back(start);
  starts.push_back(attempts.size());
  auto copy = [&](int64_t slab, MutableArrayRef<uint32_t> part) {
    llvm::copy(attempts.slice(starts[slab], part.size()), part.begin());
  };
  return run({starts, copy}, orders, read);
}

MutableArrayRef<uint32_t> Runner::fetch(const Slabs &slabs, int64_t slab,
                                        Lane &lane) {
  lane.drawn.attempts.resize_for_overwrite(slabs.starts[slab + 1] -
                                           slabs.starts[slab]);
  slabs.fetch(slab, lane.drawn.attempts);
  return lane.drawn.attempts;
}

//===----------------------------------------------------------------------===//
// Tiers
//===----------------------------------------------------------------------===//

llvm::Error Runner::run(const Slabs &slabs, const Orders &orders,
                        WindowReader read) {
  assignment.orders = orders;
  int64_t count = std::ssize(slabs.starts) - 1;
  int64_t windows = llvm::divideCeil(count, grain.slabsPerWindow);
  auto getWindow = [&](int64_t i) {
    return i < windows ? Interval{0, count}.getPart(i, windows) : Interval{};
  };
  bool isWhole = share.partition.numRegions == 1 && grain.ranks == 1;
  if (!isWhole)
    fillBuckets(slabs, getWindow(0), [] {});
  for (int64_t i = 0; i < windows; ++i) {
    Interval window = getWindow(i);
    assignment.start = slabs.starts[window.begin];
    int64_t size = slabs.starts[window.end] - assignment.start;
    std::optional<llvm::Error> error;
    if (isWhole) {
      runWhole(slabs, window);
      error = report(size, read);
    } else {
      Deferred deferred = runGroups(runRegions());
      fillBuckets(slabs, getWindow(i + 1), [&] {
        runRest(deferred);
        error = report(size, read);
      });
    }
    if (*error)
      return std::move(*error);
  }
  return llvm::Error::success();
}

void Runner::runWhole(const Slabs &slabs, Interval window) {
  Lane &lane = lanes[0];
  for (int64_t slab = window.begin; slab < window.end; ++slab) {
    ArrayRef<uint32_t> attempts = fetch(slabs, slab, lane);
    SmallVectorImpl<uint32_t> &positions = lane.drawn.positions;
    positions.resize_for_overwrite(attempts.size());
    std::iota(positions.begin(), positions.end(),
              static_cast<uint32_t>(slabs.starts[slab]));
    lane.run(attempts, positions);
  }
}

void Runner::fillBuckets(const Slabs &slabs, Interval window,
                         function_ref<void()> ownWork) {
  buckets.clear(window.size());
  forEachTaskBeside(ownWork, window.size(), [&](int64_t i, int thread) {
    int64_t slab = window.begin + i;
    buckets.add(i, fetch(slabs, slab, lanes[thread]), slabs.starts[slab],
                thread);
  });
}

Runner::Deferred Runner::runRegions() {
  Deferred deferred(share.regions.size());
  forEachTask(deferred.size(), [&](int64_t i, int thread) {
    Lane &lane = lanes[thread];
    int64_t region = share.regions.begin + i;
    lane.deferral.begin({region, region + 1});
    std::vector<PlacedAttempt> waiting;
    buckets.read(region, thread, [&](ArrayRef<PlacedAttempt> batch) {
      lane.runOrDefer(batch, waiting);
    });
    deferred[i] = std::move(waiting);
  });
  return deferred;
}

Runner::Deferred Runner::runGroups(Deferred deferred) {
  int64_t waiting = 0;
  for (const std::vector<PlacedAttempt> &attempts : deferred)
    waiting += std::ssize(attempts);
  int64_t groups = std::min({std::ssize(lanes), share.regions.size() / 2,
                             waiting / minAttemptsPerGroup});
  if (groups <= 1)
    return deferred;
  Deferred rest(groups);
  forEachTask(groups, [&](int64_t group, int thread) {
    Interval regions = share.regions.getPart(group, groups);
    rest[group] =
        runArea(regions,
                ArrayRef(deferred).slice(regions.begin - share.regions.begin,
                                         regions.size()),
                lanes[thread]);
  });
  return rest;
}

void Runner::runRest(const Deferred &deferred) {
  std::vector<PlacedAttempt> rest = runArea(share.regions, deferred, lanes[0]);
  if (grain.ranks > 1)
    runAcrossRanks(rest);
}

/// An attempt that joins two areas was deferred by both.
static void putInOrder(std::vector<PlacedAttempt> &attempts) {
  sortByPosition(attempts);
  attempts.erase(
      std::ranges::unique(attempts, {}, &PlacedAttempt::position).begin(),
      attempts.end());
}

std::vector<PlacedAttempt>
Runner::runArea(Interval regions, ArrayRef<std::vector<PlacedAttempt>> deferred,
                Lane &lane) {
  std::vector<PlacedAttempt> attempts, waiting;
  for (const std::vector<PlacedAttempt> &some : deferred)
    llvm::append_range(attempts, some);
  putInOrder(attempts);
  lane.deferral.begin(regions);
  lane.runOrDefer(attempts, waiting);
  return waiting;
}

/// Returns the bytes of the state that `attempts` touch and `share` owns.
static std::vector<Interval> listOwnRecords(const Share &share,
                                            ArrayRef<PlacedAttempt> attempts) {
  const oph::LoopInterface &layout = share.law.interface;
  const Sizes &sizes = share.geometry.sizes;
  std::vector<Interval> records;
  auto add = [&](const oph::RecordArray &array, int64_t index) {
    if (array.stride > 0)
      records.push_back({array.base + index * array.stride,
                         array.base + (index + 1) * array.stride});
  };
  for (PlacedAttempt placed : attempts) {
    int64_t seam = getSeam(placed.getAttempt());
    oph::SeamSites sites = share.geometry.getSites(seam);
    for (int32_t port : {sites.a, sites.b}) {
      if (int32_t carrier = port / oph::kPortsPerCarrier;
          share.carriers.contains(carrier)) {
        add(layout.hot, carrier);
        add(layout.cold, carrier);
      }
    }
    if (seam < sizes.internalSeams)
      continue;
    for (int32_t face : {sites.plus, sites.minus})
      if (share.ownsPlaquette(face - sizes.internalFaces))
        add(layout.plaquettes, face - sizes.internalFaces);
    if (share.ownsGlueSeam(seam - sizes.internalSeams))
      add(layout.glueSeams, seam - sizes.internalSeams);
  }
  std::ranges::sort(records, {}, &Interval::begin);
  records.erase(std::ranges::unique(records, {}, &Interval::begin).begin(),
                records.end());
  return records;
}

/// The owner of a plaquette between ranks may have no attempt on it, and so not
/// send it. But only this tier changes such a plaquette, on all ranks alike.
void Runner::runAcrossRanks(ArrayRef<PlacedAttempt> deferred) {
  auto getBytes = [&](Interval record) {
    return MutableArrayRef(share.state.get(record.begin), record.size());
  };
  Message own;
  own.putArray(deferred);
  for (Interval record : listOwnRecords(share, deferred))
    own.put(record).putRaw<char>(getBytes(record));

  std::vector<PlacedAttempt> attempts;
  for (Message &message : gatherOnAll(std::move(own))) {
    message.takeArray(attempts);
    while (!message.isExhausted())
      message.takeRaw(getBytes(message.take<Interval>()));
  }
  putInOrder(attempts);
  Lane &lane = lanes[0];
  lane.deferral.begin({0, share.partition.numRegions});
  assignment.isReporting = share.rank == 0;
  std::vector<PlacedAttempt> waiting;
  lane.runOrDefer(attempts, waiting);
  assert(waiting.empty() && "no seam reaches outside the mesh");
  assignment.isReporting = true;
}

//===----------------------------------------------------------------------===//
// Reports
//===----------------------------------------------------------------------===//

/// What the root tells the other ranks once it has their findings.
enum class Reply : uint8_t { SendReleases, GoOn, Stop };

static void reply(Reply answer) {
  Message message;
  broadcast(message.put(answer));
}

std::vector<ReleaseRow> Runner::gatherReleases() {
  std::vector<ReleaseRow> releases;
  for (const Lane &lane : lanes)
    llvm::append_range(releases, lane.findings.releases);
  if (grain.ranks > 1)
    for (Message &message :
         gather(Message().putArray<ReleaseRow>(std::exchange(releases, {}))))
      message.takeArray(releases);
  sortByPosition(releases);
  return releases;
}

llvm::Error Runner::reportToRoot(Message findings) {
  gather(std::move(findings));
  while (true) {
    Message message;
    broadcast(message);
    auto answer = message.take<Reply>();
    if (answer == Reply::GoOn)
      return llvm::Error::success();
    if (answer == Reply::Stop)
      return llvm::createStringError("the root has stopped");
    gatherReleases();
  }
}

llvm::Error Runner::report(int64_t size, WindowReader read) {
  llvm::scope_exit forget([&] {
    for (Lane &lane : lanes)
      lane.findings.releases.clear();
  });
  std::vector<Message> messages(1);
  for (Lane &lane : lanes)
    lane.findings.moveTo(messages[0]);
  if (share.rank > 0)
    return reportToRoot(std::move(messages[0]));
  if (grain.ranks > 1)
    messages = gather(std::move(messages[0]));

  Findings all;
  for (Message &message : messages)
    while (!message.isExhausted())
      all.addFrom(message);
  for (const PlacedRecord &placed : all.records)
    assignment.records[placed.position - assignment.start] = placed.record;
  sortByPosition(all.twists);
  sortByPosition(all.tapes);
  auto listReleases = [&] {
    if (grain.ranks > 1)
      reply(Reply::SendReleases);
    return gatherReleases();
  };
  const Orders &orders = assignment.orders;
  Window window{
      orders.sweep, assignment.start,
      size,         all.twists,
      all.tapes,    ArrayRef(assignment.records, orders.isRecorded ? size : 0),
      all.drop,     all.positiveDrop,
      listReleases};
  llvm::Error error = !all.failure.empty()
                          ? llvm::createStringError(all.failure)
                      : read ? read(window)
                             : llvm::Error::success();
  if (grain.ranks > 1)
    reply(error ? Reply::Stop : Reply::GoOn);
  return error;
}
