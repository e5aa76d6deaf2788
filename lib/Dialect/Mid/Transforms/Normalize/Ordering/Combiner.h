//===- Combiner.h - The body of a scan or a scatter -------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ORDERING_COMBINER_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ORDERING_COMBINER_H

#include "LineBuilder.h"

namespace tile::mid {

/// A body that takes the values held so far and then as many terms, and yields
/// the next values to hold. Its methods take the results of `prepare...`.
class Combiner {
public:
  Combiner(LineBuilder &flat, mlir::Block &body);

  /// Whether the terms may be combined in any order.
  bool isPlain() const { return kind.has_value(); }
  /// Whether only the last term counts.
  bool replaces() const;

  /// Widens the floats of a sum or a product.
  mlir::Value prepareHeld(mlir::Value held) const;
  /// Also negates the terms of a difference, which makes it a sum.
  mlir::Value prepareTerm(mlir::Value term) const;
  /// Lets a difference count as plain. Its first operand is then no term.
  void allowDifference();

  Values apply(mlir::ValueRange held, mlir::ValueRange terms) const;

  /// Combines the terms that `mask` keeps in each run of `width`. Unless the
  /// body is plain, the first of each run must be among them.
  mlir::Value fold(mlir::Value terms, mlir::Value mask, int64_t width) const;
  /// The same, strictly in order, and from an element of `starts` for each run.
  Values foldInOrder(mlir::ValueRange starts, mlir::ValueRange terms,
                     mlir::Value mask, int64_t width) const;

private:
  /// The op that gives the one result from the two arguments, or null.
  mlir::Operation *getSoleStep() const;
  Values applyToScalars(mlir::OpBuilder &builder, mlir::ValueRange held,
                        mlir::ValueRange terms) const;

  LineBuilder &flat;
  mlir::Block &body;
  std::optional<mlir::arith::AtomicRMWKind> kind;
  bool subtracts = false;
};

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ORDERING_COMBINER_H
