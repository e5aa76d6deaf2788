//===- Models.cpp - Views and layouts, element by element -----------------===//

#include "Models.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::test;

static int64_t evaluate(const LinearIndex &linear, const Index &index) {
  return std::inner_product(index.begin(), index.end(),
                            linear.coefficients.begin(), linear.offset);
}

/// Calls `function` on each index of `shape`, in row-major order.
static Positions tabulate(const Shape &shape,
                          function_ref<int64_t(const Index &)> function) {
  Positions values(getNumElements(shape));
  for (size_t position = 0; position < values.size(); ++position)
    values[position] = function(delinearize(position, shape));
  return values;
}

View Chain::getView() const {
  View view(source);
  for (const ViewStep &step : steps)
    view.append(step);
  return view;
}

Positions test::readThrough(const Chain &chain) {
  Shape shape = chain.source;
  Positions positions(getNumElements(shape));
  std::iota(positions.begin(), positions.end(), 0);
  for (const ViewStep &step : chain.steps) {
    if (step.kind == ViewStep::Kind::Linear)
      positions = tabulate(step.shape, [&](const Index &index) {
        int64_t position = 0;
        for (size_t dim = 0; dim < shape.size(); ++dim) {
          int64_t read = evaluate(step.indices[dim], index);
          if (read < 0 || read >= shape[dim])
            return kPadding;
          position = position * shape[dim] + read;
        }
        return positions[position];
      });
    shape = step.shape;
  }
  return positions;
}

Positions test::readThrough(const View &view) {
  return readThrough(Chain{Shape(view.getSourceShape()), view.getSteps()});
}

Positions test::readThrough(const Strides &strides) {
  LinearIndex linear{strides.offset, strides.strides};
  return tabulate(strides.extents, [&](const Index &digits) {
    return evaluate(linear, digits);
  });
}

/// By the formulas of docs/kernels.md.
static int64_t getOffset(StorageOrder order, Shape padded, Index index) {
  size_t rank = padded.size();
  if (order.transposed) {
    std::swap(index[rank - 1], index[rank - 2]);
    std::swap(padded[rank - 1], padded[rank - 2]);
  }
  int64_t flat = linearize(index, padded), g = order.grain;
  if (order.kind == StorageOrder::Kind::RowMajor)
    return flat;
  int64_t r = index[rank - 2], c = index[rank - 1], rows = padded[rank - 2];
  int64_t matrix = flat - r * padded[rank - 1] - c;
  if (order.kind == StorageOrder::Kind::Left)
    return matrix + c / g * rows * g + r * g + c % g;
  return matrix + (c / 16 * (rows / g) + r / g) * 16 * g + c % 16 * g + r % g;
}

std::vector<StoredShard> test::getStoredShards(const Layout &layout) {
  Shape grid, shape;
  for (const Partition &dim : layout.dims) {
    grid.push_back(dim.extents.size());
    shape.push_back(llvm::sum_of(dim.extents));
  }
  std::vector<StoredShard> shards(getNumElements(grid), {layout.first});
  for (auto [number, shard] : llvm::enumerate(shards)) {
    Index origin;
    Shape extents, padded;
    for (auto [dim, part] : llvm::zip(layout.dims, delinearize(number, grid))) {
      shard.tile += dim.tiles[part];
      origin.push_back(llvm::sum_of(ArrayRef(dim.extents).take_front(part)));
      extents.push_back(dim.extents[part]);
      padded.push_back(llvm::alignTo(dim.extents[part], dim.pad));
    }
    shard.positions.assign(getNumElements(padded), kPadding);
    for (int64_t inner = 0, size = getNumElements(extents); inner < size;
         ++inner) {
      Index index = delinearize(inner, extents);
      shard.positions.at(getOffset(layout.order, padded, index)) =
          linearize(origin, shape) + linearize(index, shape);
    }
  }
  return shards;
}
