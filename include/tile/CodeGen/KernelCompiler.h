//===- KernelCompiler.h - From loop nests to calls of kernels ---*- C++ -*-===//

#ifndef TILE_CODEGEN_KERNELCOMPILER_H
#define TILE_CODEGEN_KERNELCOMPILER_H

#include "tile/Planner/KernelLibrary.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <memory>
#include <string>

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace tile::worker {
class KernelOp;
enum class Check : uint32_t;
} // namespace tile::worker

namespace tile {

struct RowUpdate;

/// Adds to a module's pipeline the passes from convert-mid-to-vector to
/// worker-bundle, nested on worker.kernel.
void buildKernelPipeline(mlir::OpPassManager &modulePasses);

struct ComputationOptions {
  /// What reports call the kernels, such as "gelu_f16".
  std::string label;
  /// Whether F16 and FP8 overflow gives NaN, rather than the largest value.
  bool overflowToNaN = false;
  /// What makes the kernels fail the call. By default, nothing.
  worker::Check check = {};
  /// Without its check, an overflow would just give the largest value.
  bool saturates = false;
  /// It takes the largest F16 as it would any larger number, as FP8 does.
  bool absorbsSaturation = false;
};

/// Whether FP8 at this scale ends below the largest F16.
constexpr bool saturatesBeforeHalf(int fp8Scale) { return fp8Scale <= 8; }

/// Vectorises nests, compiles the kernels that they need, and deals their work
/// out to the workers. Its answers do not depend on the order of the questions.
class KernelCompiler final : public planner::KernelLibrary {
public:
  /// The context must have loaded getDependentDialects(), and must have
  /// multithreading enabled if several threads are to call.
  explicit KernelCompiler(mlir::MLIRContext *context);
  ~KernelCompiler() override;

  /// What a pass that compiles kernels must add to its own dependencies.
  static void getDependentDialects(mlir::DialectRegistry &registry);

  /// Copies a function of scalar `arith` and `math` ops. Functions that differ
  /// only in names and locations give one computation.
  ///
  /// Its arguments are, in order: one for each input, which is an element or,
  /// for a walk with `reach`, a `memref<?xT>` that starts at the element; an
  /// i32 for each counter; one for each scalar; and one for each accumulator,
  /// with the attribute `mid.initial`. Its results are the outputs, and then
  /// the accumulators' next values. An output that is stored after the
  /// reduction may use the next values, and whatever the reduction does not
  /// move.
  const planner::Computation &intern(mlir::func::FuncOp scalarFunction,
                                     const ComputationOptions &options);

  /// The computation that gives the only output of `first` to `second`, as the
  /// input `fed` of its `numInputs`. Its inputs are the others of `second`, and
  /// then those of `first`; its counters are those of `first`, and then those
  /// of `second`. That has no scalars or accumulators, and no counters if
  /// `first` has scalars. It is null if no check would serve both.
  const planner::Computation *fuse(const planner::Computation &first,
                                   const planner::Computation &second,
                                   unsigned fed, unsigned numInputs);

  static const ComputationOptions &
  getOptions(const planner::Computation &computation);

  /// It is as safe as its context.
  bool isThreadSafe() const override;
  const planner::Computation &getCopy(ScalarType type) override;
  const planner::Computation &getZero(ScalarType type) override;
  const planner::Computation &getSum(ScalarType type) override;
  const planner::Computation &getDot(ScalarType type,
                                     ScalarType sumType) override;
  const planner::Computation &getMerge(ScalarType type) override;
  const planner::Computation &getQuantize(int fp8Scale) override;

  void appendCalls(const planner::Computation &computation,
                   const planner::Nest &nest, planner::Calls &calls) override;
  void appendCalls(const planner::Gemm &gemm, planner::Calls &calls) override;
  bool hasKernel(const planner::Gemm &gemm) const override;
  void appendCalls(const RowUpdate &update, planner::Calls &calls);

  /// `kernel` as it was outlined, before any lowering. It lies in no module.
  /// Its symbol is its label, so whoever clones it must make that unique.
  worker::KernelOp getSource(const CompiledKernel *kernel) const;

  /// Fails if some kernel did not compile. That was reported as an error, and
  /// its calls were left out.
  mlir::LogicalResult getStatus() const;

private:
  class Impl;
  std::unique_ptr<Impl> impl;
};

} // namespace tile

#endif // TILE_CODEGEN_KERNELCOMPILER_H
