//===- PackedField.cpp - A field where the compiler put it ----------------===//

#include "PackedField.h"

#include "llvm/Support/Endian.h"

#include <cstring>

using namespace tile;
using namespace tile::universe;

char *PackedField::getCarrier(int64_t carrier) const {
  return state + layout.carriers->base + carrier * layout.carriers->stride +
         layout.offset;
}

char *PackedField::getScreenElement(int64_t element) const {
  return state + layout.screen.base +
         (element - carrierElements) * layout.screen.stride +
         layout.screenOffset;
}

/// Copies `count` rows; the usual lengths get a copy without a call.
static void gather(char *target, const char *source, int64_t count,
                   int64_t stride, size_t rowBytes) {
  auto copy = [&](size_t bytes) {
    for (int64_t i = 0; i < count; ++i)
      std::memcpy(target + i * bytes, source + i * stride, bytes);
  };
  switch (rowBytes) {
  case 1:
    return copy(1);
  case 4:
    return copy(4);
  case 12:
    return copy(12);
  case 48:
    return copy(48);
  default:
    return copy(rowBytes);
  }
}

/// Gives each of the eight lowest fields of `bits` in `word` a byte.
static uint64_t spread(uint64_t word, int bits) {
  auto split = [&](int fields, uint64_t starts) {
    uint64_t mask = ((uint64_t{1} << fields * bits) - 1) * starts;
    word = (word & mask) | (word >> fields * bits & mask) << 8 * fields;
  };
  split(4, 0x0000000000000001);
  split(2, 0x0000000100000001);
  split(1, 0x0001000100010001);
  return word;
}

void PackedField::readCarriers(int64_t first, int64_t count,
                               char *bytes) const {
  int width = layout.elementBytes, elements = layout.perCarrier,
      bits = layout.bits;
  if (!layout.carriers || (bits && width > 1))
    std::memset(bytes, 0, count * elements * width);
  if (!layout.carriers)
    return;
  const char *source = getCarrier(first);
  int64_t stride = layout.carriers->stride;
  if (!bits)
    return gather(bytes, source, count, stride, elements * width);
  for (int64_t i = 0; i < count;
       ++i, source += stride, bytes += elements * width) {
    uint64_t word = 0;
    std::memcpy(&word, source, sizeof(word));
    // Whole words spill into the next carrier's place, so the last takes none.
    if (width == 1 && i + 1 < count)
      for (int j = 0; j < elements; j += 8)
        llvm::support::endian::write64le(bytes + j,
                                         spread(word >> j * bits, bits));
    else
      for (int j = 0; j < elements; ++j, word >>= bits)
        bytes[j * width] = static_cast<char>(word & ((1 << bits) - 1));
  }
}

void PackedField::writeCarrier(int64_t carrier, const char *bytes) {
  int width = layout.elementBytes;
  if (!layout.bits) {
    std::memcpy(getCarrier(carrier), bytes, layout.perCarrier * width);
    return;
  }
  uint64_t word = 0;
  for (int j = 0; j < layout.perCarrier; ++j)
    word |= static_cast<uint64_t>(bytes[j * width]) << j * layout.bits;
  std::memcpy(getCarrier(carrier), &word, sizeof(word));
}

void PackedField::read(int64_t first, MutableArrayRef<char> bytes) const {
  int64_t width = layout.elementBytes, per = layout.perCarrier;
  int64_t end = first + bytes.size() / width;
  char *target = bytes.data();
  while (first < std::min(end, carrierElements)) {
    int64_t skipped = first % per;
    int64_t count = (std::min(end, carrierElements) - first) / per * per;
    if (skipped == 0 && count > 0) {
      readCarriers(first / per, count / per, target);
    } else {
      char row[oph::kSeamsPerCarrier * sizeof(int64_t)];
      readCarriers(first / per, 1, row);
      count = std::min(per - skipped, end - first);
      std::memcpy(target, row + skipped * width, count * width);
    }
    first += count;
    target += count * width;
  }
  if (first < end)
    gather(target, getScreenElement(first), end - first, layout.screen.stride,
           width);
}

void PackedField::write(int64_t first, ArrayRef<char> bytes) {
  int64_t width = layout.elementBytes, per = layout.perCarrier;
  int64_t end = first + bytes.size() / width;
  assert(first % per == 0 || first >= carrierElements);
  assert(end % per == 0 || end >= carrierElements);
  const char *source = bytes.data();
  for (; first < std::min(end, carrierElements);
       first += per, source += per * width)
    if (layout.carriers)
      writeCarrier(first / per, source);
  for (; first < end; ++first, source += width)
    std::memcpy(getScreenElement(first), source, width);
}
