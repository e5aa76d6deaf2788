//===- CounterUses.h - What a loop does with its counter --------*- C++ -*-===//
//-*-===//

#ifndef TILE_LIB_FRONTEND_LOOPS_COUNTERUSES_H
#define TILE_LIB_FRONTEND_LOOPS_COUNTERUSES_H

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace tile::frontend {

/// An integer that changes by the same step in each trip.
struct Progression {
  int64_t first = 0;
  int64_t step = 0;
};

/// A slice of a tensor that the host supplies, which moves along one dimension
/// and takes another part in each trip.
struct MemberSlice {
  mlir::tensor::ExtractSliceOp slice;
  /// The argument or constant of which the slice's source is a copy.
  mlir::Value origin;
  /// The offsets in the first trip.
  llvm::SmallVector<int64_t> offsets;
  unsigned dim = 0;
  int64_t step = 0;
};

/// Follows the counter of a counted loop through arithmetic, such as the clamps
/// and the wrapping of negative indices that JAX writes.
class CounterUses {
public:
  explicit CounterUses(mlir::scf::ForOp loop);

  llvm::ArrayRef<MemberSlice> getMembers() const { return members; }
  /// The other ops that need a progression of the counter.
  llvm::ArrayRef<mlir::Operation *> getOtherUsers() const { return others; }

private:
  std::optional<Progression> lookUp(mlir::OpFoldResult value) const;
  std::optional<Progression> evaluate(mlir::Operation *op) const;
  std::optional<MemberSlice> matchMember(mlir::Operation *op);

  mlir::scf::ForOp loop;
  int64_t trips;
  llvm::DenseMap<mlir::Value, Progression> progressions;
  llvm::SmallVector<MemberSlice> members;
  llvm::SmallVector<mlir::Operation *> others;
};

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_LOOPS_COUNTERUSES_H
