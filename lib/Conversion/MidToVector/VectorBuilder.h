//===- VectorBuilder.h - Builds ops on scalars and vectors ------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_MIDTOVECTOR_VECTORBUILDER_H
#define TILE_LIB_CONVERSION_MIDTOVECTOR_VECTORBUILDER_H

#include "tile/Vectorizer/NestShape.h"

#include "mlir/IR/Builders.h"

namespace tile {

/// Where a load or a store goes, and how it moves its pointer.
struct Access {
  int operand = 0;
  const vectorizer::StreamShape &shape;
  mlir::Value &pointer;
  /// From lane to lane, and after the last.
  mlir::Value stride, step;
};

/// A scalar stands for a vector whose lanes all agree.
class VectorBuilder : public mlir::ImplicitLocOpBuilder {
public:
  VectorBuilder(mlir::Operation *before, int lanes)
      : ImplicitLocOpBuilder(before->getLoc(), before), lanes(lanes) {}

  mlir::Value createI32(int64_t value);
  /// `value` with all its lanes, if there are several.
  mlir::Value spread(mlir::Value value);
  /// Applies the scalar op `op`, lane by lane if any operand is a vector.
  mlir::Value apply(mlir::Operation *op, mlir::ValueRange operands);
  mlir::Value select(mlir::Value condition, mlir::Value ifTrue,
                     mlir::Value ifFalse);
  /// `value` where `mask` holds, and zero elsewhere.
  mlir::Value zeroUnless(mlir::Value mask, mlir::Value value);
  /// Folds the lanes of `vector` into a scalar with the binary op `op`.
  mlir::Value combineLanes(mlir::Operation *op, mlir::Value vector);
  /// Truncates or extends integers to `element`.
  mlir::Value resize(mlir::Value value, mlir::Type element,
                     bool isSigned = false);

  mlir::Value load(mlir::Type element, const Access &access);
  void store(mlir::Value value, const Access &access);

private:
  /// The low and the high words of i64s, from and to their order in memory.
  mlir::Value joinWords(mlir::Value words);
  mlir::Value splitWords(mlir::Value value);

  int lanes;
};

} // namespace tile

#endif // TILE_LIB_CONVERSION_MIDTOVECTOR_VECTORBUILDER_H
