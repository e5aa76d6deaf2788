//===- ScatterSpace.cpp - The structure of a scatter's indices ------------===//

#include "ScatterSpace.h"

#include "tile/Dialect/Mid/IR/MidStateOps.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using enum arith::CmpIPredicate;

/// The values of `index`, if they are linear and inside `extent`.
static std::optional<Strides> getKnownValues(Value index, int64_t extent) {
  std::optional<Strides> values = Elements(index).getLinearValues();
  if (values &&
      (values->getRange().first < 0 || values->getRange().second >= extent))
    return std::nullopt;
  return values;
}

ScatterSpace::ScatterSpace(LineBuilder &flat, ScatterOp op)
    : flat(flat), inputShape(getShapeOf(op.getInputs().front())) {
  Boundaries boundaries(mid::getSize(op.getUpdates().front()));
  for (auto [index, extent] : llvm::zip_equal(op.getIndices(), inputShape))
    if (std::optional<Strides> values = getKnownValues(index, extent))
      boundaries.add(values->getBoundaries());
  const Shape digits = extents = boundaries.getShape();
  updates = llvm::to_vector<6>(llvm::seq<int>(digits.size()));

  for (auto [index, extent] : llvm::zip_equal(op.getIndices(), inputShape)) {
    std::optional<Strides> values = getKnownValues(index, extent);
    if (values)
      values = values->over(digits);
    Axes moving;
    for (int axis : updates)
      if (values && values->strides[axis] != 0)
        moving.push_back(axis);
    if (values && moving.empty()) {
      spans.push_back({values->offset});
    } else if (moving.size() == 1 && values->strides[moving[0]] > 0 &&
               !llvm::is_contained(box, moving[0])) {
      spans.push_back({values->offset, values->strides[moving[0]],
                       digits[moving[0]], moving[0]});
      box.push_back(moving[0]);
    } else {
      spans.push_back({.extent = extent, .isComputed = true});
      computed.push_back(index);
      slots.push_back(extents.size());
      box.push_back(extents.size());
      extents.push_back(extent);
    }
  }

  Index places = LinearIndex::position(digits).coefficients;
  for (int axis : updates) {
    auto ignoresAxis = [&](Value index) {
      return Elements(index).isUniform(places[axis],
                                       places[axis] * digits[axis]);
    };
    if (!llvm::is_contained(box, axis))
      series.push_back(axis);
    else
      (llvm::all_of(computed, ignoresAxis) ? columns : batch).push_back(axis);
  }
}

int64_t ScatterSpace::getSize(const Axes &axes) const {
  return getAccess({}, axes).size();
}

Strides ScatterSpace::getAccess(const Axes &from, const Axes &to) const {
  Index strides(extents.size(), 0);
  int64_t stride = 1;
  for (int axis : llvm::reverse(from))
    strides[axis] = std::exchange(stride, stride * extents[axis]);
  Strides access;
  for (int axis : to)
    access.append(extents[axis], strides[axis]);
  return access;
}

Value ScatterSpace::getTargets() const {
  int64_t size = getSize(batch + series);
  Type i32 = flat.builder.getI32Type();
  Value targets = flat.integer(i32, size, 0);
  Value inside = flat.integer(flat.builder.getI1Type(), size, 1);
  for (auto [whole, axis] : llvm::zip_equal(computed, slots)) {
    Value index = arrange(whole, updates, batch + series);
    inside = flat.create<arith::AndIOp>(
        inside, flat.compare(ult, index, extents[axis]));
    targets = flat.apply<arith::MulIOp>(targets, extents[axis]);
    targets = flat.create<arith::AddIOp>(targets, flat.convert(index, i32));
  }
  return flat.orElse(inside, targets, getSize(slots));
}

Value ScatterSpace::extractBox(Value input) const {
  Strides access;
  for (auto [span, place] :
       llvm::zip_equal(spans, LinearIndex::position(inputShape).coefficients)) {
    access.offset += span.offset * place;
    access.append(span.extent, span.step * place);
  }
  return flat.read(input, access);
}

Value ScatterSpace::insertBox(Value contents, Value input) const {
  int64_t size = getNumElements(inputShape);
  if (mid::getSize(contents) == size)
    return contents;

  // Each element is repeated to fill its step, and a mask keeps the first copy.
  Value inside = flat.integer(flat.builder.getI1Type(), size, 1);
  Strides stretched;
  Shape stretchedShape;
  Index offsets;
  int64_t stride = mid::getSize(contents);
  for (auto [dim, span] : llvm::enumerate(spans)) {
    stride /= span.extent;
    stretched.append(span.extent, stride);
    stretched.append(span.step, 0);
    stretchedShape.push_back(span.extent * span.step);
    offsets.push_back(-span.offset);
    if (span.extent == inputShape[dim])
      continue;
    Strides distances = Strides::digit(inputShape, dim);
    distances.offset = -span.offset;
    Value distance = flat.count(distances);
    Value holds = flat.compare(ult, distance, stretchedShape.back());
    if (span.step > 1) {
      Value rest = flat.apply<arith::RemUIOp>(distance, span.step);
      holds = flat.create<arith::AndIOp>(holds, flat.compare(eq, rest, 0));
    }
    inside = flat.create<arith::AndIOp>(inside, holds);
  }
  Value placed = flat.view(contents, View(getShapeOf(contents))
                                         .read(stretched, stretchedShape)
                                         .slice(offsets, inputShape)
                                         .reshape(size)
                                         .simplify());
  return flat.choose(inside, placed, flat.reshape(input, size));
}

/// Moves outside each of the `positions` that comes again in its run of
/// `count`.
static Value dropOverwritten(LineBuilder &flat, Value positions,
                             int64_t count) {
  Shape pairs = {getSize(positions) / count, count, count};
  Value isSame = flat.equal(flat.read(positions, {0, pairs, {count, 1, 0}}),
                            flat.read(positions, {0, pairs, {count, 0, 1}}));
  Value isLater = flat.less(flat.count(Strides::digit(pairs, 1)),
                            flat.count(Strides::digit(pairs, 2)));
  Value rivals =
      flat.countTrue(flat.create<arith::AndIOp>(isSame, isLater), count);
  return flat.orElse(flat.compare(eq, rivals, 0), positions, -1);
}

Value ScatterSpace::createUpdate(ScatterOp op) const {
  auto isCovered = [&](size_t dim) {
    return !spans[dim].isComputed && spans[dim].extent == inputShape[dim];
  };
  // Positions count through the dimensions from `begin` to `end`.
  size_t begin = 0, end = spans.size();
  Axes outer, inner, listed;
  for (; begin < end && isCovered(begin); ++begin)
    if (spans[begin].axis)
      outer.push_back(*spans[begin].axis);
  for (; begin < end && isCovered(end - 1); --end)
    if (std::optional<int> axis = spans[end - 1].axis) {
      if (!llvm::is_contained(columns, *axis))
        break;
      inner.insert(inner.begin(), *axis);
    }
  for (int axis : updates)
    if (!llvm::is_contained(outer + inner, axis))
      listed.push_back(axis);
  Value input = op.getInputs().front();
  if (begin == end || !isWorthAnUpdate(getSize(listed), mid::getSize(input)) ||
      (computed.empty() && !isOfState(input)))
    return nullptr;

  Axes indexed = listed;
  if (std::ranges::find_first_of(outer, batch) != outer.end())
    indexed = outer + listed;
  int64_t count = getSize(listed), size = getSize(indexed);
  Type i32 = flat.builder.getI32Type();
  Value positions = flat.integer(i32, size, 0);
  Value inside = flat.integer(flat.builder.getI1Type(), size, 1);
  for (size_t dim : llvm::seq(begin, end)) {
    Value index = arrange(op.getIndices()[dim], updates, indexed);
    inside = flat.create<arith::AndIOp>(
        inside, flat.compare(ult, index, inputShape[dim]));
    positions = flat.apply<arith::MulIOp>(positions, inputShape[dim]);
    positions = flat.create<arith::AddIOp>(positions, flat.convert(index, i32));
  }
  Shape shape = {getSize(outer), count, getSize(inner)};
  Value part = flat.reshape(
      arrange(op.getUpdates().front(), updates, outer + listed + inner), shape);
  shape[1] = mid::getSize(input) / shape[0] / shape[2];
  Value whole = flat.reshape(input, shape);
  positions = flat.orElse(inside, positions, -1);
  // Comparing them costs two phases, once for all caches that they are for.
  constexpr int64_t kFewestToCompare = 16, kMostPairs = 1 << 16;
  bool compares = !series.empty() && count >= kFewestToCompare &&
                  size * count <= kMostPairs;
  if (compares)
    positions = dropOverwritten(flat, positions, count);
  return flat.create<UpdateOp>(
      whole, part, flat.reshape(positions, {size / count, count, 1}),
      compares || (series.empty() && count > 1));
}
