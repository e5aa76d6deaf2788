//===- Concatenator.cpp - Joins tensors along a dimension -----------------===//

#include "Concatenator.h"

#include "tile/Dialect/Mid/IR/MidOps.h"

using namespace tile;
using namespace tile::importer;

/// One map selects among parts that are each padded to the size of its result.
/// So more than it can read are joined in a tree.
constexpr size_t kMostParts = mid::kMaxMapOperands;

Node *Concatenator::join(ArrayRef<Node *> parts, ArrayRef<int64_t> shape,
                         size_t dim) {
  int64_t size = getNumElements(shape);
  SmallVector<Node *> indices;
  for (size_t axis : llvm::seq(shape.size()))
    indices.push_back(graph.iota(Strides::digit(shape, axis)));

  Node *whole = nullptr;
  size_t groupSize = llvm::divideCeil(parts.size(), kMostParts);
  while (!parts.empty()) {
    ArrayRef<Node *> group = parts.take_front(groupSize);
    parts = parts.drop_front(group.size());
    Shape groupShape(shape);
    groupShape[dim] = 0;
    for (Node *part : group)
      groupShape[dim] += part->size / (size / shape[dim]);
    Node *joined = group.size() == 1 ? group[0] : join(group, groupShape, dim);
    Node *placed = graph.read(joined, groupShape, indices, size);
    whole =
        whole ? graph.select(graph.compare(ScalarOp::CmpISGE, indices[dim], 0),
                             placed, whole)
              : placed;
    indices[dim] = graph.binary(ScalarOp::SubI, indices[dim], groupShape[dim]);
  }
  return whole;
}

Node *Concatenator::noteInsertion(Node *result, Node *whole,
                                  ArrayRef<int64_t> shape, Node *part,
                                  ArrayRef<int64_t> offsets,
                                  ArrayRef<int64_t> sizes) {
  SmallVector<size_t> partial;
  for (size_t dim : llvm::seq(shape.size()))
    if (sizes[dim] != shape[dim] || offsets[dim] != 0)
      partial.push_back(dim);
  if (partial.size() != 1)
    return result;
  size_t dim = partial.front();
  if (offsets[dim] < 0 || offsets[dim] > shape[dim] - sizes[dim])
    return result;
  const Slab *previous = lastSlabs.lookup(whole);
  if (previous && (previous->shape != shape || previous->dim != dim))
    previous = nullptr;
  const Slab &last = slabs.emplace_back(
      Slab{part, shape, dim, offsets[dim], offsets[dim] + sizes[dim], previous,
           part->size + (previous ? previous->written : 0)});
  if (last.written < result->size) {
    lastSlabs[result] = &last;
    return result;
  }

  SmallVector<const Slab *> all;
  for (const Slab *slab = &last; slab; slab = slab->previous)
    all.push_back(slab);
  llvm::sort(all, [](auto *a, auto *b) { return a->begin < b->begin; });
  SmallVector<Node *> parts;
  int64_t filled = 0;
  for (const Slab *slab : all) {
    if (std::exchange(filled, slab->end) != slab->begin)
      return result;
    parts.push_back(slab->part);
  }
  return parts.size() > kMostParts ? join(parts, shape, dim) : result;
}
