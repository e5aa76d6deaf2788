//===- ReduceScatter.cpp - Sums across tiles ------------------------------===//

#include "tile/Planner/ReduceScatter.h"

#include "tile/Planner/Layouts.h"
#include "tile/Target/Machine/Machine.h"

using namespace tile;
using namespace tile::planner;

ReduceScatter::ReduceScatter(KernelLibrary &library, const Form &source,
                             const Layout &destination, int64_t stage,
                             int64_t stages, bool isDisjoint, Epilogue epilogue,
                             const View *view)
    : Movement(library, source, destination), inbox(destination),
      isDisjoint(isDisjoint), epilogue(epilogue), sourceShards(kNumTiles, -1) {
  View whole = view ? *view : View(source.layout.getShape());
  Shape shape(whole.getShape()), one = shape;
  one.front() = 1;
  // The first stage has no subtotal to start from, and takes a slice instead.
  auto getEnd = [&](int64_t done) {
    return done == 0 ? 0 : 1 + (shape.front() - 1) * done / stages;
  };
  firstSlice = getEnd(stage);
  Index origin(shape.size(), 0);
  for (origin[0] = firstSlice; origin[0] < getEnd(stage + 1); ++origin[0])
    slices.push_back(
        View(whole).slice(origin, one).reshape(ArrayRef(shape).drop_front()));

  if (!isAlone() && destination.order.isRowMajor() &&
      destination.getRank() >= 2 && !destination.hasPadding())
    if (Layout ordered = withOrder(destination, source.layout.order);
        !ordered.hasPadding())
      inbox = std::move(ordered);

  if (firstSlice == 0 && !isAlone() && !view && !source.layout.spread &&
      source.layout.order == destination.order)
    for (const Piece &piece : source.layout.getPieces())
      sourceShards[piece.tile] = piece.shard;
}

std::optional<Shard> ReduceScatter::findOwnSlice(const Shard &shard) const {
  if (sourceShards[shard.tile] < 0)
    return std::nullopt;
  Shard own = source.layout.getShard(sourceShards[shard.tile]);
  if (own.origin.front() >= std::ssize(slices))
    return std::nullopt;

  Shape multiples = destination.order.getMultiples(destination.getRank());
  for (auto [dim, multiple] : llvm::enumerate(multiples)) {
    int64_t begin = shard.origin[dim] - own.origin[dim + 1];
    int64_t beyond = own.extents[dim + 1] - begin - shard.extents[dim];
    if (begin < 0 || beyond < 0 || begin % multiple != 0 ||
        begin + shard.padded[dim] > own.padded[dim + 1])
      return std::nullopt;
    // The padding is summed too.
    if (shard.padded[dim] != shard.extents[dim] &&
        (beyond != 0 || !source.layout.zeroPadding))
      return std::nullopt;
  }
  return own;
}

Delivery ReduceScatter::deliver(const Piece &piece) const {
  Shard shard = destination.getShard(piece.shard);
  std::optional<Shard> own = findOwnSlice(shard);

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
      tracer.trace(view, inbox, piece.shard, piece.begin, piece.end, slice);
    }
    if (own && own->origin.front() == int64_t(number))
      continue;
    for (Run run : slice) {
      run.destination += slots * piece.size();
      runs.push_back(run);
    }
    ++slots;
  }

  Delivery delivery = planDelivery(
      library,
      {getTiles(piece), isAlone() ? kDestination : kInbox, slots * piece.size(),
       source.type, destination.zeroPadding, isSourceSmall},
      runs);
  if (!isAlone()) {
    delivery.isInPlace = false;
    delivery.inboxBytes = slots * piece.size() * getByteSize(source.type);
  }
  return delivery;
}

Calls ReduceScatter::finish(const Piece &piece) const {
  if (isAlone())
    return {};
  Shard shard = destination.getShard(piece.shard);
  std::optional<Shard> own = findOwnSlice(shard);
  // With a slice of its own, the inbox is in the shard's order and cuts no
  // loop.
  Walk seed;
  if (own)
    seed = walkWithin(source.type, kSource, shard, *own);
  Walk rest =
      walkWithin(source.type, kInbox, shard, inbox.getShard(piece.shard));
  if (firstSlice != 0) {
    seed = walkShard(source.type, kSubtotal, shard);
  } else if (!own) {
    seed = rest;
    rest.place.offset = shard.size() * getByteSize(source.type);
  }
  Sum sum{seed, std::ssize(slices) - (firstSlice == 0), rest, isDisjoint,
          source.getBytes()};
  Sweep sweep = getSumSweep(library, shard, sum);
  // A subtotal would stay in interleaved memory beside the next.
  sweep.nest.mayConstrainBanks &= firstSlice == 0;
  return epilogue ? epilogue(std::move(sweep), shard)
                  : getCalls(library, std::move(sweep));
}
