//===- Elementwise.cpp - The reduction, GELU and add kernels --------------===//

#include "../Vectorize.h"
#include "Matrix.h"

#include "tile/Target/Machine.h"

#include <bit>
#include <cmath>

using namespace tile;
using namespace tile::kernels;

/// x/2 * (1 + tanh(a * (x + b * x^3))), rounded to F16 after every step.
static float computeGelu(float x) {
  constexpr float kA = std::bit_cast<_Float16>(uint16_t{0x3A62});
  constexpr float kB = std::bit_cast<_Float16>(uint16_t{0x29B9});
  auto half = [](float value) { return float(_Float16(value)); };
  float clamped = std::clamp(x, -8.0F, 8.0F);
  float cube = half(half(clamped * clamped) * clamped);
  float argument = half(kA * half(clamped + half(kB * cube)));
  return half(half(x / 2) * half(1 + half(std::tanh(argument))));
}

/// Rounds `values` to F16 and replaces each by its GELU.
static void applyGelu(MutableArrayRef<float> values) {
  static const std::vector<float> table = vectorized([] {
    std::vector<float> results(1 << 16);
    for (size_t bits = 0; bits < results.size(); ++bits)
      results[bits] = computeGelu(std::bit_cast<_Float16>(uint16_t(bits)));
    return results;
  });
  vectorized([values, results = table.data()] {
    for (float &value : values)
      value = results[std::bit_cast<uint16_t>(_Float16(value))];
  });
}

/// y = x + bias, then its GELU; either step may be left out.
static int64_t mapRows(const Call &call, const Matrix &y, bool bias,
                       bool gelu) {
  Matrix x{ScalarType::F16, y.rows, y.columns};
  Floats addend = loadF16(call[2], bias ? y.columns : 0);
  int64_t saturated = 0;
  for (int64_t row = 0; row < y.rows; ++row) {
    Floats values = x.readRow(call[1], row);
    addTo(values, addend);
    if (gelu)
      applyGelu(values);
    saturated += y.writeRow(call[0], row, values);
  }
  return saturated;
}

namespace {

struct Reduce {
  int64_t partials, elements;

  static constexpr KernelKind kKind = KernelKind::Reduce;
  static constexpr StringRef kName = "reduce_f16";
  static constexpr ArgumentSpec kArguments[] = {size("partials", 1, 2),
                                                size("elements", 8)};
  static constexpr PriceStatus kPrice = PriceStatus::Fit;

  Operands operands() const {
    return {output("sum", 2 * elements), input("seed", 2 * elements),
            input("partials", 2 * elements * (partials - 1))};
  }
  int64_t cycles() const {
    return 282 + 6 * up(elements, 48) * (2 * partials + 9);
  }
  int64_t run(const Call &call) const {
    Floats sums = loadF16(call[1], elements);
    for (int64_t partial = 0; partial < partials - 1; ++partial) {
      addTo(sums, loadF16(call[2] + 2 * elements * partial, elements));
      roundFloats(ScalarType::F16, sums);
    }
    return encodeFloats(ScalarType::F16, sums, call[0]);
  }
};

struct Gelu {
  int64_t elements;

  static constexpr KernelKind kKind = KernelKind::Gelu;
  static constexpr StringRef kName = "gelu_f16";
  static constexpr ArgumentSpec kArguments[] = {size("elements", 2)};
  static constexpr PriceStatus kPrice = PriceStatus::Fit;

  Operands operands() const {
    return {output("y", 2 * elements), inPlaceInput("x", 2 * elements)};
  }
  int64_t cycles() const {
    if (elements % 16 == 0)
      return 330 + 462 * up(elements, 96);
    int64_t slowest = 0;
    for (int worker = 0; worker < kNumWorkers; ++worker) {
      int64_t pairs = std::max<int64_t>(0, elements / 2 - 8 * worker);
      int64_t blocks = (pairs + 40) / 48;
      int64_t tail = std::max<int64_t>(0, pairs - 48 * blocks);
      slowest = std::max(slowest, 480 * blocks + 120 * tail + 12 * (tail > 0));
    }
    return 330 + slowest;
  }
  int64_t run(const Call &call) const {
    return mapRows(call, {ScalarType::F16, 1, elements}, /*bias=*/false,
                   /*gelu=*/true);
  }
};

struct BiasGelu {
  int64_t rows, width;

  static constexpr KernelKind kKind = KernelKind::BiasGelu;
  static constexpr StringRef kName = "bias_gelu_f16";
  static constexpr ArgumentSpec kArguments[] = {size("rows"), size("width", 4)};
  static constexpr PriceStatus kPrice = PriceStatus::Fit;

  Operands operands() const {
    return {output("y", 2 * rows * width), inPlaceInput("x", 2 * rows * width),
            input("bias", 2 * width)};
  }
  int64_t cycles() const { return 222 + rows * (228 + 90 * up(width, 24)); }
  int64_t run(const Call &call) const {
    return mapRows(call, {ScalarType::F16, rows, width}, /*bias=*/true,
                   /*gelu=*/true);
  }
};

template <bool Bias>
struct GeluF8 {
  int64_t rows, width, left, fp8Scale;

  static constexpr KernelKind kKind =
      Bias ? KernelKind::BiasGeluF8 : KernelKind::GeluF8;
  static constexpr StringRef kName = Bias ? "bias_gelu_f8" : "gelu_f8";
  static constexpr ArgumentSpec kArguments[] = {
      size("rows"), size("width", 4), flag("left"), kFp8ScaleArgument};
  static constexpr PriceStatus kPrice = PriceStatus::Fit;

  Matrix getResult() const {
    return {ScalarType::F8, rows, width, left != 0, fp8Scale};
  }
  Operands operands() const {
    Operands all = {getResult().asOutput("y"), input("x", 2 * rows * width)};
    if (Bias)
      all.push_back(input("bias", 2 * width));
    return all;
  }
  int64_t cycles() const {
    if (Bias)
      return 330 + rows * (198 + 1104 * up(width, 192) + 12 * left);
    return 138 + rows * (372 + 1002 * up(width, 192));
  }
  int64_t run(const Call &call) const {
    return mapRows(call, getResult(), Bias, /*gelu=*/true);
  }
};

struct Add {
  int64_t rows, width;

  static constexpr KernelKind kKind = KernelKind::Add;
  static constexpr StringRef kName = "add_f16";
  static constexpr ArgumentSpec kArguments[] = {size("rows"), size("width")};

  PriceStatus priceStatus() const {
    return width % 4 == 0 ? PriceStatus::Fit : PriceStatus::Count;
  }
  Operands operands() const {
    return {output("y", 2 * rows * width), inPlaceInput("x", 2 * rows * width),
            rows == 1 ? inPlaceInput("addend", 2 * width)
                      : input("addend", 2 * width)};
  }
  int64_t cycles() const {
    if (width % 4 == 0)
      return 270 + rows * (234 + 18 * up(width, 24));
    return 450 + 54 * up(rows * width, 12);
  }
  int64_t run(const Call &call) const {
    return mapRows(call, {ScalarType::F16, rows, width}, /*bias=*/true,
                   /*gelu=*/false);
  }
};

} // namespace

ArrayRef<Description> kernels::describeElementwise() {
  return kDescriptions<Reduce, Gelu, BiasGelu, GeluF8<false>, GeluF8<true>,
                       Add>;
}

Kernel Kernel::reduce(int64_t partials, int64_t elements) {
  return KernelStorage::wrap(Reduce{partials, elements});
}

Kernel Kernel::gelu(int64_t elements) {
  return KernelStorage::wrap(Gelu{elements});
}

Kernel Kernel::gelu(int64_t rows, int64_t width, Fp8Output output) {
  return KernelStorage::wrap(
      GeluF8<false>{rows, width, output.left, output.scale});
}

Kernel Kernel::biasGelu(int64_t rows, int64_t width) {
  return KernelStorage::wrap(BiasGelu{rows, width});
}

Kernel Kernel::biasGelu(int64_t rows, int64_t width, Fp8Output output) {
  return KernelStorage::wrap(
      GeluF8<true>{rows, width, output.left, output.scale});
}

Kernel Kernel::add(int64_t rows, int64_t width) {
  return KernelStorage::wrap(Add{rows, width});
}
