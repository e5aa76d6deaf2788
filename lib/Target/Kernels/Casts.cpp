//===- Casts.cpp - The kernels that change a float's type -----------------===//

#include "Matrix.h"

using namespace tile;
using namespace tile::kernels;

static Operands getFlatOperands(ScalarType from, ScalarType to,
                                int64_t elements) {
  return {output("y", elements * getByteSize(to)),
          input("x", elements * getByteSize(from))};
}

static int64_t castFlat(const Call &call, ScalarType from, ScalarType to,
                        int64_t elements, int fp8Scale) {
  return encodeFloats(to, load(from, call[1], elements, fp8Scale), call[0],
                      fp8Scale);
}

namespace {

struct CastF16ToF8 {
  int64_t elements, apart, fp8Scale;

  static constexpr KernelKind kKind = KernelKind::CastF16ToF8;
  static constexpr StringRef kName = "cast_f16_f8";
  static constexpr ArgumentSpec kArguments[] = {size("elements"), flag("apart"),
                                                kFp8ScaleArgument};
  static constexpr PriceStatus kPrice = PriceStatus::Fit;

  Operands operands() const {
    Operands all = getFlatOperands(ScalarType::F16, ScalarType::F8, elements);
    if (apart) {
      // An interleaved element is a whole group of 32 KiB.
      all[0].interleaved = true;
      all[1].differentElementsFrom = 0;
    }
    return all;
  }
  int64_t cycles() const {
    return apart ? 714 + 12 * up(elements, 48) : 330 + 24 * up(elements, 48);
  }
  int64_t run(const Call &call) const {
    return castFlat(call, ScalarType::F16, ScalarType::F8, elements, fp8Scale);
  }
};

/// FP8 left order, zero-padded to 32 columns <- F16 left order or row-major.
/// A K x C matrix in weight order is cast as 16 rows of K * C / 16 columns.
struct CastPanelsToF8 {
  int64_t rows, columns, fromRowMajor, fp8Scale;

  static constexpr KernelKind kKind = KernelKind::CastPanelsToF8;
  static constexpr StringRef kName = "cast_panels_f8";
  static constexpr ArgumentSpec kArguments[] = {
      size("rows"), size("columns", 4), flag("from_row_major"),
      kFp8ScaleArgument};
  static constexpr PriceStatus kPrice = PriceStatus::Count;

  Matrix getSource() const {
    return {ScalarType::F16, rows, columns, !fromRowMajor};
  }
  Matrix getResult() const {
    return {ScalarType::F8, rows, roundUp(columns, 32), true, fp8Scale};
  }
  Operands operands() const {
    return {getResult().asOutput("y"), input("x", getSource().getBytes())};
  }
  int64_t cycles() const {
    int64_t panels = up(columns, 32);
    int64_t formula = rows <= 32 && panels >= 6
                          ? 330 + up(panels, 6) * (120 + 72 * rows)
                          : 330 + panels * (120 + 72 * up(rows, 6));
    // The formula was up to 17% below the card.
    return up(formula * 100, 83);
  }
  int64_t run(const Call &call) const {
    Matrix result = getResult();
    int64_t saturated = 0;
    for (int64_t row = 0; row < rows; ++row) {
      Floats values = getSource().readRow(call[1], row);
      values.resize(result.columns);
      saturated += result.writeRow(call[0], row, values);
    }
    return saturated;
  }
};

struct CastF32ToF16 {
  int64_t elements;

  static constexpr KernelKind kKind = KernelKind::CastF32ToF16;
  static constexpr StringRef kName = "cast_f32_f16";
  static constexpr ArgumentSpec kArguments[] = {size("elements")};
  static constexpr PriceStatus kPrice = PriceStatus::Count;

  Operands operands() const {
    return getFlatOperands(ScalarType::F32, ScalarType::F16, elements);
  }
  int64_t cycles() const { return 330 + 48 * up(elements, 12); }
  int64_t run(const Call &call) const {
    return castFlat(call, ScalarType::F32, ScalarType::F16, elements, 0);
  }
};

/// The casts that have no kernel of their own.
struct Cast {
  int64_t from, to, elements, fp8Scale;

  static constexpr KernelKind kKind = KernelKind::Cast;
  static constexpr StringRef kName = "cast";
  static constexpr ArgumentSpec kArguments[] = {
      {"from", ArgumentSpec::Kind::Type},
      {"to", ArgumentSpec::Kind::Type},
      size("elements"),
      kFp8ScaleArgument};
  static constexpr PriceStatus kPrice = PriceStatus::Guess;

  std::string check() const {
    using enum ScalarType;
    static constexpr std::pair<ScalarType, ScalarType> kCasts[] = {
        {F8, F16}, {F8, F32}, {F16, F32}, {F32, F8}};
    if (!llvm::is_contained(kCasts,
                            std::pair(ScalarType(from), ScalarType(to))))
      return "it casts from FP8, from F16 to F32, and from F32 to FP8";
    return {};
  }
  Operands operands() const {
    return getFlatOperands(ScalarType(from), ScalarType(to), elements);
  }
  int64_t cycles() const {
    int bytes = getByteSize(ScalarType(from)) + getByteSize(ScalarType(to));
    return 11 + up(elements * bytes, 8);
  }
  int64_t run(const Call &call) const {
    return castFlat(call, ScalarType(from), ScalarType(to), elements, fp8Scale);
  }
};

} // namespace

ArrayRef<Description> kernels::describeCasts() {
  return kDescriptions<CastF16ToF8, CastPanelsToF8, CastF32ToF16, Cast>;
}

Kernel Kernel::cast(ScalarType from, ScalarType to, int64_t elements,
                    int fp8Scale) {
  if (from == ScalarType::F16 && to == ScalarType::F8)
    return KernelStorage::wrap(CastF16ToF8{elements, false, fp8Scale});
  if (from == ScalarType::F32 && to == ScalarType::F16)
    return KernelStorage::wrap(CastF32ToF16{elements});
  return KernelStorage::wrap(
      Cast{int64_t(from), int64_t(to), elements, fp8Scale});
}

Kernel Kernel::castApart(int64_t elements, int fp8Scale) {
  return KernelStorage::wrap(CastF16ToF8{elements, true, fp8Scale});
}
