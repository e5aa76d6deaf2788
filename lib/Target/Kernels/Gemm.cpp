//===- Gemm.cpp - The matrix product kernels ------------------------------===//

#include "../Vectorize.h"
#include "Matrix.h"

#include "tile/Target/Machine.h"

using namespace tile;
using namespace tile::kernels;

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// A row of a panel is two of these.
using Lanes [[gnu::vector_size(32), gnu::aligned(4)]] = float;
using HalfLanes [[gnu::vector_size(16)]] = _Float16;

/// With two vectors a row, this many rows fill the registers of AVX2.
constexpr int kRowsAtOnce = 6;

/// Adds `Rows` rows of a product to `sums`, which are [Rows][16]. `left` points
/// into a left-order matrix of `rows` rows, and `weights` are [inner][16].
template <int Grain, int Rows>
[[gnu::always_inline]] static inline void
multiplyRows(const float *left, int64_t rows, const float *weights,
             int64_t inner, float *sums) {
  constexpr bool kNarrow = Grain != getGrain(ScalarType::F32);
  Lanes running[Rows][2];
  std::memcpy(running, sums, sizeof(running));
  for (int64_t panel = 0; panel < inner; panel += Grain) {
    const float *factors = left + panel * rows;
#pragma unroll 2
    for (int k = 0; k < Grain; ++k) {
      const auto *weight = reinterpret_cast<const Lanes *>(
          weights + (panel + k) * kPanelColumns);
#pragma unroll
      for (int i = 0; i < 2 * Rows; ++i) {
        Lanes &sum = running[i / 2][i % 2];
        float factor = factors[i / 2 * Grain + k];
        if constexpr (kNarrow) {
          // These products are exact, so fusing changes no result.
#pragma STDC FP_CONTRACT ON
          sum = factor * weight[i % 2] + sum;
        } else {
          sum += factor * weight[i % 2];
        }
      }
    }
    if constexpr (kNarrow) {
#pragma unroll
      for (int i = 0; i < 2 * Rows; ++i) {
        Lanes &sum = running[i / 2][i % 2];
        sum = __builtin_convertvector(__builtin_convertvector(sum, HalfLanes),
                                      Lanes);
      }
    }
  }
  std::memcpy(sums, running, sizeof(running));
}

/// Adds the product with 16 columns of weights, in weight order, to `sums`.
template <int Grain>
static void multiplyPanels(const float *left, int64_t rows,
                           const float *weights, int64_t inner, float *sums) {
  Floats storage;
  storage.resize_for_overwrite(inner * kPanelColumns);
  vectorized([=, byRow = storage.data()] {
    for (int64_t panel = 0; panel < inner; panel += Grain)
      for (int k = 0; k < Grain; ++k)
        for (int column = 0; column < kPanelColumns; ++column)
          byRow[(panel + k) * kPanelColumns + column] =
              weights[panel * kPanelColumns + column * Grain + k];
    int64_t row = 0;
    for (; row + kRowsAtOnce <= rows; row += kRowsAtOnce)
      multiplyRows<Grain, kRowsAtOnce>(left + row * Grain, rows, byRow, inner,
                                       sums + row * kPanelColumns);
    for (; row < rows; ++row)
      multiplyRows<Grain, 1>(left + row * Grain, rows, byRow, inner,
                             sums + row * kPanelColumns);
  });
}

namespace {

/// What the three GEMM kernels have in common.
template <ScalarType Type>
struct Product {
  static constexpr int kGrain = getGrain(Type);
  static constexpr ScalarType kResult =
      Type == ScalarType::F32 ? Type : ScalarType::F16;
  /// Three sizes multiply in the price.
  static constexpr int64_t kLargest = int64_t{1} << 22;
  static constexpr ArgumentSpec kRows = size("rows", 1, 1, kLargest);
  static constexpr ArgumentSpec kInner = size("inner", kGrain, 1, kLargest);
  static constexpr ArgumentSpec kColumns =
      size("columns", kPanelColumns, 1, kLargest);

  int64_t rows, inner, columns, accumulate;

  int64_t countPanels() const {
    return inner / kGrain * (columns / kPanelColumns);
  }

  int64_t getCycles(bool standardWeights) const {
    return 294 + countPanels() * (4 * rows + (standardWeights ? 192 : 160));
  }

  Operands getOperands(bool standardWeights) const {
    Operands all = {output("result", rows * columns * getByteSize(kResult), 32),
                    input("left", rows * inner * getByteSize(Type), 32),
                    input("weights", inner * columns * getByteSize(Type), 32)};
    all[0].read = accumulate;
    all[0].interleaved = true;
    all[1].differentElementsFrom = 0;
    all[1].overRead = 8 * getByteSize(Type);
    all[2].interleaved = !standardWeights;
    return all;
  }

  /// Computes the result in the left order of grain 16. `reorder(sums, store)`
  /// converts to that order from the stored one, or back.
  template <typename Reorder>
  void multiply(const Call &call, int fp8Scale, Reorder reorder) const {
    Floats left = load(Type, call[1], rows * inner, fp8Scale);
    Floats sums = accumulate ? load(kResult, call[0], rows * columns)
                             : Floats(rows * columns);
    if (accumulate)
      reorder(sums, false);
    for (int64_t column = 0; column < columns; column += kPanelColumns) {
      Floats weights = load(Type, call[2] + column * inner * getByteSize(Type),
                            inner * kPanelColumns, fp8Scale);
      multiplyPanels<kGrain>(left.data(), rows, weights.data(), inner,
                             &sums[column * rows]);
    }
    reorder(sums, true);
    encodeFloats(kResult, sums, call[0]);
  }

  /// A `reorder` for a result whose element (r, c) is stored at `offset(r, c)`.
  template <typename Offset>
  auto storedAt(Offset offset) const {
    return [this, offset](Floats &sums, bool store) {
      Floats moved(sums.size());
      int64_t position = 0;
      for (int64_t panel = 0; panel < columns; panel += kPanelColumns)
        for (int64_t r = 0; r < rows; ++r)
          for (int64_t c = panel; c < panel + kPanelColumns; ++c, ++position)
            moved[store ? offset(r, c) : position] =
                sums[store ? position : offset(r, c)];
      sums = std::move(moved);
    };
  }
  static void keepOrder(Floats &, bool) {}
};

struct GemmF16 : Product<ScalarType::F16> {
  int64_t standardWeights, packedBlock;

  static constexpr KernelKind kKind = KernelKind::GemmF16;
  static constexpr StringRef kName = "gemm_f16";
  static constexpr ArgumentSpec kArguments[] = {
      kRows,
      kInner,
      kColumns,
      flag("accumulate"),
      flag("standard_weights"),
      option("packed_block", 0, kLargest, kGrain)};
  static constexpr PriceStatus kPrice = PriceStatus::Fit;

  std::string check() const {
    if (packedBlock != 0 && rows % packedBlock != 0)
      return "the rows must be whole packed blocks";
    return {};
  }

  Operands operands() const { return getOperands(standardWeights); }

  int64_t cycles() const {
    if (packedBlock == 0)
      return getCycles(standardWeights);
    int64_t slowest = 0, first = 0;
    for (int worker = 0; worker < kNumWorkers; ++worker) {
      int64_t share = rows / kNumWorkers + (worker < rows % kNumWorkers);
      slowest =
          std::max(slowest, 24 * share + 184 * up(first % 16 + share, 16));
      first += share;
    }
    return 342 + countPanels() * (slowest + (standardWeights ? 202 : 170));
  }

  int64_t run(const Call &call) const {
    if (packedBlock == 0) {
      multiply(call, 0, keepOrder);
      return 0;
    }
    multiply(call, 0, storedAt([this](int64_t r, int64_t c) {
               int64_t inside = r % packedBlock;
               return (r - inside) * columns + c / 16 * 16 * packedBlock +
                      inside / 16 * 256 + c % 16 * 16 + inside % 16;
             }));
    return 0;
  }
};

struct GemmF8 : Product<ScalarType::F8> {
  int64_t standardWeights, fp8Scale;

  static constexpr KernelKind kKind = KernelKind::GemmF8;
  static constexpr StringRef kName = "gemm_f8";
  // The card takes the sum of both operands' scales, in six bits.
  static constexpr ArgumentSpec kArguments[] = {kRows,
                                                kInner,
                                                kColumns,
                                                flag("accumulate"),
                                                flag("standard_weights"),
                                                option("fp8_scale", -16, 15)};
  static constexpr PriceStatus kPrice = PriceStatus::Fit;

  Operands operands() const { return getOperands(standardWeights); }
  int64_t cycles() const { return getCycles(standardWeights); }
  int64_t run(const Call &call) const {
    multiply(call, fp8Scale, keepOrder);
    return 0;
  }
};

struct GemmF32 : Product<ScalarType::F32> {
  static constexpr KernelKind kKind = KernelKind::GemmF32;
  static constexpr StringRef kName = "gemm_f32";
  static constexpr ArgumentSpec kArguments[] = {kRows, kInner, kColumns,
                                                flag("accumulate")};
  static constexpr PriceStatus kPrice = PriceStatus::Guess;

  Operands operands() const { return getOperands(/*standardWeights=*/true); }
  int64_t cycles() const {
    return 294 +
           up(inner, 16) * (rows * columns + up(2126 * up(columns, 16), 4));
  }
  int64_t run(const Call &call) const {
    multiply(call, 0, storedAt([this](int64_t r, int64_t c) {
               return (c / kGrain * rows + r) * kGrain + c % kGrain;
             }));
    return 0;
  }
};

} // namespace

ArrayRef<Description> kernels::describeGemms() {
  return kDescriptions<GemmF16, GemmF8, GemmF32>;
}

Kernel Kernel::gemm(ScalarType type, int64_t rows, int64_t inner,
                    int64_t columns, GemmOptions options) {
  auto [accumulate, standardWeights, packedBlock, fp8Scale] = options;
  if (type == ScalarType::F16)
    return KernelStorage::wrap(GemmF16{
        {rows, inner, columns, accumulate}, standardWeights, packedBlock});
  if (type == ScalarType::F8 && packedBlock == 0)
    return KernelStorage::wrap(
        GemmF8{{rows, inner, columns, accumulate}, standardWeights, fp8Scale});
  if (type == ScalarType::F32 && packedBlock == 0)
    return KernelStorage::wrap(GemmF32{{rows, inner, columns, accumulate}});
  return {};
}
