//===- StorageOrder.cpp - How a shard lies in memory ----------------------===//

#include "tile/Target/Layout/StorageOrder.h"

using namespace tile;

Shape StorageOrder::getMultiples(size_t rank) const {
  Shape multiples(rank, 1);
  if (kind == Kind::RowMajor)
    return multiples;
  size_t row = rank - 2 + transposed, column = rank - 1 - transposed;
  multiples[row] = kind == Kind::Left ? 1 : grain;
  multiples[column] = kind == Kind::Left ? grain : kPanelColumns;
  return multiples;
}

SmallVector<StorageLoop, 6>
StorageOrder::getLoops(ArrayRef<int64_t> padded) const {
  SmallVector<StorageLoop, 6> loops;
  auto add = [&](int dim, int64_t step, int64_t extent) {
    int64_t count = extent / step;
    if (count == 1)
      return;
    if (!loops.empty() && loops.back().dim == dim)
      count *= loops.pop_back_val().count;
    loops.push_back({dim, step, count, 0});
  };

  int rank = padded.size();
  for (int dim = 0; dim < (isRowMajor() ? rank : rank - 2); ++dim)
    add(dim, 1, padded[dim]);
  int row = rank - 2 + transposed, column = rank - 1 - transposed;
  if (kind == Kind::Left) {
    add(column, grain, padded[column]);
    add(row, 1, padded[row]);
    add(column, 1, grain);
  } else if (kind == Kind::Weight) {
    add(column, kPanelColumns, padded[column]);
    add(row, grain, padded[row]);
    add(column, 1, kPanelColumns);
    add(row, 1, grain);
  } else if (transposed) {
    add(row, 1, padded[row]);
    add(column, 1, padded[column]);
  }

  int64_t stride = 1;
  for (StorageLoop &loop : llvm::reverse(loops)) {
    loop.stride = stride;
    stride *= loop.count;
  }
  return loops;
}
