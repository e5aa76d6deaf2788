//===- ScalarEvaluator.h - Runs scalar bodies while compiling ---*- C++ -*-===//

#ifndef TILE_DIALECT_MID_IR_SCALAREVALUATOR_H
#define TILE_DIALECT_MID_IR_SCALAREVALUATOR_H

#include "tile/Target/Layout/ScalarOperation.h"

#include "mlir/IR/Block.h"

#include <deque>

namespace tile::mid {

/// Whether `op` is one of the `arith` and `math` ops that a body may hold.
bool isScalarArithmetic(mlir::Operation *op);
/// The name of such an op as a ScalarOperation.
std::string getScalarName(mlir::Operation *op);

/// One value of a body, at many points.
struct Lanes : ScalarLanes {
  /// Sets every lane to an IntegerAttr or a FloatAttr.
  void fill(mlir::Attribute number);
  /// The number in a lane of floats of the given type.
  double getReal(mlir::Type type, int lane) const {
    return type.isF64() ? doubles[lane] : floats[lane];
  }
};

/// Runs the scalar arithmetic of a block. The caller sets the lanes of its
/// arguments, and of the results of any other op.
class ScalarEvaluator {
public:
  explicit ScalarEvaluator(mlir::Block &block);
  ~ScalarEvaluator();

  Lanes &operator[](mlir::Value value);
  /// Computes the first `count` lanes of each op.
  void run(int count);

  struct Step;

private:
  std::deque<Lanes> storage;
  llvm::DenseMap<mlir::Value, Lanes *> lanes;
  std::vector<Step> steps;
};

} // namespace tile::mid

#endif // TILE_DIALECT_MID_IR_SCALAREVALUATOR_H
