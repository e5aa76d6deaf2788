//===- Tasks.h - The ops that must each be given to one card ----*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PARTITION_CARDS_TASKS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PARTITION_CARDS_TASKS_H

#include "tile/Support/LLVM.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/SetVector.h"

namespace tile::mid {

/// On the last op of each layer that has been written out.
constexpr llvm::StringLiteral kEndsLayerAttrName = "pipeline.ends_layer";

/// A parameter, or the part of one that some ops read, or a global.
struct Resident {
  double bytes = 0;
  bool isState = false;
};

struct Task {
  mlir::Operation *op;
  /// The results of other tasks that it reads.
  SmallVector<mlir::Value, 2> reads;
  /// Indices in Tasks::residents.
  SmallVector<unsigned, 2> residents;
  /// A rough estimate, which only has to compare cards.
  double cycles = 0;
};

/// The ops of a model's calls, in program order. Those are left out that every
/// card does for itself where it needs them: what the host supplies, views, and
/// quick work that many ops share, such as making a mask.
struct Tasks {
  Tasks(mlir::func::FuncOp function, int numTiles);

  /// The task of whose result `value` is a view, if any.
  std::optional<unsigned> findProducer(mlir::Value value) const;

  std::vector<Task> list;
  std::vector<Resident> residents;
  llvm::DenseMap<mlir::Operation *, unsigned> numbers;
};

/// The operands of `op`, and what its regions read from outside.
llvm::SetVector<mlir::Value> getInputs(mlir::Operation *op);
double getBytes(mlir::Value value);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PARTITION_CARDS_TASKS_H
