//===- OrderingOps.h - The frontends' scans, scatters and sorts -*- C++ -*-===//
//
// torch-mlir and JAX leave these in dialects that we do not load, so nothing
// has verified them. This checks them, and says what they mean in common terms.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_FRONTEND_ORDERINGOPS_H
#define TILE_FRONTEND_ORDERINGOPS_H

#include "tile/Frontend/ScalarBody.h"

#include <variant>

namespace tile::frontend {

/// Its results are the running totals, and the last of each line.
struct Scan {
  mlir::Value input;
  unsigned dimension;
  /// If there are `starts`, each line's totals begin with one of them, and
  /// leave out the line's last element.
  mlir::Value starts;
  /// total, element -> total
  ScalarBody body;
};

/// An update's index along each dimension of the inputs is the sum of a start,
/// which is an entry of a vector in `indices`, and one of its own indices.
struct Scatter {
  struct Coordinate {
    std::optional<unsigned> entry, updateDim;
  };
  /// What happens to a window that is not wholly inside the inputs.
  enum class Outside : uint8_t {
    Drop,
    Fail,
    /// Negative starts count from the end, and any others fail.
    Wrap
  };

  SmallVector<mlir::Value> inputs, updates;
  mlir::Value indices;
  /// The dimension of `indices` that holds the vectors. If it is their rank,
  /// each number is a vector.
  unsigned vectorDim;
  /// The dimensions of the updates that go with the other ones. Updates apply
  /// in the order of these.
  SmallVector<unsigned> scatterDims;
  SmallVector<Coordinate> coordinates;
  Outside outside;
  /// elements..., updates... -> elements...
  ScalarBody body;

  /// The dimensions of the updates, in the order in which they apply.
  SmallVector<unsigned> getUpdateOrder() const;
};

/// Its results are the start of each sorted line. If there is one more than
/// there are inputs, it holds the positions from which the elements came.
struct Sort {
  SmallVector<mlir::Value> inputs;
  unsigned dimension;
  /// As that of mid.sort, but it may take only the first input.
  ScalarBody body;
};

using OrderingOp = std::variant<Scan, Scatter, Sort>;

bool isOrderingOp(mlir::Operation *op);
/// Reports an error if `op`, which must be an ordering op, is malformed.
mlir::FailureOr<OrderingOp> readOrderingOp(mlir::Operation *op);

} // namespace tile::frontend

#endif // TILE_FRONTEND_ORDERINGOPS_H
