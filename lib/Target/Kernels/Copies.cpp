//===- Copies.cpp - The copy and fill kernels -----------------------------===//

#include "Description.h"

#include <numeric>

using namespace tile;
using namespace tile::kernels;

namespace {

template <int WordBytes>
struct CopyOf {
  int64_t words;

  Operands operands() const {
    return {output("destination", words * WordBytes, WordBytes),
            input("source", words * WordBytes, WordBytes)};
  }
  int64_t run(const Call &call) const {
    std::memcpy(call[0], call[1], words * WordBytes);
    return 0;
  }
};

struct Copy64 : CopyOf<8> {
  static constexpr KernelKind kKind = KernelKind::Copy64;
  static constexpr StringRef kName = "copy_u64";
  static constexpr ArgumentSpec kArguments[] = {size("words", 1, 6)};
  static constexpr PriceStatus kPrice = PriceStatus::Count;

  int64_t cycles() const { return 246 + 12 * up(words, 6); }
};

struct Copy32 : CopyOf<4> {
  static constexpr KernelKind kKind = KernelKind::Copy32;
  static constexpr StringRef kName = "copy_u32";
  static constexpr ArgumentSpec kArguments[] = {size("words")};
  static constexpr PriceStatus kPrice = PriceStatus::SupervisorCount;

  int64_t cycles() const { return 104 + 23 * words; }
};

struct Copy16 : CopyOf<2> {
  static constexpr KernelKind kKind = KernelKind::Copy16;
  static constexpr StringRef kName = "copy_u16";
  static constexpr ArgumentSpec kArguments[] = {size("words")};
  static constexpr PriceStatus kPrice = PriceStatus::Count;

  int64_t cycles() const { return 112 + 129 * words; }
};

struct CopyStrided {
  int64_t rows, rowBytes, sourceStride, destinationStride, wordBytes;

  static constexpr KernelKind kKind = KernelKind::CopyStrided;
  static constexpr StringRef kName = "copy_strided";
  static constexpr ArgumentSpec kArguments[] = {
      size("rows"), size("row_bytes"), size("source_stride", 1, 0),
      size("destination_stride", 1, 0), size("word_bytes", 4, 4, 8)};
  static constexpr PriceStatus kPrice = PriceStatus::Count;

  std::string check() const {
    if ((rowBytes | sourceStride | destinationStride) % wordBytes != 0)
      return "rows and strides must be whole words";
    if (rows > 1 && destinationStride < rowBytes)
      return "the destination's rows overlap";
    return {};
  }
  Operands operands() const {
    auto span = [&](int64_t stride) { return (rows - 1) * stride + rowBytes; };
    return {output("destination", span(destinationStride), wordBytes),
            input("source", span(sourceStride), wordBytes)};
  }
  int64_t cycles() const {
    return 294 + 6 * up(rows, 6) * (2 * rowBytes / wordBytes + 6);
  }
  int64_t run(const Call &call) const {
    for (int64_t row = 0; row < rows; ++row)
      std::memcpy(call[0] + row * destinationStride,
                  call[1] + row * sourceStride, rowBytes);
    return 0;
  }
};

struct FillZero {
  int64_t bytes;

  static constexpr KernelKind kKind = KernelKind::FillZero;
  static constexpr StringRef kName = "fill_zero";
  static constexpr ArgumentSpec kArguments[] = {size("bytes", 8)};
  static constexpr PriceStatus kPrice = PriceStatus::Count;

  Operands operands() const { return {output("destination", bytes)}; }
  int64_t cycles() const {
    // The one timing is 5.7% above the formula.
    return up((246 + 6 * up(bytes / 8, 6)) * 1057, 1000);
  }
  int64_t run(const Call &call) const {
    std::memset(call[0], 0, bytes);
    return 0;
  }
};

} // namespace

ArrayRef<Description> kernels::describeCopies() {
  return kDescriptions<Copy64, Copy32, Copy16, CopyStrided, FillZero>;
}

Kernel Kernel::copy(int64_t bytes, int64_t alignment) {
  int64_t unit = std::gcd(std::gcd(bytes, alignment), int64_t{8});
  // Rearranging is a guess, so it is only for what no other kernel can copy.
  if (unit == 1)
    return rearrange(1, {{bytes, 1, 1}});
  if (unit == 2)
    return KernelStorage::wrap(Copy16{{bytes / 2}});

  Kernel best = KernelStorage::wrap(Copy32{{bytes / 4}});
  auto consider = [&](const Kernel &kernel) {
    if (kernel.isValid() && kernel.getCycles() < best.getCycles())
      best = kernel;
  };
  if (unit == 8)
    consider(KernelStorage::wrap(Copy64{{bytes / 8}}));
  // As equal rows, the workers can share a run of any words.
  for (int64_t rows : Shape{6, 5, 4, 3, 2, 1, bytes / unit})
    if (int64_t length = rows > 0 ? bytes / rows : 0; length * rows == bytes)
      consider(copyStrided(rows, length, length, length, unit));
  return best;
}

Kernel Kernel::copyStrided(int64_t rows, int64_t rowBytes, int64_t sourceStride,
                           int64_t destinationStride, int wordBytes) {
  return KernelStorage::wrap(
      CopyStrided{rows, rowBytes, sourceStride, destinationStride, wordBytes});
}

Kernel Kernel::fillZero(int64_t bytes) {
  return KernelStorage::wrap(FillZero{bytes});
}
