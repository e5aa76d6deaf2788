//===- OpKernels.h - The calls that compute a shard -------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_OPKERNELS_H
#define TILE_DIALECT_MID_TRANSFORMS_OPKERNELS_H

#include "tile/CodeGen/KernelCompiler.h"
#include "tile/Planner/Sweep.h"

namespace tile::mid {

class Computations;

/// The calls with which one tile computes its share of an op. Each method says
/// "results <- operands", which is the order of the buffers; they may also use
/// the scratch buffer. Data is F16 and row-major unless it says otherwise, and
/// an FP8 scale makes the first result FP8. Methods that take a shard serve any
/// order of storage.
///
/// It is safe to use from several threads.
class OpKernels {
public:
  /// The context must have loaded getDependentDialects().
  explicit OpKernels(mlir::MLIRContext *context);
  ~OpKernels();

  static void getDependentDialects(mlir::DialectRegistry &registry);
  KernelCompiler &getCompiler() { return compiler; }
  Computations &getComputations() { return *computations; }

  struct Rows {
    int64_t count, width;
  };
  /// Matrices that lie back to back, each in left order.
  struct Matrices {
    int64_t count, rows, columns;
  };
  using Fp8Scale = std::optional<int>;

  /// The calls of `sweep`. Padding that must be zero is so in the operands, and
  /// is computed with the rest. Other padding is stale, so kernels skip it if
  /// they would take it for a fault or a saturation.
  planner::Calls getCalls(planner::Sweep sweep, Shard shard, bool zeroPadding);

  /// Nothing <- i1 conditions. Fails the call unless all are true.
  planner::Calls assertAll(const Shard &shard);

  /// y <- x, between floats. An F16 result gets the `check`.
  planner::Sweep cast(const Shard &shard, ScalarType from, ScalarType to,
                      worker::Check check);

  /// As the attributes of mid.add.
  enum class AddKind { Ieee, Exponent, Finite, Masking, Hiding };
  /// y <- x, and another such tensor, or one row if it `addsRow`
  planner::Sweep add(const Shard &shard, bool addsRow, AddKind kind);
  /// y <- x, and a row if it `hasBias`
  planner::Sweep gelu(const Shard &shard, bool hasBias, Fp8Scale fp8Scale);

  /// y <- x, scale, shift. The shards of norms have no padding.
  planner::Sweep layerNorm(const Shard &shard, float epsilon,
                           Fp8Scale fp8Scale);
  /// F32 [row][-mean, variance] <- x
  planner::Calls moments(const Shard &shard);
  /// y <- x, scale, shift, F32 [part][row][-mean, variance]
  planner::Sweep normalize(const Shard &shard, int64_t parts, float epsilon,
                           bool feedsFp8);
  /// F32 [row] <- x
  planner::Calls squares(const Shard &shard);
  /// y <- x, scale, and with several parts their squares, F32 [part][row]
  planner::Sweep rmsNorm(const Shard &shard, int64_t parts, float epsilon);

  struct Softmax {
    /// The columns that count. The others fill the last grain of the weights,
    /// and get zeros.
    int64_t keys;
    float scale;
    /// Whether no score is infinite.
    bool isFinite;
    /// Whether a row of minus infinity gives zeros.
    bool isGuarded;
    Fp8Scale fp8Scale;
    /// Whether finite scores come with a mask of 0 and minus infinity.
    bool readsMask = false;
  };
  /// weights, F32 [row][maximum, sum] <- scores
  planner::Calls softmaxExp(Matrices matrices, const Softmax &softmax);
  /// The second pass of that: `nest` takes scores and their maxima to weights
  /// and their sums.
  void appendExponentials(planner::Nest nest, const Softmax &softmax,
                          planner::Calls &calls);
  /// row-major y <- values, F32 [row][maximum, sum]. The values' columns are
  /// padded to whole panels.
  planner::Calls softmaxDivide(Matrices matrices);

  /// y <- rows of a table from `firstEntry` on, i32 indices
  planner::Calls gather(ScalarType type, Rows rows, int64_t firstEntry,
                        int64_t entries);
  /// Runs the body of a map or a reduce. The nest has a counter for each of
  /// getIndexedDims(op).
  planner::Sweep runBody(mlir::Operation *op, planner::Nest nest);

private:
  planner::Calls run(const planner::Computation &computation,
                     const planner::Nest &nest, planner::Calls earlier = {});
  /// Follows calls that leave the rows' offsets and factors in the scratch
  /// buffer.
  planner::Sweep finishNorm(planner::Calls earlier, const Shard &shard,
                            int64_t parts, float epsilon, bool feedsFp8,
                            Fp8Scale fp8Scale);

  KernelCompiler compiler;
  std::unique_ptr<Computations> computations;
};

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_OPKERNELS_H
