//===- KernelLibrary.h - Where the planner gets its kernels -----*- C++ -*-===//

#ifndef TILE_PLANNER_KERNELLIBRARY_H
#define TILE_PLANNER_KERNELLIBRARY_H

#include "tile/Planner/Call.h"
#include "tile/Planner/Nest.h"
#include "tile/Target/Layout/Taps.h"

namespace tile::planner {

/// A scalar body. Only the library that made it knows what is in it.
class Computation;

/// The narrowest type in which products of `operands` can be summed.
constexpr ScalarType getNarrowestSumType(ScalarType operands) {
  return operands == ScalarType::F8 ? ScalarType::F16 : operands;
}

/// result <- left, weights, all in buffers of their own. The left operand is in
/// left order, and the weights are in weight order at the grain of `type`. The
/// result is in left order at a grain of 16.
struct Gemm {
  ScalarType type;
  /// `inner` is a multiple of the grain, and `columns` of 16.
  int64_t rows, inner, columns;
  Place result, left, weights;
  /// The weights lie in interleaved memory, and load twice as fast.
  bool interleaved = false;
  /// For FP8: the scale of both operands.
  int fp8Scale = 0;
  /// Of the result and its partial sums. For F16 operands it may also be F32.
  ScalarType sumType = getNarrowestSumType(type);
  /// Of the left operand: 0 for the grain of `type`, 16 for FP8 in the order of
  /// a result, or `inner` for row-major order.
  int64_t leftGrain = 0;
  /// Whether the result is row-major instead.
  bool hasWholeRows = false;
  /// For F16 sums: a number for each column, from which its sums start. It must
  /// lie at a multiple of 16 bytes, and not in the left operand's buffer.
  std::optional<Place> bias;
  /// For a convolution, whose rows must be a multiple of the workers.
  std::optional<Taps> taps;
  /// Whether each sum is a weighted mean, which only rounding can take past the
  /// largest F16. It then saturates, and needs no check.
  bool isMean = false;
};

/// Compiles each kernel when it is first asked for, and owns it.
class KernelLibrary {
public:
  virtual ~KernelLibrary() = default;

  /// Whether several threads may use it at once.
  virtual bool isThreadSafe() const = 0;

  /// y <- x
  virtual const Computation &getCopy(ScalarType type) = 0;
  /// y <- 0
  virtual const Computation &getZero(ScalarType type) = 0;
  /// y <- seed + the sum of x over the reduction loops. The seed comes first.
  virtual const Computation &getSum(ScalarType type) = 0;
  /// y <- the sum of a * b over the reduction loops, which is taken in F32.
  virtual const Computation &getDot(ScalarType type, ScalarType sumType) = 0;
  /// As getSum, but ORs the bits. Where all terms but one are zero it gives
  /// that one exactly, whatever it holds.
  virtual const Computation &getMerge(ScalarType type) = 0;
  /// FP8 at this scale <- F16
  virtual const Computation &getQuantize(int fp8Scale) = 0;

  /// Appends the calls that run `computation` over `nest`.
  virtual void appendCalls(const Computation &computation, const Nest &nest,
                           Calls &calls) = 0;
  virtual void appendCalls(const Gemm &gemm, Calls &calls) = 0;
  /// Whether there is a kernel for `gemm`. There always is if it has no bias,
  /// and the usual orders.
  virtual bool hasKernel(const Gemm &gemm) const = 0;
};

} // namespace tile::planner

#endif // TILE_PLANNER_KERNELLIBRARY_H
