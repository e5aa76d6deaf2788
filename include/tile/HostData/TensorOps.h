//===- TensorOps.h - The steps of a recipe ----------------------*- C++ -*-===//

#ifndef TILE_HOSTDATA_TENSOROPS_H
#define TILE_HOSTDATA_TENSOROPS_H

#include "tile/HostData/HostTensor.h"
#include "tile/Package/Recipe.h"

namespace tile {

/// The row-major elements of a view of `tensor`, narrowed as the host does it.
/// A tensor of one element fills the view's source.
HostTensor applyView(const HostTensor &tensor, const View &view,
                     ScalarType type);

/// `tensor`, or a copy if it does not keep its own bytes alive.
HostTensor keep(const HostTensor &tensor);

struct BodyResult {
  HostTensor tensor;
  /// Whether some step overflowed F16.
  bool overflowed;
};

/// Runs a map or a reduce whose result has the given shape.
BodyResult runBody(const ElementBody &body, ArrayRef<HostTensor> inputs,
                   ArrayRef<int64_t> shape);

/// Row `n` of the result is row `indices[n]` of `table`, or zero.
HostTensor gatherRows(const HostTensor &table, const HostTensor &indices);

/// A matrix whose elements lie at row-major `positions` of a float tensor.
struct Factor {
  HostTensor tensor;
  Strides positions;

  /// Whether rows of `width` can be read from such positions.
  static bool hasRows(const Strides &positions, int64_t width);
};

/// The dot product of each row of `width` in `lhs` with that in `rhs`. Sums are
/// rounded to `type` only at their end.
HostTensor contractRows(const Factor &lhs, const Factor &rhs, int64_t width,
                        ScalarType type);

HostTensor makeIota(const Strides &values, ScalarType type,
                    ArrayRef<int64_t> shape);

} // namespace tile

#endif // TILE_HOSTDATA_TENSOROPS_H
