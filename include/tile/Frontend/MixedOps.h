//===- MixedOps.h - A later dialect's ops among a frontend's ----*- C++ -*-===//

#ifndef TILE_FRONTEND_MIXEDOPS_H
#define TILE_FRONTEND_MIXEDOPS_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectInterface.h"

namespace tile::frontend {

/// What the frontend's passes must know of a dialect that lies above them, and
/// whose ops a model may mix with those of upstream MLIR.
class MixedOpsInterface
    : public mlir::DialectInterface::Base<MixedOpsInterface> {
public:
  enum class Role {
    Other,
    /// Gives the value of some state.
    Load,
    /// Replaces some state by its one operand.
    Store,
    /// Fails the call unless its first operand is true throughout.
    Assertion,
    /// Runs a region of ops on whole tensors several times.
    Loop
  };

  explicit MixedOpsInterface(mlir::Dialect *dialect) : Base(dialect) {}

  virtual Role getRole(mlir::Operation *op) const = 0;
  /// Reads the state that `store` replaces.
  virtual mlir::Value createLoad(mlir::OpBuilder &builder,
                                 mlir::Operation *store) const = 0;
  /// The name by which users give the tensor of `op`, or null.
  virtual mlir::StringAttr getTensorName(mlir::Operation *op) const = 0;

  /// That of the dialect of `op`, or null.
  static const MixedOpsInterface *find(mlir::Operation *op) {
    return llvm::dyn_cast_if_present<MixedOpsInterface>(op->getDialect());
  }
};

using Role = MixedOpsInterface::Role;

inline Role getRole(mlir::Operation *op) {
  const MixedOpsInterface *mixed = MixedOpsInterface::find(op);
  return mixed ? mixed->getRole(op) : Role::Other;
}

} // namespace tile::frontend

#endif // TILE_FRONTEND_MIXEDOPS_H
