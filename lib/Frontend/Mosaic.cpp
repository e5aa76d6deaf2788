//===- Mosaic.cpp - A tensor as the pieces written into it ----------------===//

#include "Mosaic.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace tile;
using namespace tile::frontend;

Value frontend::reshapeUnitDims(ImplicitLocOpBuilder &builder, Value value,
                                ArrayRef<int64_t> shape) {
  auto from = cast<RankedTensorType>(value.getType());
  RankedTensorType to = from.clone(shape);
  if (from == to)
    return value;
  auto groups = getReassociationIndicesForReshape(from, to);
  if (groups && to.getRank() > from.getRank())
    return tensor::ExpandShapeOp::create(builder, to, value, *groups);
  if (groups)
    return tensor::CollapseShapeOp::create(builder, to, value, *groups);
  // Extents of 1 both come and go.
  SmallVector<int64_t> others(shape);
  llvm::erase(others, 1);
  return reshapeUnitDims(builder, reshapeUnitDims(builder, value, others),
                         shape);
}

size_t Mosaic::Region::countPieces() const {
  size_t count = slabs.empty();
  for (const Region &slab : llvm::make_second_range(slabs))
    count += slab.countPieces();
  return count;
}

Mosaic::Mosaic(ImplicitLocOpBuilder &builder, Value start) : builder(builder) {
  restart(start);
}

void Mosaic::restart(Value start) {
  ArrayRef<int64_t> shape = cast<ShapedType>(start.getType()).getShape();
  pieces = {{{SmallVector<int64_t>(shape.size()), to_vector(shape)}, start}};
  root = {};
  credit = 0;
}

/// Accesses that cross each other, as rows and columns do, would break the
/// tensor into the square of their number. It is then put together instead.
void Mosaic::limitFragments() {
  constexpr int64_t kFragmentsPerAccess = 16;
  if (credit < 0)
    restart(readAll());
  credit += kFragmentsPerAccess;
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

void Mosaic::cut(Region &region, size_t dim, int64_t position) {
  if (position == pieces.front().box.sizes[dim])
    return;
  const Region &slab = std::prev(region.slabs.upper_bound(position))->second;
  if (region.slabs.try_emplace(position, slab).second)
    credit -= slab.countPieces();
}

void Mosaic::cover(Region &region, size_t dim) {
  const auto &[offsets, sizes] = pieces.back().box;
  auto spansFrom = [&](size_t first) {
    return ArrayRef(sizes).drop_front(first) ==
           ArrayRef(pieces.front().box.sizes).drop_front(first);
  };
  if (spansFrom(dim)) {
    region = {pieces.size() - 1};
    return;
  }
  if (region.slabs.empty())
    region.slabs[0].piece = region.piece;
  int64_t begin = offsets[dim], end = begin + sizes[dim];
  cut(region, dim, begin);
  cut(region, dim, end);
  auto first = region.slabs.find(begin), last = region.slabs.lower_bound(end);
  if (spansFrom(dim + 1))
    region.slabs.erase(std::next(first), last);
  for (; first != last; ++first, --credit)
    cover(first->second, dim + 1);
}

void Mosaic::write(const Box &box, Value value) {
  limitFragments();
  pieces.push_back({box, value});
  cover(root, 0);
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

Value Mosaic::slice(const Piece &piece, const Box &box) {
  --credit;
  if (piece.box.sizes == box.sizes)
    return piece.value;
  SmallVector<OpFoldResult> offsets, sizes, strides;
  for (auto [offset, size, origin] :
       llvm::zip_equal(box.offsets, box.sizes, piece.box.offsets)) {
    offsets.push_back(builder.getIndexAttr(offset - origin));
    sizes.push_back(builder.getIndexAttr(size));
    strides.push_back(builder.getIndexAttr(1));
  }
  return tensor::ExtractSliceOp::create(
      builder, reshapeUnitDims(builder, piece.value, piece.box.sizes), offsets,
      sizes, strides);
}

Value Mosaic::assemble(const Region &region, size_t dim, Box box) {
  if (region.slabs.empty())
    return slice(pieces[region.piece], box);
  SmallVector<int64_t> shape = box.sizes;
  int64_t end = box.offsets[dim] + box.sizes[dim];
  SmallVector<Value> parts;
  for (auto next = region.slabs.upper_bound(box.offsets[dim]);; ++next) {
    int64_t reached =
        next == region.slabs.end() ? end : std::min(end, next->first);
    box.sizes[dim] = reached - box.offsets[dim];
    Value part = assemble(std::prev(next)->second, dim + 1, box);
    if (box.sizes == shape)
      return part;
    parts.push_back(reshapeUnitDims(builder, part, box.sizes));
    if (reached == end)
      return tensor::ConcatOp::create(builder, dim, parts);
    box.offsets[dim] = reached;
  }
}

Value Mosaic::read(const Box &box, ArrayRef<int64_t> shape) {
  limitFragments();
  return reshapeUnitDims(builder, assemble(root, 0, box), shape);
}

Value Mosaic::readAll() {
  const Box &all = pieces.front().box;
  return reshapeUnitDims(builder, assemble(root, 0, all), all.sizes);
}
