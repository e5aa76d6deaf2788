//===- Pooling.cpp - How a pooling is dealt to the tiles ------------------===//

#include "tile/Planner/Pooling.h"

#include "tile/Planner/Grid.h"
#include "tile/Planner/Layouts.h"
#include "tile/Planner/Sweep.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

#include <map>

using namespace tile;
using namespace tile::planner;
using llvm::divideCeilSigned;

/// The kernels work on 64-bit words of F16.
static constexpr int kVectorWidth = 4;

//===----------------------------------------------------------------------===//
// Layouts
//===----------------------------------------------------------------------===//

/// Shards of `size`, and a last one for the rest.
static Partition cut(int64_t extent, int64_t size) {
  Partition partition{std::vector(divideCeilSigned(extent, size), size)};
  partition.extents.back() = extent - (partition.size() - 1) * size;
  return partition;
}

/// Keeps the panels that products read and write, unless a shard has just one
/// pixel in a line. Its loops would then not follow those of its box.
static Layout withPanels(Layout layout) {
  Partition &channels = layout.dims.back();
  int64_t widest = *llvm::max_element(channels.extents);
  int grain =
      std::min<int64_t>(kPanelColumns, llvm::alignTo(widest, kVectorWidth));
  bool isThin = llvm::is_contained(layout.dims.end()[-2].extents, 1);
  layout = withOrder(std::move(layout), isThin && widest > grain
                                            ? StorageOrder()
                                            : StorageOrder::left(grain));
  layout.dims.back().pad = grain;
  layout.zeroPadding = layout.hasPadding();
  return layout;
}

/// Boxes of this shape. Those that share their weights are adjacent.
static Layout getLayout(ArrayRef<int64_t> shape, ArrayRef<int64_t> box) {
  Layout layout;
  for (auto [extent, size] : llvm::zip_equal(shape, box))
    layout.dims.push_back(cut(extent, size));
  int stride = 1;
  auto number = [&](Partition &dim) {
    dim.tiles = getStridedTiles(dim.size(), stride);
    stride *= dim.size();
  };
  llvm::for_each(llvm::reverse(MutableArrayRef(layout.dims).drop_back()),
                 number);
  number(layout.dims.back());
  return withPanels(std::move(layout));
}

/// About how long a tile takes to get and to pool a `box`.
static int64_t estimateCycles(const Pooling &pooling, ArrayRef<int64_t> box) {
  constexpr int64_t kMessageCycles = 6;
  int64_t channels = llvm::alignTo(box.back(), kVectorWidth);
  int64_t pixels = box.front(), line = 1;
  for (auto [axis, size] : llvm::zip(pooling.window.axes, box.drop_front()))
    pixels *= line = axis.getSpan(size);
  // Less than a panel of each pixel travels in messages of its own.
  bool isPiecemeal =
      box.back() < std::min<int64_t>(pooling.channels, kPanelColumns);
  int64_t messages = (isPiecemeal ? 2 * pixels : 2 * pixels / line) *
                     divideCeilSigned(channels, kPanelColumns);
  int64_t bytes = channels * getByteSize(pooling.type);
  return getNumElements(box.drop_back()) * (pooling.window.countTaps() + 2) *
             bytes / 4 +
         pixels * bytes / 3 + kMessageCycles * messages;
}

SmallVector<Layout> PoolingPlan::getLayouts(const Pooling &pooling,
                                            int numTiles) {
  Shape shape = pooling.window.getImages(&WindowAxis::outputs, pooling.batch,
                                         pooling.channels);

  // The best box of each width and depth.
  std::map<std::pair<int64_t, int64_t>, std::pair<int64_t, Shape>> best;
  Shape box(shape.size());
  auto search = [&](auto &self, size_t dim, int64_t tiles) -> void {
    if (dim == 0) {
      box[0] = divideCeilSigned(shape[0], tiles);
      std::pair entry(estimateCycles(pooling, box), box);
      auto &known =
          best.try_emplace({box.end()[-2], box.back()}, entry).first->second;
      known = std::min(known, entry);
      return;
    }
    for (int64_t count : getUsefulCounts(shape[dim], tiles, false)) {
      box[dim] = divideCeilSigned(shape[dim], count);
      self(self, dim - 1, tiles / count);
    }
  };
  for (int64_t unit : {kPanelColumns, 2 * kVectorWidth, kVectorWidth}) {
    int64_t units = divideCeilSigned(pooling.channels, unit);
    for (int64_t count : getUsefulCounts(units, numTiles, false)) {
      int64_t width = divideCeilSigned(units, count);
      box.back() = std::min(pooling.channels, unit * width);
      if (unit == kPanelColumns || width == 1)
        search(search, shape.size() - 2, numTiles / count);
    }
  }

  constexpr size_t kMostLayouts = 6;
  auto ranked = llvm::to_vector(llvm::make_second_range(best));
  llvm::sort(ranked);
  SmallVector<Layout> layouts;
  for (const auto &[cycles, chosen] : ArrayRef(ranked).take_front(kMostLayouts))
    layouts.push_back(getLayout(shape, chosen));
  return layouts;
}

PoolingPlan::PoolingPlan(const Pooling &pooling, const Layout &layout)
    : pooling(pooling) {
  Layout own{.dims = layout.dims};
  for (Partition &dim : MutableArrayRef(own.dims).drop_back())
    dim.extents = cut(llvm::sum_of(dim.extents), dim.extents.front()).extents;
  result = {withPanels(std::move(own)), pooling.resultType};

  Layout boxes = result.layout, weights = result.layout;
  boxes.dims.truncate(1);
  weights.dims.clear();
  addReplicas(weights, layout.dims.front().tiles);
  for (auto [axis, dim] :
       llvm::zip(pooling.window.axes, llvm::drop_begin(layout.dims))) {
    boxes.dims.push_back({std::vector<int64_t>(dim.size(), 1), dim.tiles});
    boxes.dims.push_back(Partition::deal(axis.getSpan(dim.extents.front()), 1));
    weights.dims.push_back(Partition::deal(axis.taps, 1));
    addReplicas(weights, dim.tiles);
  }
  for (Layout *operand : {&boxes, &weights})
    operand->dims.push_back(result.layout.dims.back());
  operands.push_back({boxes, pooling.type});
  if (pooling.hasWeights)
    operands.push_back({weights, pooling.type});
}

View PoolingPlan::getBoxes() const {
  Shape images = pooling.window.getImages(&WindowAxis::inputs, pooling.batch,
                                          pooling.channels);
  Shape boxes = operands.front().layout.getShape();
  SmallVector<SparseIndex> reads = {{0, {{0, 1}}}};
  for (auto [number, axis] : llvm::enumerate(pooling.window.axes)) {
    int64_t size = result.layout.dims[number + 1].extents.front();
    reads.push_back(
        {-axis.padding,
         {{2 * number + 1, size * axis.stride}, {2 * number + 2, 1}}});
  }
  reads.push_back({0, {{boxes.size() - 1, 1}}});
  return View(images).append(makeStep(boxes, reads));
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

/// The loops of the shard of `layout` that has the images and the channels of
/// `shard`. Its other dimensions have equal shards.
static Shard getShardBeside(const Layout &layout, const Shard &shard,
                            bool hasImages) {
  Shard beside = layout.getShard(0);
  if (hasImages)
    beside.padded.front() = shard.padded.front();
  beside.padded.back() = shard.padded.back();
  beside.loops = layout.order.getLoops(beside.padded);
  return beside;
}

Nest PoolingPlan::getNest(const Shard &shard) const {
  ArrayRef<WindowAxis> axes = pooling.window.axes;
  int channels = shard.padded.size() - 1;
  Nest nest{.extents = getExtents(shard),
            .outputs = {walkShard(result.type, 0, shard)}};
  Shard box = getShardBeside(operands[0].layout, shard, /*hasImages=*/true);
  Walk input{pooling.type, {1}};
  for (const StorageLoop &loop : shard.loops) {
    bool isSpatial = loop.dim > 0 && loop.dim < channels;
    input.strides.push_back(
        getOffset(box, 2 * loop.dim - (loop.dim == channels),
                  loop.step * (isSpatial ? axes[loop.dim - 1].stride : 1)));
  }
  for (auto [number, axis] : llvm::enumerate(axes)) {
    nest.extents.push_back(axis.taps);
    nest.outputs[0].strides.push_back(0);
    input.strides.push_back(getOffset(box, 2 * number + 2, axis.dilation));
  }
  nest.numReductions = axes.size();
  nest.inputs.push_back(input);
  if (!pooling.hasWeights)
    return nest;

  Shard taps = getShardBeside(operands[1].layout, shard, /*hasImages=*/false);
  Walk &weights = nest.inputs.emplace_back(pooling.type, Place{2});
  for (const StorageLoop &loop : shard.loops)
    weights.strides.push_back(
        loop.dim == channels ? getOffset(taps, axes.size(), loop.step) : 0);
  for (int axis : llvm::seq<int>(axes.size()))
    weights.strides.push_back(getOffset(taps, axis, 1));
  return nest;
}

/// Leaves of `loop` only the trips [first, end).
static void keepTrips(Nest &nest, size_t loop, int64_t first, int64_t end) {
  nest.extents[loop] = end - first;
  for (Walk &walk : llvm::concat<Walk>(nest.outputs, nest.inputs)) {
    walk.place.offset += first * walk.strides[loop] * getByteSize(walk.type);
    walk.slack = 0;
  }
}

SmallVector<Nest, 1> PoolingPlan::getNestsInside(const Shard &shard) const {
  SmallVector<Nest, 1> nests = {getNest(shard)};
  for (auto [number, axis] : llvm::enumerate(pooling.window.axes)) {
    int dim = number + 1;
    const StorageLoop *loop = llvm::find_if(
        shard.loops, [&](const StorageLoop &own) { return own.dim == dim; });
    auto getTaps = [&](int64_t output) {
      return axis.getTapsInside(shard.origin[dim] + output);
    };
    for (const Nest &whole : std::exchange(nests, {})) {
      for (int64_t first = 0, end = 0; first < shard.extents[dim];
           first = end) {
        while (end < shard.extents[dim] && getTaps(end) == getTaps(first))
          ++end;
        Nest &part = nests.emplace_back(whole);
        if (loop != shard.loops.end())
          keepTrips(part, loop - shard.loops.begin(), first, end);
        auto [firstTap, endTap] = getTaps(first);
        keepTrips(part, shard.loops.size() + number, firstTap, endTap);
      }
    }
  }
  return nests;
}
