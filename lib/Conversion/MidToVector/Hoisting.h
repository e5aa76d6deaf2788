//===- Hoisting.h - In which loop each value of a nest belongs --*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_MIDTOVECTOR_HOISTING_H
#define TILE_LIB_CONVERSION_MIDTOVECTOR_HOISTING_H

#include "tile/Dialect/Mid/IR/MidOps.h"

#include "llvm/ADT/SetVector.h"

namespace tile {

/// A depth is a number of loops around something.
class Hoisting {
public:
  /// Fails, with an error, if an output after the reduction needs a value that
  /// exists only within it.
  static mlir::FailureOr<Hoisting> analyze(mid::NestOp nest);

  /// What must be computed at `depth`, because loops within use it.
  ArrayRef<mlir::Value> getHoisted(int depth) const {
    return hoisted[depth].getArrayRef();
  }
  bool isHoisted(mlir::Value value) const {
    return hoisted[depths.lookup(value)].contains(value);
  }
  /// Whether some output needs `value`.
  bool isUsed(mlir::Value value) const { return used.contains(value); }
  /// The longest chain of ops that leads to `value` at its own depth.
  int getHeight(mlir::Value value) const { return heights.lookup(value); }

private:
  explicit Hoisting(mid::NestOp nest);
  /// Records that `roots`, and so what they need, are used at `depth`. The
  /// search ends at `known` values. Fails if it meets a deeper argument.
  mlir::LogicalResult use(mlir::ValueRange roots, int depth,
                          mlir::ValueRange known = {});

  mlir::Block *body;
  llvm::DenseMap<mlir::Value, int> depths, heights;
  SmallVector<llvm::SetVector<mlir::Value>> hoisted;
  llvm::DenseSet<mlir::Value> used;
};

} // namespace tile

#endif // TILE_LIB_CONVERSION_MIDTOVECTOR_HOISTING_H
