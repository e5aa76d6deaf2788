//===- Computations.h - The scalar bodies of mid's kernels ------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_COMPUTATIONS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_COMPUTATIONS_H

#include "tile/CodeGen/KernelCompiler.h"

#include "mlir/IR/BuiltinOps.h"

#include <map>
#include <mutex>

namespace tile::mid {

/// The dimensions that the body of a map or a reduce asks positions along. Its
/// computation takes a counter for each, in this order.
SmallVector<int> getIndexedDims(mlir::Operation *op);

/// The type in which a computation loads and stores a model's elements. The
/// card's own FP8 would go to float registers, where it can only be scaled.
inline ScalarType getAccessType(ScalarType type) {
  return type == ScalarType::F8 ? ScalarType::I8 : type;
}

/// Whether the body of a map or a reduce may overflow F16. Its kernels then
/// check for that, and so must not run over stale bytes.
bool mayOverflow(mlir::Operation *op);

/// Whether `op` is a map that does no more than widen F16 operands, add in F32,
/// and round its result to F16.
bool onlyAddsInF32(mlir::Operation *op);

/// Whether `op` is a map to F16 in whose result any overflow would show. It
/// only adds and multiplies, or takes the tanh of what cannot overflow.
bool isPlainArithmetic(mlir::Operation *op);

/// Marks an op whose result only serves as an exponent, as a score does. It may
/// overflow to minus infinity.
constexpr llvm::StringLiteral kExponentAttrName = "mid.exponent";

/// What the kernel of a map, a reduce or a cast checks, if it may overflow.
worker::Check getOverflowCheck(mlir::Operation *op);

/// Builds each computation once. It is safe to use from several threads.
class Computations {
public:
  Computations(mlir::MLIRContext *context, KernelCompiler &compiler)
      : context(context), compiler(compiler) {}

  /// A function of Computations.mlir. With a scale, its first result is cast to
  /// FP8, and every overflow saturates unchecked.
  const planner::Computation &get(StringRef name, StringRef label,
                                  std::optional<int> fp8Scale = std::nullopt);
  /// The body of a map or a reduce.
  const planner::Computation &getBody(mlir::Operation *op);
  /// Converts between two float types, exactly as IEEE 754 does.
  const planner::Computation &getCast(ScalarType from, ScalarType to,
                                      worker::Check check);
  /// y <- table, index; with the scalars first row, rows and width. It gives
  /// zero for an index outside those rows.
  const planner::Computation &getGather(ScalarType type);

private:
  mlir::MLIRContext *context;
  KernelCompiler &compiler;

  std::mutex mutex;
  mlir::OwningOpRef<mlir::ModuleOp> library;
  std::map<std::tuple<std::string, std::string, std::optional<int>>,
           const planner::Computation *>
      named;
  llvm::DenseMap<mlir::Operation *, const planner::Computation *> bodies;
  std::map<ScalarType, const planner::Computation *> gathers;
  std::map<std::tuple<ScalarType, ScalarType, worker::Check>,
           const planner::Computation *>
      casts;
};

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_COMPUTATIONS_H
