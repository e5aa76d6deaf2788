//===- WindowLoops.cpp - The parts that a windowed op's loops play --------===//

#include "WindowLoops.h"

#include "tile/Dialect/Mid/IR/MidAttributes.h"

using namespace mlir;
using namespace tile;
using importer::WindowLoops;
using mid::getShapeOf;

int64_t WindowLoops::count(ArrayRef<unsigned> loops) const {
  int64_t points = 1;
  for (unsigned loop : loops)
    points *= ranges[loop];
  return points;
}

/// Whether each dimension of `operand` is all of one loop of its own.
static bool isPlain(linalg::LinalgOp op, OpOperand &operand,
                    ArrayRef<int64_t> ranges) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  return map.isProjectedPermutation() &&
         ArrayRef<int64_t>(applyPermutationMap(map, ranges)) ==
             getShapeOf(operand.get());
}

/// Of the dimensions that a pooling keeps, the channels are those after its
/// axes, or else the one before them. The others are the batch.
static void findChannels(WindowLoops &loops) {
  auto isAfterAxes = [&](unsigned loop) {
    return loops.imageDims[loop] > loops.axes.back().dim;
  };
  loops.groups = llvm::filter_to_vector(loops.batch, isAfterAxes);
  llvm::erase_if(loops.batch, isAfterAxes);
  while (loops.count(loops.groups) == 1 && !loops.batch.empty())
    loops.groups.push_back(loops.batch.pop_back_val());
}

std::optional<WindowLoops>
WindowLoops::match(linalg::LinalgOp op, OpOperand &image, OpOperand *weights) {
  WindowLoops loops{op, Shape(ArrayRef<int64_t>(op.getStaticLoopRanges()))};
  ArrayRef<int64_t> ranges = loops.ranges, shape = getShapeOf(image.get());
  OpOperand &result = *op.getDpsInitOperand(0);
  std::optional<ViewStep> step =
      mid::getLinearStep(op.getMatchingIndexingMap(&image), ranges);
  if (!step || !isPlain(op, result, ranges) ||
      (weights && !isPlain(op, *weights, ranges)))
    return std::nullopt;
  auto isKept = [&](unsigned loop) {
    return op.getMatchingIndexingMap(&result).isFunctionOfDim(loop);
  };
  auto isWeighed = [&](unsigned loop) {
    return weights && op.getMatchingIndexingMap(weights).isFunctionOfDim(loop);
  };

  constexpr unsigned kNone = -1;
  loops.imageDims.assign(ranges.size(), kNone);
  for (auto [dim, index] : llvm::enumerate(step->indices)) {
    std::optional<unsigned> kept, summed;
    for (auto [loop, coefficient] : llvm::enumerate(index.coefficients)) {
      if (coefficient == 0)
        continue;
      std::optional<unsigned> &role = isKept(loop) ? kept : summed;
      if (coefficient < 0 || role || loops.imageDims[loop] != kNone)
        return std::nullopt;
      role = loop;
      loops.imageDims[loop] = dim;
    }
    if (index.offset != 0 || (!kept && !summed) ||
        (summed && weights && !isWeighed(*summed)))
      return std::nullopt;
    unsigned first = kept ? *kept : *summed;
    bool isWhole =
        index.coefficients[first] == 1 && ranges[first] == shape[dim];
    // A pooling has no other way to tell its channels from its axes.
    bool hasTaps = kept && summed && (weights || ranges[*summed] > 1);
    if (kept && !isWeighed(*kept) && (hasTaps || !isWhole)) {
      loops.axes.push_back({unsigned(dim), *kept, summed});
      loops.window.axes.push_back({shape[dim], ranges[*kept],
                                   summed ? ranges[*summed] : 1,
                                   index.coefficients[*kept],
                                   summed ? index.coefficients[*summed] : 1});
    } else if (!isWhole || hasTaps || (!kept && !weights)) {
      return std::nullopt;
    } else {
      (!kept              ? loops.channels
       : isWeighed(first) ? loops.groups
                          : loops.batch)
          .push_back(first);
    }
  }
  for (unsigned loop : llvm::seq(ranges.size())) {
    if (loops.imageDims[loop] != kNone)
      continue;
    if (isKept(loop) && isWeighed(loop))
      loops.columns.push_back(loop);
    else if (ranges[loop] != 1)
      return std::nullopt;
  }
  if (loops.axes.size() > kMostAxes || loops.window.countTaps() > kMostTaps ||
      llvm::none_of(loops.axes, [](const Axis &axis) { return axis.tap; }))
    return std::nullopt;
  if (!weights)
    findChannels(loops);
  return loops;
}

View WindowLoops::getImages(ArrayRef<int64_t> shape) const {
  Index order;
  auto add = [&](ArrayRef<unsigned> loops) {
    for (unsigned loop : loops)
      order.push_back(imageDims[loop]);
  };
  add(batch);
  Shape images = {count(batch)};
  for (const Axis &axis : axes) {
    order.push_back(axis.dim);
    images.push_back(shape[axis.dim]);
  }
  add(groups);
  add(channels);
  images.push_back(count(groups) * count(channels));
  return View(shape).transpose(order).reshape(images);
}

View WindowLoops::getWeights(OpOperand &weights) const {
  SmallVector<unsigned> loops;
  for (const Axis &axis : axes)
    if (axis.tap)
      loops.push_back(*axis.tap);
  llvm::append_range(loops,
                     llvm::concat<const unsigned>(channels, groups, columns));
  ArrayRef<int64_t> source = getShapeOf(weights.get());
  AffineMap map = linalg::LinalgOp(op).getMatchingIndexingMap(&weights);
  Strides places = Strides::rowMajor(source), access;
  for (unsigned loop : loops)
    access.append(ranges[loop], places.strides[*map.getResultPosition(
                                    getAffineDimExpr(loop, map.getContext()))]);
  Shape shape = window.get(&WindowAxis::taps);
  shape.append({count(channels), count(groups) * count(columns)});
  return View(source).read(access, shape);
}

View WindowLoops::getResult(ArrayRef<int64_t> shape) const {
  SmallVector<unsigned> loops = batch;
  for (const Axis &axis : axes)
    loops.push_back(axis.output);
  loops.append(groups);
  loops.append(columns);
  Index places(ranges.size(), 0);
  int64_t place = 1;
  for (unsigned loop : llvm::reverse(loops))
    places[loop] = std::exchange(place, place * ranges[loop]);
  linalg::LinalgOp own = op;
  AffineMap map = own.getMatchingIndexingMap(own.getDpsInitOperand(0));
  Strides access;
  for (unsigned dim : llvm::seq(map.getNumResults()))
    access.append(ranges[map.getDimPosition(dim)],
                  places[map.getDimPosition(dim)]);
  return View(shape).read(access, access.extents);
}
