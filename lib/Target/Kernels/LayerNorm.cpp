//===- LayerNorm.cpp - The layer normalization kernels --------------------===//

#include "../Vectorize.h"
#include "Matrix.h"

#include <cmath>

using namespace tile;
using namespace tile::kernels;

namespace {
struct RowMoments {
  float mean, variance;
};
} // namespace

static RowMoments computeMoments(ArrayRef<float> values) {
  float mean = llvm::sum_of(values) / values.size(), squares = 0;
  for (float value : values)
    squares += (value - mean) * (value - mean);
  return {mean, squares / values.size()};
}

/// Normalizes in F32, then scales and shifts in F16.
static void normalize(MutableArrayRef<float> values, RowMoments moments,
                      float epsilon, ArrayRef<float> scale,
                      ArrayRef<float> shift) {
  float factor = 1 / std::sqrt(moments.variance + epsilon);
  for (float &value : values)
    value = (value - moments.mean) * factor;
  roundFloats(ScalarType::F16, values);
  for (auto [value, gain] : llvm::zip_equal(values, scale))
    value *= gain;
  roundFloats(ScalarType::F16, values);
  addTo(values, shift);
  roundFloats(ScalarType::F16, values);
}

namespace {

/// The row-major F16 input of all these kernels.
struct Rows {
  /// Only plain layernorm has a loop for other widths.
  static constexpr int64_t kLeastFastWidth = 96;
  static constexpr ArgumentSpec kFastWidth = size("width", 8, kLeastFastWidth);

  int64_t rows, width;

  int64_t getBytes() const { return 2 * rows * width; }
  Matrix asMatrix() const { return {ScalarType::F16, rows, width}; }
  int64_t getMomentsCycles() const {
    return 24 + 12 * up(width, 48) + 30 * up(width, 24);
  }
  KernelOperand parameter(StringRef name) const {
    return input(name, 2 * width);
  }

  /// A row of `x`, plus that of `addend` if there is one.
  Floats read(const uint8_t *x, const uint8_t *addend, int64_t row) const {
    Floats values = asMatrix().readRow(x, row);
    if (addend) {
      addTo(values, asMatrix().readRow(addend, row));
      roundFloats(ScalarType::F16, values);
    }
    return values;
  }

  /// Runs a call of the form y <- x, [addend,] scale, shift. Rows have their
  /// own moments unless `getMoments` is given.
  int64_t
  normalizeAll(const Call &call, const Matrix &y, float epsilon, bool add,
               function_ref<RowMoments(int64_t)> getMoments = nullptr) const {
    Floats scale = loadF16(call[2 + add], width);
    Floats shift = loadF16(call[3 + add], width);
    int64_t saturated = 0;
    for (int64_t row = 0; row < rows; ++row) {
      Floats values = read(call[1], add ? call[2] : nullptr, row);
      normalize(values, getMoments ? getMoments(row) : computeMoments(values),
                epsilon, scale, shift);
      saturated += y.writeRow(call[0], row, values);
    }
    return saturated;
  }
};

struct LayerNorm : Rows {
  double epsilon;

  static constexpr KernelKind kKind = KernelKind::LayerNorm;
  static constexpr StringRef kName = "layernorm_f16";
  static constexpr ArgumentSpec kArguments[] = {size("rows"), size("width", 4),
                                                real("epsilon")};

  bool isFast() const { return width >= kLeastFastWidth && width % 8 == 0; }
  PriceStatus priceStatus() const {
    return isFast() ? PriceStatus::Fit : PriceStatus::Count;
  }
  Operands operands() const {
    return {output("y", getBytes()), inPlaceInput("x", getBytes()),
            parameter("scale"), parameter("shift")};
  }
  int64_t cycles() const {
    int64_t moments =
        isFast() ? 1395 + getMomentsCycles() : 1266 + 48 * up(width, 12);
    return 132 + rows * (moments + 72 * up(width, 24));
  }
  int64_t run(const Call &call) const {
    return normalizeAll(call, asMatrix(), epsilon, /*add=*/false);
  }
};

struct LayerNormF8 : Rows {
  double epsilon;
  int64_t left, fp8Scale;

  static constexpr KernelKind kKind = KernelKind::LayerNormF8;
  static constexpr StringRef kName = "layernorm_f8";
  static constexpr ArgumentSpec kArguments[] = {size("rows"), kFastWidth,
                                                real("epsilon"), flag("left"),
                                                kFp8ScaleArgument};
  static constexpr PriceStatus kPrice = PriceStatus::Count;

  Matrix getResult() const {
    return {ScalarType::F8, rows, width, left != 0, fp8Scale};
  }
  Operands operands() const {
    return {getResult().asOutput("y"), input("x", getBytes()),
            parameter("scale"), parameter("shift")};
  }
  int64_t cycles() const {
    int64_t store = left && rows > 1 ? 162 : 6;
    return 132 + rows * (1599 + getMomentsCycles() + 60 * up(width, 12) +
                         store * up(width, 24));
  }
  int64_t run(const Call &call) const {
    return normalizeAll(call, getResult(), epsilon, /*add=*/false);
  }
};

/// y <- x, addend[rows][width], scale, shift
struct AddLayerNorm : Rows {
  double epsilon;

  static constexpr KernelKind kKind = KernelKind::AddLayerNorm;
  static constexpr StringRef kName = "add_layernorm_f16";
  static constexpr ArgumentSpec kArguments[] = {size("rows"), kFastWidth,
                                                real("epsilon")};
  static constexpr PriceStatus kPrice = PriceStatus::Fit;

  Operands operands() const {
    return {output("y", getBytes()), inPlaceInput("x", getBytes()),
            inPlaceInput("addend", getBytes()), parameter("scale"),
            parameter("shift")};
  }
  int64_t cycles() const {
    return 132 + rows * (1476 + 30 * up(width, 48) + 126 * up(width, 24));
  }
  int64_t run(const Call &call) const {
    return normalizeAll(call, asMatrix(), epsilon, /*add=*/true);
  }
};

struct Moments : Rows {
  static constexpr KernelKind kKind = KernelKind::Moments;
  static constexpr StringRef kName = "moments_f16";
  static constexpr ArgumentSpec kArguments[] = {size("rows"), kFastWidth};
  static constexpr PriceStatus kPrice = PriceStatus::Fit;

  Operands operands() const {
    return {output("moments", rows * sizeof(RowMoments)),
            input("x", getBytes())};
  }
  int64_t cycles() const { return 126 + rows * (1080 + getMomentsCycles()); }
  int64_t run(const Call &call) const {
    for (int64_t row = 0; row < rows; ++row) {
      RowMoments moments = computeMoments(asMatrix().readRow(call[1], row));
      std::memcpy(call[0] + row * sizeof(moments), &moments, sizeof(moments));
    }
    return 0;
  }
};

/// sum <- x, addend[rows][width], the sum's moments (written)
struct AddMoments : Rows {
  static constexpr KernelKind kKind = KernelKind::AddMoments;
  static constexpr StringRef kName = "add_moments_f16";
  static constexpr ArgumentSpec kArguments[] = {size("rows"), kFastWidth};
  static constexpr PriceStatus kPrice = PriceStatus::Count;

  Operands operands() const {
    return {output("sum", getBytes()), inPlaceInput("x", getBytes()),
            inPlaceInput("addend", getBytes()),
            output("moments", rows * sizeof(RowMoments))};
  }
  int64_t cycles() const {
    return Moments{*this}.cycles() + rows * (108 + 24 * up(width, 48));
  }
  int64_t run(const Call &call) const {
    for (int64_t row = 0; row < rows; ++row)
      asMatrix().writeRow(call[0], row, read(call[1], call[2], row));
    return Moments{*this}.run({{call[3], call[0]}});
  }
};

struct ApplyLayerNorm : Rows {
  int64_t parts;
  double epsilon;

  static constexpr KernelKind kKind = KernelKind::ApplyLayerNorm;
  static constexpr StringRef kName = "apply_layernorm_f16";
  static constexpr ArgumentSpec kArguments[] = {size("rows"), kFastWidth,
                                                size("parts"), real("epsilon")};
  static constexpr PriceStatus kPrice = PriceStatus::Fit;

  Operands operands() const {
    return {output("y", getBytes()), inPlaceInput("x", getBytes()),
            parameter("scale"), parameter("shift"),
            input("moments", parts * rows * sizeof(RowMoments))};
  }
  int64_t cycles() const {
    return 774 + rows * (402 + 54 * parts + 72 * up(width, 24));
  }
  int64_t run(const Call &call) const {
    Floats all = load(ScalarType::F32, call[4], parts * rows * 2);
    auto merge = [&](int64_t row) {
      Floats means;
      float variances = 0;
      for (int64_t part = 0; part < parts; ++part) {
        means.push_back(all[2 * (part * rows + row)]);
        variances += all[2 * (part * rows + row) + 1];
      }
      RowMoments moments = computeMoments(means);
      moments.variance += variances / parts;
      return moments;
    };
    return normalizeAll(call, asMatrix(), epsilon, /*add=*/false, merge);
  }
};

} // namespace

ArrayRef<Description> kernels::describeLayerNorms() {
  return kDescriptions<LayerNorm, LayerNormF8, AddLayerNorm, Moments,
                       AddMoments, ApplyLayerNorm>;
}

Kernel Kernel::layerNorm(int64_t rows, int64_t width, double epsilon) {
  return KernelStorage::wrap(LayerNorm{{rows, width}, epsilon});
}

Kernel Kernel::layerNorm(int64_t rows, int64_t width, double epsilon,
                         Fp8Output output) {
  return KernelStorage::wrap(
      LayerNormF8{{rows, width}, epsilon, output.left, output.scale});
}

Kernel Kernel::moments(int64_t rows, int64_t width) {
  return KernelStorage::wrap(Moments{{rows, width}});
}

Kernel Kernel::applyLayerNorm(int64_t rows, int64_t width, int64_t parts,
                              double epsilon) {
  return KernelStorage::wrap(ApplyLayerNorm{{rows, width}, parts, epsilon});
}
