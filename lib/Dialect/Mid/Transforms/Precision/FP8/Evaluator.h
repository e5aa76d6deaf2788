//===- Evaluator.h - Runs an imported function on the host ------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_FP8_EVALUATOR_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_FP8_EVALUATOR_H

#include "Products.h"

#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/HostData/HostTensor.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tile::mid {

using ValueTensors = llvm::DenseMap<mlir::Value, HostTensor>;

/// The type and shape of a value of an imported function, without elements.
HostTensor describeValue(mlir::Value value);

/// Checks that `function` is as the importer leaves it.
mlir::LogicalResult verifyEvaluable(mlir::func::FuncOp function);

/// Runs such a function, given its arguments and elided constants. Each op
/// computes in F32 and rounds to its result's type, and a GEMM with an
/// `fp8_scale` rounds its operands first. `observe` sees every matrix product.
SmallVector<HostTensor> evaluate(
    mlir::func::FuncOp function, const ValueTensors &inputs,
    function_ref<void(mlir::Operation *, const Product &)> observe = nullptr);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_FP8_EVALUATOR_H
