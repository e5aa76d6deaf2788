//===- Kernel.h - The kernels that tiles call -------------------*- C++ -*-===//
//
// Each kernel's operand constraints, price and arithmetic. docs/kernels.md
// lists them. Sizes count elements, padding included, unless a name says
// otherwise. An FP8 value stands for itself times 2^fp8Scale.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_KERNEL_H
#define TILE_TARGET_KERNEL_H

#include "tile/Target/ScalarType.h"
#include "tile/Target/Shape.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/Support/Error.h"

#include <array>
#include <compare>
#include <memory>
#include <string>
#include <variant>

namespace tile {

struct GenericKernel;
struct KernelNest;

/// A call passes the output in m2, then inputs and scalars in m3 to m9.
constexpr int kMaxKernelRegisters = 8;

enum class KernelKind : uint8_t {
  GemmF16,
  GemmF8,
  GemmF32,
  Reduce,
  Gelu,
  BiasGelu,
  GeluF8,
  BiasGeluF8,
  Add,
  LayerNorm,
  LayerNormF8,
  AddLayerNorm,
  Moments,
  AddMoments,
  ApplyLayerNorm,
  Softmax,
  SoftmaxF8,
  Merge,
  CastF16ToF8,
  CastPanelsToF8,
  CastF32ToF16,
  Cast,
  Copy64,
  Copy32,
  Copy16,
  CopyStrided,
  FillZero,
  PackWeight,
  PackLeft,
  PackTransposedWeight,
  UnpackTransposedLeft,
  Rearrange,
  Generic
};

/// Something compiled into a kernel: a size or mode, a real number, or text.
struct KernelArgument {
  using Value = std::variant<int64_t, double, std::string>;

  std::string name;
  Value value;
};

/// What a kernel does with the buffer whose address is in one register.
struct KernelOperand {
  StringRef name;
  /// The span that is read or written, from the address on.
  int64_t bytes = 0;
  int alignment = 1;
  bool read = false;
  bool written = false;
  /// Must lie in the interleaved region.
  bool interleaved = false;
  /// May start at the output's address. No other overlap with a written operand
  /// is allowed.
  bool inPlace = false;
  /// An operand with which this one may share no memory element, or -1.
  int differentElementsFrom = -1;
  /// Bytes past the span that are fetched and ignored. They must be in SRAM,
  /// and count towards `differentElementsFrom`.
  int overRead = 0;
};

struct GemmOptions {
  /// Adds to the result instead of overwriting it.
  bool accumulate = false;
  /// Slower, but the weights may lie anywhere. F32 always works this way.
  bool standardWeights = false;
  /// F16 only: if not 0, the result is written in weight order, in runs of this
  /// many rows.
  int64_t packedBlock = 0;
  /// FP8 only: the scale of both operands.
  int fp8Scale = 0;
};

/// How a kernel that reads row-major F16 writes FP8.
struct Fp8Output {
  int scale = 0;
  /// Left order instead of row-major. Padding columns are not written.
  bool left = false;
};

/// One loop of `Kernel::rearrange`. Strides count elements.
struct CopyLoop {
  int64_t count;
  int64_t sourceStride;
  int64_t destinationStride;

  std::strong_ordering operator<=>(const CopyLoop &) const = default;
};

/// One entry point, with all its sizes and modes compiled in.
///
/// The factories check nothing, so that a planner can ask `isValid()`. Prices,
/// operands and arithmetic are defined for valid kernels only. Each factory's
/// comment gives the operands in register order, as `output <- inputs`; they
/// are F16 unless it says otherwise.
class Kernel {
public:
  /// result <- left, weights. `type` is F16, F8 or F32. The result is in left
  /// order, and is F16 unless `type` is F32.
  static Kernel gemm(ScalarType type, int64_t rows, int64_t inner,
                     int64_t columns, GemmOptions options = {});
  /// sum <- seed, the other `partials` - 1 back to back.
  static Kernel reduce(int64_t partials, int64_t elements);

  /// y <- x
  static Kernel gelu(int64_t elements);
  static Kernel gelu(int64_t rows, int64_t width, Fp8Output output);
  /// y <- x, bias[width]
  static Kernel biasGelu(int64_t rows, int64_t width);
  static Kernel biasGelu(int64_t rows, int64_t width, Fp8Output output);
  /// y <- x[rows][width], addend[width]. Equal shapes are one row.
  static Kernel add(int64_t rows, int64_t width);

  /// y <- x, scale[width], shift[width]
  static Kernel layerNorm(int64_t rows, int64_t width, double epsilon);
  static Kernel layerNorm(int64_t rows, int64_t width, double epsilon,
                          Fp8Output output);
  /// F32 [rows][2], mean then variance <- x
  static Kernel moments(int64_t rows, int64_t width);
  /// y <- x, scale, shift, the F32 moments [parts][rows][2] of a row's parts
  static Kernel applyLayerNorm(int64_t rows, int64_t width, int64_t parts,
                               double epsilon);

  /// weights <- scores, F32 statistics [rows][2] (written). Scores and weights
  /// are [rows][paddedKeys] in their types' left orders. The weights are
  /// exp(scale * (score - maximum)), not normalized, with zero padding. The
  /// statistics are scale * maximum, then the sum.
  static Kernel softmax(int64_t rows, int64_t keys, int64_t paddedKeys,
                        double scale);
  static Kernel softmaxToF8(int64_t rows, int64_t keys, int64_t paddedKeys,
                            double scale, int fp8Scale);
  /// Merges one block of keys. Its product is in left order, padded to 16
  /// columns; the state is F32 [rows][values + 2]; y is row-major [rows]
  /// [values] of type `output`, F16 or F32.
  ///   not last:         state (read unless first) <- product, statistics
  ///   first and last:   y <- product, statistics
  ///   last, not first:  y <- product, statistics, state
  static Kernel merge(int64_t rows, int64_t values, bool first, bool last,
                      ScalarType output);

  /// y <- x, between two of F8, F16 and F32, keeping the order.
  static Kernel cast(ScalarType from, ScalarType to, int64_t elements,
                     int fp8Scale = 0);
  /// The F16 to FP8 cast that is faster past 1,536 elements, but needs an
  /// interleaved result that shares no element with its source.
  static Kernel castApart(int64_t elements, int fp8Scale);

  /// destination <- source. The cheapest copy of `bytes` between addresses that
  /// are both multiples of `alignment`.
  static Kernel copy(int64_t bytes, int64_t alignment = 8);
  /// destination <- source. Sizes and strides are in bytes, and multiples of
  /// `wordBytes`, which is 4 or 8.
  static Kernel copyStrided(int64_t rows, int64_t rowBytes,
                            int64_t sourceStride, int64_t destinationStride,
                            int wordBytes);
  /// destination <-. `bytes` is a multiple of 8.
  static Kernel fillZero(int64_t bytes);

  /// packed <- row-major [rows][columns]. The result is zero-padded to the
  /// multiples that its order needs.
  static Kernel packWeight(int64_t rows, int64_t columns);
  /// destination <- source, over a nest of loops, outermost first. Strides may
  /// be zero or negative: each address is that of the lowest element touched.
  static Kernel rearrange(int elementBytes, ArrayRef<CopyLoop> loops);
  /// See GenericKernel.h.
  static Kernel generic(const GenericKernel &kernel);

  /// The valid kernel with this name and these arguments, in any order.
  static llvm::Expected<Kernel> get(StringRef name,
                                    ArrayRef<KernelArgument> arguments);
  /// Reads what `str()` writes, and verifies it.
  static llvm::Expected<Kernel> parse(StringRef text);

  KernelKind getKind() const { return kind; }
  /// The kind's name, such as "gemm_f16".
  StringRef getName() const;
  /// The arguments, without optional ones that are 0. Text holds no quote,
  /// backslash or line break.
  SmallVector<KernelArgument, 4> getArguments() const;
  /// One line, such as `gemm_f16<rows 4, inner 32, columns 32>`.
  std::string str() const;

  bool isValid() const;
  /// Says why a kernel is not valid.
  llvm::Error verify() const;

  /// The output, then the inputs.
  SmallVector<KernelOperand, 4> getOperands() const;
  /// The number of 32-bit scalars that follow the operands.
  int getNumScalars() const;

  /// The price of one call, launch included.
  int64_t getCycles() const;
  /// Whether the price is a guess.
  bool isUnmeasured() const;

  /// Checks a call's registers, from m2 on, against `getOperands()`. Registers
  /// past the operands are ignored.
  llvm::Error checkCall(ArrayRef<uint32_t> registers) const;
  /// Runs a checked call on a tile's memory, where `sram[0]` is the byte at
  /// kSramBegin. Returns the number of values that saturated in FP8.
  int64_t execute(uint8_t *sram, ArrayRef<uint32_t> registers) const;

  bool operator==(const Kernel &other) const { return (*this <=> other) == 0; }
  std::strong_ordering operator<=>(const Kernel &other) const;
  friend llvm::hash_code hash_value(const Kernel &kernel);

  /// An invalid kernel.
  Kernel() = default;

private:
  friend struct KernelStorage;

  KernelKind kind = KernelKind::GemmF16;
  /// The numeric arguments, in the order of the kind's description.
  std::array<int64_t, 6> values = {};
  /// The loops of a rearranging or generic kernel.
  std::shared_ptr<const KernelNest> nest;
};

llvm::hash_code hash_value(const Kernel &kernel);

} // namespace tile

template <>
struct std::hash<tile::Kernel> {
  size_t operator()(const tile::Kernel &kernel) const {
    return hash_value(kernel);
  }
};

#endif // TILE_TARGET_KERNEL_H
