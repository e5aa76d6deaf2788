//===- Engine.cpp - A compiled law with its state -------------------------===//

#include "Engine.h"

#include "tile/Support/Error.h"
#include "tile/Universe/Random.h"

#include "llvm/Support/Alignment.h"

#include <cstring>
#include <sys/mman.h>

using namespace tile;
using namespace tile::universe;

constexpr size_t hugePageBytes = 2 << 20;

llvm::Expected<Pages> Pages::allocate(size_t bytes) {
  bool isHuge = bytes >= hugePageBytes;
  size_t mapped = isHuge ? bytes + 2 * hugePageBytes : bytes + 1;
  void *address = ::mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED)
    return makeError("out of memory: cannot map {0} more bytes", bytes);
  Pages pages;
  pages.mapping = {address, [=](void *start) { ::munmap(start, mapped); }};
  pages.start = static_cast<char *>(address);
  if (isHuge) {
    pages.start +=
        llvm::offsetToAlignedAddr(address, llvm::Align(hugePageBytes));
    ::madvise(pages.start, llvm::alignTo(bytes, hugePageBytes), MADV_HUGEPAGE);
  }
  return pages;
}

//===----------------------------------------------------------------------===//
// Field
//===----------------------------------------------------------------------===//

NpyHeader Field::getHeader() const {
  return {{NpyType::Signed, static_cast<unsigned>(layout.elementBytes)},
          {size()}};
}

char *Field::getCarrier(int64_t carrier) const {
  return state + layout.carriers->base + carrier * layout.carriers->stride +
         layout.offset;
}

char *Field::getScreenElement(int64_t element) const {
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

void Field::readCarriers(int64_t first, int64_t count, char *bytes) const {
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
  for (int64_t i = 0; i < count; ++i, source += stride) {
    uint64_t word = 0;
    std::memcpy(&word, source, sizeof(word));
    for (int j = 0; j < elements; ++j, word >>= bits, bytes += width)
      *bytes = static_cast<char>(word & ((1 << bits) - 1));
  }
}

void Field::writeCarrier(int64_t carrier, const char *bytes) {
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

void Field::readBytes(int64_t first, MutableArrayRef<char> bytes) const {
  int64_t width = layout.elementBytes, per = layout.perCarrier;
  int64_t end = first + bytes.size() / width;
  assert(first >= 0 && end <= size());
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

bool Field::canHold(int64_t first, ArrayRef<char> bytes) const {
  if (!layout.bound && layout.carriers)
    return true;
  for (size_t i = 0; i < bytes.size(); i += layout.elementBytes, ++first) {
    uint64_t value = 0;
    std::memcpy(&value, &bytes[i], layout.elementBytes);
    bool isStored = layout.carriers || first >= carrierElements;
    if (isStored ? layout.bound && value >= static_cast<uint64_t>(*layout.bound)
                 : value != 0)
      return false;
  }
  return true;
}

bool Field::writeBytes(int64_t first, ArrayRef<char> bytes) {
  if (!canHold(first, bytes))
    return false;
  int64_t width = layout.elementBytes, per = layout.perCarrier;
  int64_t end = first + bytes.size() / width;
  assert(first % per == 0 || first >= carrierElements);
  assert(end <= size() && (end % per == 0 || end >= carrierElements));
  const char *source = bytes.data();
  for (; first < std::min(end, carrierElements);
       first += per, source += per * width)
    if (layout.carriers)
      writeCarrier(first / per, source);
  for (; first < end; ++first, source += width)
    std::memcpy(getScreenElement(first), source, width);
  return true;
}

llvm::Error Field::getBoundError() const {
  return makeError("the law declares @{0} below {1}, but the run starts it "
                   "outside that range",
                   layout.name, layout.bound.value_or(0));
}

void Field::addTo(NpzWriter &arrays, StringRef name) const {
  arrays.add(name, getHeader(),
             [field = *this](int64_t first, MutableArrayRef<char> bytes) {
               field.readBytes(first, bytes);
             });
}

void Field::restore(ArrayReader &arrays, StringRef name) {
  NpyArray array = arrays.read(name, getHeader());
  if (!writeBytes(0, array.data))
    arrays.fail(name, "a value does not fit the law's field @" + layout.name);
}

//===----------------------------------------------------------------------===//
// Engine
//===----------------------------------------------------------------------===//

Engine::Engine(const CompiledLaw &law, const Geometry &geometry, bool twists)
    : law(law), geometry(geometry), twists(twists),
      tallies(law.interface.tallies.size()) {}

llvm::Expected<Engine> Engine::create(const CompiledLaw &law,
                                      const Geometry &geometry, bool twists) {
  Engine engine(law, geometry, twists);
  if (llvm::Error error =
          Pages::allocate(law.interface.stateBytes).moveInto(engine.state))
    return error;

  return engine;
}

Field Engine::getField(StringRef name) const {
  for (const oph::FieldLayout &layout : law.interface.fields)
    if (layout.name == name)
      return Field(layout, state.data(), geometry.sizes.carriers);
  llvm_unreachable("Law::parse checks for the fields");
}

Field Engine::getClasses() const {
  return getField(twists ? kChargeField : kClassField);
}

llvm::Error Engine::prepare(const Config &config, ArrayRef<int8_t> loads) {
  if (llvm::Error error = getField(kLoadField).write(0, loads))
    return error;
  if (!twists)
    return llvm::Error::success();
  const Sizes &sizes = geometry.sizes;
  std::vector<int8_t> offsets = prepareOffsets(config);
  std::vector<int8_t> charges(sizes.plaquettes);
  for (auto [offset, sites] : llvm::zip_equal(offsets, geometry.glue)) {
    charges[sites.plus] += offset;
    charges[sites.minus] -= offset;
  }
  if (llvm::Error error =
          getField(kOffsetField).write<int8_t>(sizes.internalSeams, offsets))
    return error;
  return getClasses().write<int8_t>(sizes.internalFaces, charges);
}

llvm::Error Engine::run(const Chunk &chunk, bool recording) {
  assert(chunk.attempts.size() <= oph::kMaxChunk);
  law.loop(state.data(), geometry.glue.data(), chunk.attempts.data(),
           chunk.attempts.size(), firstDepth, recording);
  if (int64_t fault = getResult(oph::LoopInterface::kFaultResult))
    return makeError("the law failed in sweep {0}: {1}", chunk.sweep,
                     law.interface.faults[fault - 1]);
  for (auto [i, tally] : llvm::enumerate(tallies))
    tally += static_cast<uint64_t>(
        getResult(oph::LoopInterface::kFirstTallyResult + i));
  return llvm::Error::success();
}

ArrayRef<int32_t> Engine::getWords(const oph::EventLayout &event) const {
  return {getPart<int32_t>(law.interface.rows) + event.firstWord,
          static_cast<size_t>(getResult(event.result))};
}

ArrayRef<int32_t> Engine::getWords(StringRef event) const {
  for (const oph::EventLayout &layout : law.interface.events)
    if (layout.name == event)
      return getWords(layout);
  return {};
}

llvm::StringMap<int64_t> Engine::takeTallies() {
  llvm::StringMap<int64_t> sums;
  for (auto [name, tally] : llvm::zip_equal(law.interface.tallies, tallies))
    sums[name] = std::exchange(tally, 0);
  return sums;
}
