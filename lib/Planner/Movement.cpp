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

namespace {
/// The load of a phase on one end of its transfers.
struct Traffic {
  double payloadCycles = 0;
  double messages = 0;

  /// Short messages leave gaps, and contend more.
  int64_t getCycles() const { return payloadCycles + 3 * messages; }
};
} // namespace

Cost Movement::estimate() const {
  constexpr int64_t kSamples = 5, kSampleElements = 4096;
  // A window takes up to three controls, and a message a send and a delay.
  constexpr double kReceiveRowBytes = 8, kSendRowBytes = 7;

  Cost before, after;
  Traffic receive, total;
  double elements = 0;
  bool inPlace = true;
  int64_t samples = std::min(kSamples, getNumTargets());
  for (int64_t sample = 0; sample < samples; ++sample) {
    // Steps of the golden ratio do not fall in with any period of the grid.
    Piece piece = targets[std::lround(getNumTargets() * 0.618034 * sample) %
                          getNumTargets()];
    int64_t size = piece.size();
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
  if (receive.messages == 0)
    return cost;
  // The busiest sender is taken to send its whole piece as the sample arrived.
  double share =
      std::min<double>(source.layout.getLargestPiece() * getDuplication(),
                       elements / samples * getNumTargets()) /
      elements;
  Traffic send{total.payloadCycles * share, total.messages * share};
  cost += {getPhaseCycles() + std::max(receive.getCycles(), send.getCycles()),
           int64_t(kReceiveRowBytes * receive.messages +
                   kSendRowBytes * send.messages)};
  return cost;
}

Delivery Relayout::deliver(const Piece &piece) const {
  std::vector<Run> runs;
  tracer.trace(view, destination, piece.shard, piece.begin, piece.end, runs);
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

ReduceScatter::ReduceScatter(KernelLibrary &library, const Form &source,
                             const Layout &destination, int64_t stage,
                             int64_t stages, bool isDisjoint)
    : Movement(library, source, destination), isDisjoint(isDisjoint) {
  Shape shape = source.layout.getShape(), one = shape;
  one.front() = 1;
  // The first stage has no subtotal to start from, and takes a slice instead.
  auto getEnd = [&](int64_t done) {
    return done == 0 ? 0 : 1 + (shape.front() - 1) * done / stages;
  };
  firstSlice = getEnd(stage);
  Index origin(shape.size(), 0);
  for (origin[0] = firstSlice; origin[0] < getEnd(stage + 1); ++origin[0])
    slices.push_back(
        View(shape).slice(origin, one).reshape(ArrayRef(shape).drop_front()));
}

Delivery ReduceScatter::deliver(const Piece &piece) const {
  int64_t size = piece.size(), elementBytes = getByteSize(source.type);
  std::optional<Place> seed;
  if (firstSlice != 0)
    seed = {kSubtotal};
  bool alone = !seed && slices.size() == 1;

  std::vector<Run> runs, slice;
  int64_t slots = 0;
  const Partition &stack = source.layout.dims.front();
  bool alike = *llvm::max_element(stack.extents) == 1;
  for (auto [number, view] : llvm::enumerate(slices)) {
    // Slices with tiles of their own differ in nothing else.
    if (alike && number > 0) {
      for (Run &run : slice)
        run.tile += stack.tiles[firstSlice + number] -
                    stack.tiles[firstSlice + number - 1];
    } else {
      slice.clear();
      tracer.trace(view, destination, piece.shard, piece.begin, piece.end,
                   slice);
    }
    if (!seed && !alone && slice.size() == 1 && slice[0].tile == piece.tile &&
        slice[0].length == size && slice[0].sourceStride == 1 &&
        slice[0].source * elementBytes % 8 == 0) {
      seed = {kSource, slice[0].source * elementBytes};
      continue;
    }
    for (Run run : slice) {
      run.destination += slots * size;
      runs.push_back(run);
    }
    ++slots;
  }

  Delivery delivery = planDelivery(
      library,
      {getTiles(piece), alone ? kDestination : kInbox, slots * size,
       source.type, destination.zeroPadding, isSourceSmall},
      runs);
  if (alone)
    return delivery;
  delivery.isInPlace = false;
  delivery.inboxBytes = slots * size * elementBytes;
  appendSum(library,
            {.type = source.type,
             .elements = size,
             .terms = seed ? slots : slots - 1,
             .result = {kDestination},
             .seed = seed.value_or(Place{kInbox}),
             .rest = {kInbox, seed ? 0 : size * elementBytes},
             .isDisjoint = isDisjoint},
            delivery.after);
  return delivery;
}
