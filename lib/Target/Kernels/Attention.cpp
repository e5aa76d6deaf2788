//===- Attention.cpp - The softmax and merge kernels ----------------------===//

#include "../Vectorize.h"
#include "Matrix.h"

#include <cmath>

using namespace tile;
using namespace tile::kernels;

/// exp(value - maximum), where a masked value weighs nothing even if all are.
static float weigh(float value, float maximum) {
  return value == -INFINITY ? 0 : std::exp(value - maximum);
}

static Matrix getStatistics(int64_t rows) { return {ScalarType::F32, rows, 2}; }

namespace {

/// What the F16 and FP8 forms of softmax have in common.
template <ScalarType Type>
struct SoftmaxOf {
  static constexpr bool kToF8 = Type == ScalarType::F8;
  static constexpr ArgumentSpec kPaddedKeys =
      size("padded_keys", getGrain(Type));
  static constexpr PriceStatus kPrice = PriceStatus::Fit;

  int64_t rows, keys, paddedKeys;
  double scale;

  std::string check() const {
    if (keys > paddedKeys)
      return "there are more keys than padded keys";
    if (scale < 0x1p-24 || scale > kLargestF16)
      return "the scale must be a positive F16";
    return {};
  }

  Operands operands() const {
    return {output("weights", rows * paddedKeys * getByteSize(Type)),
            input("scores", 2 * rows * paddedKeys),
            output("statistics", getStatistics(rows).getBytes())};
  }

  int64_t getSplitRowCycles() const {
    int64_t steps = up(paddedKeys, 48);
    int64_t perRow = 130 + 41 * steps + (kToF8 ? 8 + 7 * steps : 0);
    return 408 + 6 * up(rows, 2) * perRow + 126 * up(rows, 6);
  }

  int64_t getWholeRowCycles() const {
    int64_t full = keys / 16, tailPairs = up(keys % 16, 2);
    int64_t empty = paddedKeys / 16 - full - 1;
    int64_t perRow =
        31 + 2 * (full > 0) + 41 * full + (kToF8 ? 8 + 7 * paddedKeys / 16 : 0);
    if (keys == paddedKeys)
      return 216 + 6 * up(rows, 6) * (perRow + 7);
    perRow += 44 + 8 * (full > 0) + 2 * (keys % 16 > 1) + 10 * tailPairs +
              (tailPairs < 8) + (empty > 0) + 10 * empty;
    return 234 + 6 * up(rows, 6) * perRow;
  }

  int64_t cycles() const {
    int64_t formula = getWholeRowCycles();
    if (keys >= 128)
      formula = std::min(formula, getSplitRowCycles());
    // Inside a model, the card took 1.27 times as long as the formula says.
    return up(formula * 127, 100);
  }

  int64_t compute(const Call &call, int64_t fp8Scale) const {
    Matrix scores{ScalarType::F16, rows, keys, /*left=*/true};
    Matrix weights{Type, rows, paddedKeys, /*left=*/true, fp8Scale};
    float factor = roundFloat(ScalarType::F16, scale);
    int64_t saturated = 0;
    for (int64_t row = 0; row < rows; ++row) {
      Floats values = scores.readRow(call[1], row);
      float maximum = -INFINITY;
      for (float &value : values)
        maximum = std::max(maximum, value *= factor);
      for (float &value : values)
        value = weigh(value, maximum);
      roundFloats(ScalarType::F16, values);
      getStatistics(rows).writeRow(call[2], row,
                                   {maximum, llvm::sum_of(values)});
      values.resize(paddedKeys);
      saturated += weights.writeRow(call[0], row, values);
    }
    return saturated;
  }
};

struct Softmax : SoftmaxOf<ScalarType::F16> {
  static constexpr KernelKind kKind = KernelKind::Softmax;
  static constexpr StringRef kName = "softmax_f16";
  static constexpr ArgumentSpec kArguments[] = {size("rows"), size("keys"),
                                                kPaddedKeys, real("scale")};

  int64_t run(const Call &call) const { return compute(call, 0); }
};

struct SoftmaxF8 : SoftmaxOf<ScalarType::F8> {
  int64_t fp8Scale;

  static constexpr KernelKind kKind = KernelKind::SoftmaxF8;
  static constexpr StringRef kName = "softmax_f8";
  static constexpr ArgumentSpec kArguments[] = {size("rows"), size("keys"),
                                                kPaddedKeys, real("scale"),
                                                kFp8ScaleArgument};

  int64_t run(const Call &call) const { return compute(call, fp8Scale); }
};

struct Merge {
  int64_t rows, values, first, last, toF16;

  static constexpr KernelKind kKind = KernelKind::Merge;
  static constexpr StringRef kName = "merge_attention";
  static constexpr ArgumentSpec kArguments[] = {size("rows"), size("values"),
                                                flag("first"), flag("last"),
                                                flag("to_f16")};
  static constexpr PriceStatus kPrice = PriceStatus::Fit;

  Matrix getProduct() const {
    return {ScalarType::F16, rows, values, /*left=*/true};
  }
  /// A row is the running product, then its maximum and sum.
  Matrix getState() const { return {ScalarType::F32, rows, values + 2}; }
  Matrix getResult() const {
    return {toF16 ? ScalarType::F16 : ScalarType::F32, rows, values};
  }

  std::string check() const {
    return toF16 && !last ? "only the last block can give F16" : "";
  }

  Operands operands() const {
    Operands all = {last ? getResult().asOutput("y")
                         : getState().asOutput("state"),
                    input("product", getProduct().getBytes()),
                    input("statistics", getStatistics(rows).getBytes())};
    all[0].read = !first && !last;
    if (last && !first)
      all.push_back(input("state", getState().getBytes()));
    return all;
  }

  int64_t cycles() const {
    int64_t setup = first ? 27 : 34, perPair = first ? 4 : 6;
    int64_t divide = !last ? 0 : first ? 3 : 5;
    return 222 + 6 * up(rows, 6) *
                     (setup + 3 * toF16 + (values >= 16) + 3 * (values / 16) +
                      up(values, 2) * (perPair + toF16) + divide);
  }

  /// Adds the state `earlier` to `state`, under the larger of their maxima.
  void combine(Floats &state, const Floats &earlier) const {
    float maximum = std::max(state[values], earlier[values]);
    float mine = weigh(state[values], maximum);
    float theirs = weigh(earlier[values], maximum);
    for (auto [value, old] : llvm::zip_equal(state, earlier))
      value = value * mine + old * theirs;
    state[values] = maximum;
  }

  int64_t run(const Call &call) const {
    for (int64_t row = 0; row < rows; ++row) {
      Floats state = getProduct().readRow(call[1], row);
      state.append(getStatistics(rows).readRow(call[2], row));
      if (!first)
        combine(state, getState().readRow(call[last ? 3 : 0], row));
      if (!last) {
        getState().writeRow(call[0], row, state);
        continue;
      }
      float sum = state.back();
      state.truncate(values);
      for (float &value : state)
        value /= sum;
      getResult().writeRow(call[0], row, state);
    }
    return 0;
  }
};

} // namespace

ArrayRef<Description> kernels::describeAttention() {
  return kDescriptions<Softmax, SoftmaxF8, Merge>;
}

Kernel Kernel::softmax(int64_t rows, int64_t keys, int64_t paddedKeys,
                       double scale) {
  return KernelStorage::wrap(Softmax{{rows, keys, paddedKeys, scale}});
}

Kernel Kernel::softmaxToF8(int64_t rows, int64_t keys, int64_t paddedKeys,
                           double scale, int fp8Scale) {
  return KernelStorage::wrap(
      SoftmaxF8{{rows, keys, paddedKeys, scale}, fp8Scale});
}

Kernel Kernel::merge(int64_t rows, int64_t values, bool first, bool last,
                     ScalarType output) {
  return KernelStorage::wrap(
      Merge{rows, values, first, last, last && output == ScalarType::F16});
}
