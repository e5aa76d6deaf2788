//===- MemoryOps.cpp - Loads, stores and their rules ----------------------===//

#include "Addresses.h"
#include "Operation.h"

#include "llvm/ADT/StringExtras.h"

using namespace tile;
using namespace tile::processor;

using Quad = std::array<uint64_t, 2>;

//===----------------------------------------------------------------------===//
// Rules
//===----------------------------------------------------------------------===//

/// Applies every rule to one access, and opens a window for those that follow.
[[gnu::noinline, gnu::cold]] static void
checkInFull(Context &context, uint32_t address, uint32_t size, bool isStore) {
  if (address < kSramBegin || address > kSramEnd - size)
    fail("range", "{0} bytes at {1:x} are outside SRAM", size, address);
  if (address % size)
    fail("align", "{0} bytes at {1:x}", size, address);
  if (size == kWideLoadBytes && address < kInterleavedBegin)
    fail("interleave", "128-bit load from {0:x}", address);
  if (!context.isSupervisor() && isInCodeElement(address, context.pc))
    fail("fetch", "{0:x} is in the element that the worker runs from", address);

  Tile &tile = *context.tile;
  llvm::AddressRange window(kSramBegin, kSramEnd);
  if (isStore && tile.permittedStores) {
    auto permitted = tile.permittedStores->getRangeThatContains(address);
    if (!permitted || permitted->end() < address + size)
      fail("access", "a store of {0} bytes at {1:x} is not permitted", size,
           address);
    // Whole items of the widest store, so that none sticks out of the window.
    uint64_t begin = std::max(permitted->start(), window.start());
    uint64_t end = std::min(permitted->end(), window.end());
    window = {begin, std::max(begin, llvm::alignDown(end, sizeof(uint64_t)))};
  }

  if (tile.observer) {
    tile.observer(address, size, isStore);
  } else if (isStore) {
    tile.storeWindowBegin = window.start();
    tile.storeWindowBytes = window.size();
  } else {
    tile.loadWindowBytes = window.size();
  }
}

[[gnu::always_inline]] static inline void
check(Context &context, uint32_t address, uint32_t size, bool isStore) {
  const Tile &tile = *context.tile;
  bool inWindow = isStore
                      ? address - tile.storeWindowBegin < tile.storeWindowBytes
                      : address - kSramBegin < tile.loadWindowBytes;
  if (LLVM_UNLIKELY(!inWindow || address % size ||
                    isInCodeElement(address, context.pc) ||
                    (size == kWideLoadBytes && address < kInterleavedBegin)))
    checkInFull(context, address, size, isStore);
}

template <typename... Addresses>
[[noreturn, gnu::cold, gnu::noinline]] static void
failConflict(Addresses... addresses) {
  SmallVector<std::string> texts = {llvm::formatv("{0:x}", addresses)...};
  fail("conflict", "one bank serves two of {0}", llvm::join(texts, ", "));
}

static void checkBanks(uint32_t x, uint32_t y) {
  if (shareBank(x, y))
    failConflict(x, y);
}

//===----------------------------------------------------------------------===//
// Instructions
//===----------------------------------------------------------------------===//

namespace {

/// Load instructions widen an item to a register in one of two ways.
struct Extend {
  template <typename Item>
  static auto widen(Item item) {
    if constexpr (sizeof(Item) < sizeof(uint32_t))
      return static_cast<uint32_t>(item);
    else
      return item;
  }
};

struct Broadcast {
  template <typename Item>
  static uint32_t widen(Item item) {
    return item * (UINT32_MAX / std::numeric_limits<Item>::max());
  }
};

template <bool MovesData>
struct Instructions {
  template <typename Item>
  [[gnu::always_inline]] static Item load(Context &context, uint32_t address) {
    check(context, address, sizeof(Item), /*isStore=*/false);
    return MovesData ? readBytes<Item>(context.at(address)) : Item{};
  }

  template <typename Item>
  [[gnu::always_inline]] static void store(Context &context, uint32_t address,
                                           Item item) {
    check(context, address, sizeof(Item), /*isStore=*/true);
    if (MovesData)
      writeBytes(context.at(address), item);
  }

  /// value, base, delta, offset or step
  template <typename Item, bool Steps, typename Widening = Extend>
  static MemoryHandler getLoad() {
    constexpr Handler kRun = [](Context &context, const Operation &op) {
      uint32_t delta = op.read<uint32_t>(context, 1);
      uint32_t moved = delta + sizeof(Item) * op.get(context, 2);
      uint32_t address =
          op.read<uint32_t>(context, 0) + (Steps ? delta : moved);
      op.write(context, Widening::widen(load<Item>(context, address)));
      if (Steps)
        op.write(context, moved, 1);
    };
    return {kRun, runInlined<kRun>, {getKind(Steps), {sizeof(Item), 0, 0}}};
  }

  /// value, base, delta, offset or step. The `stm` forms have no base.
  template <typename Item, bool Steps, bool HasBase = true>
  static MemoryHandler getStore() {
    constexpr Handler kRun = [](Context &context, const Operation &op) {
      uint32_t base = HasBase ? op.read<uint32_t>(context, 1) : 0;
      uint32_t delta = op.read<uint32_t>(context, 1 + HasBase);
      uint32_t moved = delta + sizeof(Item) * op.get(context, 2 + HasBase);
      store(context, base + (Steps ? delta : moved), op.read<Item>(context, 0));
      if (Steps)
        op.write(context, moved);
    };
    return {kRun, runInlined<kRun>, {getKind(Steps), {0, 0, sizeof(Item)}}};
  }

  static Addressing::Kind getKind(bool steps) {
    return steps ? Addressing::Kind::Stepped : Addressing::Kind::Indexed;
  }

  /// Loads 64 bits through the first pointer and `SecondBytes` through the
  /// second, and stores through the third, each if asked to.
  template <bool Loads, unsigned SecondBytes, bool Stores>
  static void pace(Context &context, const Operation &op) {
    Pointers at = unpack(op.read<PackedPointers>(context, Stores));
    uint32_t strides = op.read<uint32_t>(context, Stores + 1);
    uint32_t flags = op.immediates[Stores + 2];
    if (flags >> kSelectorBits * (Loads + (SecondBytes != 0) + Stores))
      fail("operand", "stride flags 0b{0}",
           llvm::toString(llvm::APInt(32, flags), 2, /*Signed=*/false));

    uint64_t first = Loads ? load<uint64_t>(context, at[0]) : 0, second = 0;
    if (SecondBytes == 2)
      second = Broadcast::widen(load<uint16_t>(context, at[1]));
    else if (SecondBytes == 4)
      second = load<uint32_t>(context, at[1]);
    else if (SecondBytes == 8)
      second = load<uint64_t>(context, at[1]);
    if (Stores)
      store(context, at[2], op.read<uint64_t>(context, 0));

    if (SecondBytes && Stores) {
      if (shareBank(at[0], at[1]) || shareBank(at[0], at[2]) ||
          shareBank(at[1], at[2]))
        failConflict(at[0], at[1], at[2]);
    } else if (Loads) {
      checkBanks(at[0], at[Stores ? 2 : 1]);
    }

    auto advance = [&](uint32_t &pointer, uint32_t bytes) {
      pointer += bytes * getStride(strides, flags);
      flags >>= bytes ? kSelectorBits : 0;
    };
    advance(at[0], Loads ? 8 : 0);
    advance(at[1], SecondBytes);
    advance(at[2], Stores ? 8 : 0);

    int result = 0;
    if (SecondBytes && Stores) {
      op.write(context, Quad{first, second}, result++);
    } else if (Loads) {
      op.write(context, first, result++);
      if (SecondBytes == 8)
        op.write(context, second, result++);
      else if (SecondBytes)
        op.write(context, static_cast<uint32_t>(second), result++);
    }
    op.write(context, pack(at), result);
  }

  template <bool Loads, unsigned SecondBytes, bool Stores>
  static MemoryHandler getPace() {
    constexpr Handler kRun = pace<Loads, SecondBytes, Stores>;
    return {kRun,
            runInlined<kRun>,
            {Addressing::Kind::Paced,
             {Loads ? 8 : 0, SecondBytes, Stores ? 8 : 0}}};
  }

  /// value, list, base, delta
  template <typename Item, typename Widening = Extend>
  static void gather(Context &context, const Operation &op) {
    uint32_t list = op.get(context, 0);
    uint32_t address = op.get(context, 1) + (op.get(context, 2) & 0xFFFF);
    Item item = load<Item>(context, address);
    uint32_t delta = Instructions<true>::load<uint16_t>(context, list);
    checkBanks(address, list);
    op.write(context, Widening::widen(item));
    op.write(context, list + 2, 1);
    op.write(context, delta, 2);
  }

  template <typename Item>
  static void loadWeights(Context &context, const Operation &op) {
    Tile &tile = *context.tile;
    uint32_t index = op.get(context, 0);
    constexpr size_t kRegisterBytes = 8;
    if (index % (sizeof(Item) / kRegisterBytes) ||
        index >= ipu::kNumWeightRegisters)
      fail("operand", "weight register {0}", index);
    uint32_t &address = tile.controlRegisters[ipu::csr::kCccsLoad];
    Item item = load<Item>(context, address);
    tile.changeWeights();
    writeBytes(&tile.weights[index], item);
    address += sizeof(Item);
  }

  static void packPointers(Context &context, const Operation &op) {
    op.write(context, pack(Pointers{op.get(context, 0), op.get(context, 1),
                                    op.get(context, 2)}));
  }

  static MemoryHandler get(ipu::Opcode opcode) {
    using enum ipu::Opcode;
    switch (opcode) {
      // clang-format off
    case Ldz8:         return getLoad<uint8_t, false>();
    case Ldz8step:     return getLoad<uint8_t, true>();
    case Lds8:         return getLoad<int8_t, false>();
    case Lds8step:     return getLoad<int8_t, true>();
    case Ldb8:         return getLoad<uint8_t, false, Broadcast>();
    case Ldb8step:     return getLoad<uint8_t, true, Broadcast>();
    case Ldz16:        return getLoad<uint16_t, false>();
    case Ldz16step:    return getLoad<uint16_t, true>();
    case Lds16:        return getLoad<int16_t, false>();
    case Lds16step:    return getLoad<int16_t, true>();
    case Ldb16:        return getLoad<uint16_t, false, Broadcast>();
    case Ldb16step:    return getLoad<uint16_t, true, Broadcast>();
    case Ld32:         return getLoad<uint32_t, false>();
    case Ld32step:     return getLoad<uint32_t, true>();
    case Ld64:         return getLoad<uint64_t, false>();
    case Ld64step:     return getLoad<uint64_t, true>();
    case Ld128:        return getLoad<Quad, false>();
    case Ld128step:    return getLoad<Quad, true>();
    case St32:         return getStore<uint32_t, false>();
    case St32step:     return getStore<uint32_t, true>();
    case St64:         return getStore<uint64_t, false>();
    case St64step:     return getStore<uint64_t, true>();
    case Stm32:        return getStore<uint32_t, false, /*HasBase=*/false>();
    case Stm32step:    return getStore<uint32_t, true, /*HasBase=*/false>();
    case Tapack:       return {packPointers};
    case Ld2x64pace:   return getPace<true, 8, false>();
    case Ld64a32pace:  return getPace<true, 4, false>();
    case Ld64b16pace:  return getPace<true, 2, false>();
    case Ldst64pace:   return getPace<true, 0, true>();
    case Ld2xst64pace: return getPace<true, 8, true>();
    case St64pace:     return getPace<false, 0, true>();
    case Ldd16a32:     return {gather<uint32_t>};
    case Ldd16a64:     return {gather<uint64_t>};
    case Ldd16b16:     return {gather<uint16_t, Broadcast>};
    case Ld64putcs:    return {loadWeights<uint64_t>};
    case Ld128putcs:   return {loadWeights<Quad>};
    default:           return {};
      // clang-format on
    }
  }
};

} // namespace

MemoryHandler processor::getMemoryHandler(ipu::Opcode opcode, bool movesData) {
  return movesData ? Instructions<true>::get(opcode)
                   : Instructions<false>::get(opcode);
}
