//===- Description.h - How a kind of kernel is defined ----------*- C++ -*-===//
//
// A kind of kernel is one struct, whose fields are its numeric arguments:
//
//   static constexpr KernelKind kKind;   static constexpr StringRef kName;
//   static constexpr ArgumentSpec kArguments[];     one per field, in order
//   static constexpr PriceStatus kPrice;            or `priceStatus()`
//   std::string check() const;                      optional: a broken rule
//   Operands operands() const;
//   int64_t cycles() const;
//   int64_t run(const Call &) const;                returns FP8 saturations
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TARGET_KERNELS_DESCRIPTION_H
#define TILE_LIB_TARGET_KERNELS_DESCRIPTION_H

#include "tile/Target/GenericKernel.h"
#include "tile/Target/Kernel.h"

#include <cstring>

namespace tile {

/// The arguments of a kernel that are not single numbers.
struct KernelNest {
  SmallVector<CopyLoop, 4> copyLoops;
  GenericKernel generic;

  std::strong_ordering operator<=>(const KernelNest &) const = default;
};

/// Converts between a Kernel and the struct that describes its kind.
struct KernelStorage {
  using Values = decltype(Kernel::values);

  static const Values &getValues(const Kernel &kernel) { return kernel.values; }
  static Kernel create(KernelKind kind, const Values &values,
                       std::shared_ptr<const KernelNest> nest = nullptr) {
    Kernel kernel;
    kernel.kind = kind;
    kernel.values = values;
    kernel.nest = std::move(nest);
    return kernel;
  }

  template <typename Kind>
  static Kernel wrap(const Kind &fields) {
    static_assert(sizeof(Kind) == std::size(Kind::kArguments) * 8 &&
                  sizeof(Kind) <= sizeof(Values));
    Values values = {};
    std::memcpy(values.data(), &fields, sizeof(Kind));
    return create(Kind::kKind, values);
  }
  template <typename Kind>
  static Kind unwrap(const Kernel &kernel) {
    if constexpr (requires { &Kind::nest; }) {
      return {kernel.values[0], kernel.nest.get()};
    } else {
      Kind fields;
      std::memcpy(&fields, kernel.values.data(), sizeof(Kind));
      return fields;
    }
  }
};

namespace kernels {

/// Far more than fits a tile, and little enough that no price overflows.
constexpr int64_t kLargestSize = int64_t{1} << 28;

struct ArgumentSpec {
  enum class Kind { Integer, Real, Type, Text };

  llvm::StringLiteral name;
  Kind kind = Kind::Integer;
  /// An integer's range, and what it must be a multiple of.
  int64_t least = 0, most = 0, multiple = 1;
  /// May be left out when it is 0 or empty.
  bool optional = false;
  /// Text arguments come last, and live in the KernelNest.
  std::string (*print)(const KernelNest &) = nullptr;
  llvm::Error (*parse)(StringRef, KernelNest &) = nullptr;
};

constexpr ArgumentSpec size(llvm::StringLiteral name, int64_t multiple = 1,
                            int64_t least = 1, int64_t most = kLargestSize) {
  return {name, ArgumentSpec::Kind::Integer, least, most, multiple};
}
constexpr ArgumentSpec option(llvm::StringLiteral name, int64_t least,
                              int64_t most, int64_t multiple = 1) {
  return {name, ArgumentSpec::Kind::Integer, least, most, multiple, true};
}
constexpr ArgumentSpec flag(llvm::StringLiteral name) {
  return option(name, 0, 1);
}
/// Finite, and not negative.
constexpr ArgumentSpec real(llvm::StringLiteral name) {
  return {name, ArgumentSpec::Kind::Real};
}
constexpr ArgumentSpec kFp8ScaleArgument = option("fp8_scale", -32, 31);

/// Where a price comes from.
enum class PriceStatus {
  /// Checked against a card.
  Fit,
  /// An instruction count of a kernel that runs on the workers.
  Count,
  /// An instruction count of a kernel that launches no workers.
  SupervisorCount,
  Guess
};

using Operands = SmallVector<KernelOperand, 4>;

/// The registers of a call, with addresses turned into pointers.
struct Call {
  std::array<uint8_t *, kMaxKernelRegisters> buffers;
  ArrayRef<uint32_t> scalars;

  uint8_t *operator[](size_t operand) const { return buffers[operand]; }
};

struct Description {
  KernelKind kind;
  StringRef name;
  ArrayRef<ArgumentSpec> arguments;
  std::string (*check)(const Kernel &);
  Operands (*operands)(const Kernel &);
  int64_t (*cycles)(const Kernel &);
  PriceStatus (*priceStatus)(const Kernel &);
  int64_t (*run)(const Kernel &, const Call &);
};

template <typename Kind>
constexpr Description describe() {
  constexpr auto unwrap = KernelStorage::unwrap<Kind>;
  return {Kind::kKind,
          Kind::kName,
          Kind::kArguments,
          [](const Kernel &kernel) -> std::string {
            if constexpr (requires { &Kind::check; })
              return unwrap(kernel).check();
            return {};
          },
          [](const Kernel &kernel) { return unwrap(kernel).operands(); },
          [](const Kernel &kernel) { return unwrap(kernel).cycles(); },
          [](const Kernel &kernel) {
            if constexpr (requires { &Kind::priceStatus; })
              return unwrap(kernel).priceStatus();
            else
              return Kind::kPrice;
          },
          [](const Kernel &kernel, const Call &call) {
            return unwrap(kernel).run(call);
          }};
}

template <typename... Kinds>
constexpr Description kDescriptions[] = {describe<Kinds>()...};

ArrayRef<Description> describeGemms();
ArrayRef<Description> describeElementwise();
ArrayRef<Description> describeLayerNorms();
ArrayRef<Description> describeAttention();
ArrayRef<Description> describeCasts();
ArrayRef<Description> describeCopies();
ArrayRef<Description> describeReorderings();
ArrayRef<Description> describeGeneric();

const Description &getDescription(KernelKind kind);
const Description *findDescription(StringRef name);

/// `a / b`, rounded up.
constexpr int64_t up(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t roundUp(int64_t a, int64_t b) { return up(a, b) * b; }

constexpr size_t kMostLoops = 32;
constexpr bool isStride(int64_t stride) {
  return stride >= -kLargestSize && stride <= kLargestSize;
}

/// Whether loops, given as (stride, count), nest so that no element is visited
/// twice.
inline bool visitsOnce(SmallVector<std::pair<int64_t, int64_t>> loops) {
  for (auto &loop : loops)
    loop.first = std::abs(loop.first);
  llvm::sort(loops);
  int64_t span = 1;
  for (auto [stride, count] : loops) {
    if (count > 1 && stride < span)
      return false;
    span += (count - 1) * stride;
  }
  return true;
}

inline KernelOperand input(StringRef name, int64_t bytes, int alignment = 8) {
  return {.name = name, .bytes = bytes, .alignment = alignment, .read = true};
}
inline KernelOperand inPlaceInput(StringRef name, int64_t bytes) {
  KernelOperand operand = input(name, bytes);
  operand.inPlace = true;
  return operand;
}
inline KernelOperand output(StringRef name, int64_t bytes, int alignment = 8) {
  return {
      .name = name, .bytes = bytes, .alignment = alignment, .written = true};
}

} // namespace kernels
} // namespace tile

#endif // TILE_LIB_TARGET_KERNELS_DESCRIPTION_H
