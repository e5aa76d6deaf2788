//===- CallWriter.h - Writes the calls that replace an old one --*- C++ -*-===//

#ifndef TILE_LIB_UPGRADE_CALLWRITER_H
#define TILE_LIB_UPGRADE_CALLWRITER_H

#include "Body.h"
#include "NamedKernel.h"

#include "tile/CodeGen/KernelCompiler.h"

namespace tile::upgrade {

/// How a GEMM runs, fastest first. Each asks less of its operands' addresses.
enum class GemmMethod : uint8_t { InterleavedWeights, Amp, Loops };

/// All that the new calls depend on. It holds no address, so that many old
/// calls are one.
struct OldCall {
  const NamedKernel *kernel;
  /// Each operand's buffer, and its offset there, which is below 8. Buffers are
  /// numbered as the operands are, but one that is the output has its number.
  std::vector<std::pair<int, int>> operands;
  std::vector<uint32_t> scalars;
  int64_t scratchBytes;
  GemmMethod gemmMethod;

  auto operator<=>(const OldCall &) const = default;
};

/// The first error is kept for `finish`. After it arguments are harmless, and
/// no call is written.
class CallWriter {
public:
  /// No stride or count of a kernel was larger.
  static constexpr int64_t kLargest = int64_t{1} << 28;

  CallWriter(const OldCall &call, mlir::MLIRContext *context,
             KernelCompiler &compiler)
      : call(call), context(context), compiler(compiler) {}

  const OldCall &call;

  bool hasFailed() const { return !problem.empty(); }
  /// Returns whether all is well so far.
  bool require(bool condition, const llvm::Twine &problem);
  llvm::Expected<planner::Calls> finish();

  StringRef getText(StringRef argument) const {
    return (*call.kernel)[argument];
  }
  /// Reads an integer from `least` to `most`.
  int64_t parseInteger(StringRef text, int64_t least, int64_t most = kLargest);
  /// Reads the name of one of the card's types.
  ScalarType parseType(StringRef text);
  /// An argument that is positive, and no more than a tile has bytes.
  int64_t getSize(StringRef argument, int64_t multiple = 1);
  /// An argument that is left out if it is 0.
  int64_t getOption(StringRef argument, int64_t least = 0, int64_t most = 1);
  int getFp8Scale() { return getOption("fp8_scale", -32, 31); }
  float getReal(StringRef argument);
  planner::Place getOperand(size_t number);

  /// Runs a body at each point of `extents`, of which the last `numReduced` are
  /// reductions. Only the outermost of those may end within a block of an
  /// array.
  void run(ArrayRef<int64_t> extents, int numReduced,
           function_ref<void(Body &)> define);
  void map(ArrayRef<int64_t> extents, function_ref<void(Body &)> define) {
    run(extents, 0, define);
  }
  void copy(ArrayRef<int64_t> extents, const Array &to, const Array &from);
  void fillZero(planner::Place place, int64_t bytes);
  void multiply(const planner::Gemm &gemm);

private:
  struct Loop;
  using Box = SmallVector<Loop, 6>;
  /// `computation` takes the arrays of `body`.
  void runBoxes(const planner::Computation &computation, const Body &body,
                ArrayRef<int64_t> extents, int numReduced = 0);
  void runBox(const planner::Computation &computation, const Body &body,
              const Box &box, planner::Nest nest);

  mlir::MLIRContext *context;
  KernelCompiler &compiler;
  planner::Calls calls;
  std::string problem;
};

/// Whether loops of these strides and extents nest, so that they reach no
/// element twice.
bool visitsOnce(ArrayRef<int64_t> strides, ArrayRef<int64_t> extents);

} // namespace tile::upgrade

#endif // TILE_LIB_UPGRADE_CALLWRITER_H
