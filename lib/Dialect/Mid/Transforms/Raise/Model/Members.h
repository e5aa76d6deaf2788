//===- Members.h - Parameters that differ between layers --------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_RAISE_MODEL_MEMBERS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_RAISE_MODEL_MEMBERS_H

#include "tile/Dialect/Mid/IR/Repeats.h"

namespace tile::mid {

/// The share of its members that a repeat may store a second time. This allows
/// for a few small constants that happen to be equal, but not for weights.
constexpr double kMostCopiedShare = 0.01;

/// Whether two ops differ at most in their operands' values.
bool isSameWork(mlir::Operation *lhs, mlir::Operation *rhs);

/// Whether `value` is an argument or a constant, or a view or a cast of one.
inline bool isSupplied(mlir::Value value) {
  return isHostValue(getRoot(value));
}

/// The same, but for a repeat's member, which no other can iterate over.
inline bool canBeIterated(mlir::Value value) {
  return isSupplied(value) && !getSequence(getRoot(value));
}

/// Whether `values` are the same views and casts of parameters, or of inputs,
/// of one type.
bool isStackable(ArrayRef<mlir::Value> values);
/// Whether `values` are evenly spaced views of one parameter or input.
bool areEvenSlices(ArrayRef<mlir::Value> values);

/// Adds iterated operands to a repeat, and reads their members in its body.
class MemberReader {
public:
  /// `builder` writes into the body.
  MemberReader(RepeatOp repeat, mlir::OpBuilder &builder)
      : repeat(repeat), builder(builder) {}

  /// The value in the body that is `values[i]` in iteration i. They must be
  /// stackable, or even slices.
  mlir::Value read(ArrayRef<mlir::Value> values);

private:
  mlir::Value create(ArrayRef<mlir::Value> values);
  mlir::Value iterate(mlir::Value stack);

  RepeatOp repeat;
  mlir::OpBuilder &builder;
  SmallVector<std::pair<SmallVector<mlir::Value>, mlir::Value>> members;
};

/// Makes one value of those that the repeats within `block` iterate over alike.
void shareSequences(mlir::Block &block);

/// A repeat stores its members apart from all else. So this writes out each
/// repeat within `block` whose members are also read in some other way.
mlir::LogicalResult unrollCopyingRepeats(mlir::Block &block);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_RAISE_MODEL_MEMBERS_H
