//===- ScalarFunction.h - The parts of a computation's function -*- C++ -*-===//

#ifndef TILE_LIB_CODEGEN_SCALARFUNCTION_H
#define TILE_LIB_CODEGEN_SCALARFUNCTION_H

#include "tile/Dialect/Mid/IR/Accumulation.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tile {

/// The attribute of an argument that is an accumulator.
constexpr llvm::StringLiteral kInitialAttrName = "mid.initial";

/// A view of a function as KernelCompiler::intern describes it.
struct ScalarFunction {
  explicit ScalarFunction(mlir::func::FuncOp function);

  mlir::Block *body;
  SmallVector<mlir::Attribute> initialValues;
  /// The inputs, the counters and the scalars.
  mlir::ValueRange sources;
  mlir::ValueRange accumulators, outputs, nextValues;
  /// Set if all the accumulators may be reassociated.
  std::optional<SmallVector<mid::Accumulation>> accumulations;
};

} // namespace tile

#endif // TILE_LIB_CODEGEN_SCALARFUNCTION_H
