//===- ScalarBody.h - A region as scalar arithmetic -------------*- C++ -*-===//

#ifndef TILE_FRONTEND_SCALARBODY_H
#define TILE_FRONTEND_SCALARBODY_H

#include "tile/Support/LLVM.h"

#include "mlir/IR/Builders.h"

#include <memory>

namespace tile::frontend {

/// What a comparator or a combiner computes, apart from the IR that it came
/// from. It holds only scalar `arith` and `math` ops.
class ScalarBody {
public:
  /// Reads a block on scalars or on tensors of rank 0. Its `arguments` and the
  /// operands of its terminator must have elements of the given types. Reports
  /// an error on `op` if they do not, or if the block does more than compute.
  static mlir::FailureOr<ScalarBody>
  read(mlir::Operation *op, mlir::Block &block, mlir::ValueRange arguments,
       mlir::TypeRange argumentTypes, mlir::TypeRange resultTypes);
  /// A body that gives the second of its two arguments.
  static ScalarBody getReplacing(mlir::Type type, mlir::Location location);

  mlir::Block::BlockArgListType getArguments() const {
    return block->getArguments();
  }
  ArrayRef<mlir::Value> getResults() const { return results; }

  /// Copies the ops to `builder`, and gives what becomes of `wanted`.
  SmallVector<mlir::Value> apply(mlir::OpBuilder &builder,
                                 mlir::ValueRange arguments,
                                 mlir::ValueRange wanted) const;
  SmallVector<mlir::Value> apply(mlir::OpBuilder &builder,
                                 mlir::ValueRange arguments) const {
    return apply(builder, arguments, results);
  }

private:
  std::unique_ptr<mlir::Block> block = std::make_unique<mlir::Block>();
  SmallVector<mlir::Value> results;
};

} // namespace tile::frontend

#endif // TILE_FRONTEND_SCALARBODY_H
