//===- Movement.cpp - Changes of layout, for costing and lowering ---------===//

#include "tile/Planner/Movement.h"

#include "tile/Planner/StepCalls.h"
#include "tile/Target/Machine/Machine.h"

#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace tile;
using namespace tile::planner;

int64_t planner::getPhaseCycles() {
  constexpr int64_t kTypicalLatency = 140;
  return kPhaseOverheadCycles + kTypicalLatency;
}

int64_t planner::getReceiveCycles(int64_t bytes, ArrayRef<int> tiles) {
  bool paired = tiles.size() % 2 == 0;
  for (size_t tile = 0; paired && tile < tiles.size(); tile += 2)
    paired = tiles[tile + 1] == getPartner(tiles[tile]);
  return bytes / (paired ? 8 : 4);
}

Movement::Movement(KernelLibrary &library, const Form &source,
                   const Layout &destination)
    : library(library), source(source), destination(destination),
      tracer(source.layout), isSourceSmall(isEasyToPlace(source.getBytes())),
      targets(destination.getPieces()) {
  if (destination.hasCopies())
    targets.erase(llvm::unique(targets,
                               [](const Piece &first, const Piece &second) {
                                 return first.shard == second.shard;
                               }),
                  targets.end());
}

SmallVector<int, 1> Movement::getTiles(const Piece &piece) const {
  if (!destination.hasCopies())
    return {piece.tile};
  SmallVector<int, 1> tiles;
  for (int offset : destination.replicas)
    tiles.push_back(piece.tile - destination.replicas.front() + offset);
  llvm::sort(tiles);
  return tiles;
}

Delivery Movement::deliver(int64_t target) const {
  Delivery delivery = deliver(targets[target]);
  llvm::append_range(delivery.after, finish(targets[target]));
  return delivery;
}

namespace {
/// The load of a phase on one end of its transfers.
struct Traffic {
  double payloadCycles = 0;
  double messages = 0;

  /// Short messages leave gaps, and contend more.
  int64_t getCycles() const { return payloadCycles + 3 * messages; }
};
} // namespace

/// The cycles in which senders that take turns fill `delivery`, if no other
/// tiles receive. They need no gaps but for the differences in their routes.
static int64_t getTurnCycles(const Delivery &delivery) {
  constexpr size_t kSampledTiles = 8;
  constexpr int64_t kLeastPairedBytes = 24;

  SmallVector<int, kSampledTiles> receivers;
  for (size_t sample = 0; sample < kSampledTiles; ++sample)
    receivers.push_back(
        toPhysical(delivery.tiles[(delivery.tiles.size() - 1) * sample /
                                  (kSampledTiles - 1)]));
  int64_t bytes = 0, gaps = 0;
  bool canPair = true;
  const Fetch *previous = nullptr;
  for (const Fetch &fetch : delivery.fetches) {
    bytes += fetch.bytes;
    canPair &= fetch.bytes >= kLeastPairedBytes;
    int sender = toPhysical(fetch.tile);
    int before = previous ? toPhysical(previous->tile) : sender;
    previous = &fetch;
    SmallVector<int, kSampledTiles> shifts;
    for (int receiver : receivers) {
      tile::Route now = getRoute(sender, receiver),
                  then = getRoute(before, receiver);
      // A pair must pause to hear a sender on its other side.
      canPair &= now.direction == then.direction;
      shifts.push_back(now.toMux - then.toMux);
    }
    gaps += *llvm::max_element(shifts) - *llvm::min_element(shifts);
  }
  // The scheduler finds an order that crosses the card no more than once.
  constexpr int64_t kMostGaps = 200;
  return (canPair ? getReceiveCycles(bytes, delivery.tiles) : bytes / 4) +
         std::min(gaps, kMostGaps);
}

Cost Movement::estimate() const {
  constexpr int64_t kSamples = 5, kSampleElements = 4096;
  // A window takes up to three controls, and a message a send and a delay.
  constexpr double kReceiveRowBytes = 8, kSendRowBytes = 7;

  Cost before, after, finishing;
  Traffic receive, total;
  double elements = 0;
  double turnCycles = 0;
  bool inPlace = true;
  int64_t samples = std::min(kSamples, getNumTargets());
  for (int64_t sample = 0; sample < samples; ++sample) {
    // Steps of the golden ratio do not fall in with any period of the grid.
    Piece piece = targets[std::lround(getNumTargets() * 0.618034 * sample) %
                          getNumTargets()];
    if (Cost cost = getCost(finish(piece)); cost.cycles > finishing.cycles)
      finishing = cost;
    int64_t size = piece.size();
    // Padding, and the later matrices of a batch, only show at the back.
    if (sample % 2 != 0 && !inPlace && size > kSampleElements)
      piece.begin += llvm::alignDown(size - kSampleElements, kSpreadUnit);
    else
      piece.end = piece.begin + std::min(size, kSampleElements);
    double scale = double(size) / piece.size();
    Delivery delivery = deliver(piece);
    inPlace &= delivery.isInPlace;

    Traffic traffic{0, scale * delivery.fetches.size()};
    int64_t bytes = 0;
    for (const Fetch &fetch : delivery.fetches)
      bytes += fetch.bytes;
    traffic.payloadCycles = scale * getReceiveCycles(bytes, delivery.tiles);
    if (traffic.getCycles() > receive.getCycles())
      receive = traffic;
    if (getNumTargets() == 1)
      turnCycles = scale * getTurnCycles(delivery);
    total.payloadCycles += traffic.payloadCycles;
    total.messages += traffic.messages;
    elements += size * getFanIn();
    for (auto [worst, calls] : {std::pair(&before, &delivery.before),
                                std::pair(&after, &delivery.after)}) {
      Cost cost = getCost(*calls);
      if (scale * cost.cycles > worst->cycles)
        *worst = {int64_t(scale * cost.cycles),
                  int64_t(scale * cost.codeBytes)};
    }
  }
  if (inPlace)
    return {};

  Cost cost = before;
  cost += after;
  cost += finishing;
  if (receive.messages == 0)
    return cost;
  // The busiest sender is taken to send its whole piece as the sample arrived.
  double share =
      std::min<double>(source.layout.getLargestPiece() * getDuplication(),
                       elements / samples * getNumTargets()) /
      elements;
  Traffic send{total.payloadCycles * share, total.messages * share};
  int64_t busiest = std::max(receive.getCycles(), send.getCycles());
  if (getNumTargets() == 1 && send.messages < 2)
    busiest = turnCycles;
  cost +=
      {getPhaseCycles() + busiest, int64_t(kReceiveRowBytes * receive.messages +
                                           kSendRowBytes * send.messages)};
  return cost;
}

/// Whether `run` is all of a shard of `layout` but for padding that follows it,
/// and that shard has `size` elements.
static bool lacksOnlyPadding(const Run &run, const Layout &layout,
                             int64_t size) {
  if (run.source != 0 || run.sourceStride != 1 || layout.spread ||
      layout.getRank() != 2 || !layout.order.isRowMajor() ||
      layout.dims.back().pad != 1)
    return false;
  return llvm::any_of(layout.getPieces(), [&](const Piece &piece) {
    return piece.tile == run.tile && piece.size() == size &&
           getNumElements(layout.getShard(piece.shard).extents) == run.length;
  });
}

Delivery Relayout::deliver(const Piece &piece) const {
  std::vector<Run> runs;
  tracer.trace(view, destination, piece.shard, piece.begin, piece.end, runs);
  // Zeros at the end of both need no fill, so the piece may stay where it is.
  if (runs.size() == 1 && source.layout.zeroPadding &&
      runs[0].destination == 0 && runs[0].length < piece.size() &&
      lacksOnlyPadding(runs[0], source.layout, piece.size()))
    runs[0].length = piece.size();
  return planDelivery(library,
                      {getTiles(piece), kDestination, piece.size(), source.type,
                       destination.zeroPadding || viewPads,
                       isSourceSmall && !isSourceParameter},
                      runs);
}

double Relayout::getDuplication() const {
  return std::max(1.0, double(getNumElements(view.getShape())) /
                           getNumElements(view.getSourceShape()));
}
