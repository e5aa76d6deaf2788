//===- IntegerOps.cpp - Integer arithmetic, logic and shuffles ------------===//

#include "Operation.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>

using namespace tile;
using namespace tile::processor;

/// `Function` takes one or two operands of type T, and its result wraps.
template <typename T, typename Function>
static Handler compute(Function) {
  return [](Context &context, const Operation &op) {
    auto get = [&](int source) -> T {
      if constexpr (sizeof(T) == sizeof(uint64_t))
        return op.read<T>(context, source);
      else
        return op.get(context, source);
    };
    if constexpr (std::is_invocable_v<Function, T, T>)
      op.write(context, static_cast<T>(Function{}(get(0), get(1))));
    else
      op.write(context, static_cast<T>(Function{}(get(0))));
  };
}

/// Numbers the items of the first source and then of the second, and picks.
template <typename Item, int... Picks>
static void shuffle(Context &context, const Operation &op) {
  using Items = std::array<Item, sizeof...(Picks)>;
  uint64_t first = op.getLanes(context);
  Items sources[] = {readBytes<Items>(&first), op.read<Items>(context, 1)};
  constexpr int kCount = sizeof...(Picks);
  op.write(context, Items{sources[Picks / kCount][Picks % kCount]...});
}

static uint32_t checkShift(uint32_t count) {
  if (count > 31)
    fail("operand", "shift by {0}", count);
  return count;
}

static void moveIfNotZero(Context &context, const Operation &op) {
  op.write(context, op.get(context, op.get(context, 1) ? 2 : 0));
}

Handler processor::getIntegerHandler(ipu::Opcode opcode) {
  using enum ipu::Opcode;
  using U = uint32_t;
  using S = int32_t;
  auto andNot = [](auto x, auto y) { return x & ~y; };
  switch (opcode) {
    // clang-format off
  case Add:     return compute<U>(std::plus());
  case Sub:     return compute<U>(std::minus());
  case Mul:     return compute<U>(std::multiplies());
  case Abs:     return compute<U>([](U x) { return S(x) < 0 ? -x : x; });
  case Max:     return compute<S>([](S x, S y) { return std::max(x, y); });
  case Min:     return compute<S>([](S x, S y) { return std::min(x, y); });
  case Cmpeq:   return compute<U>(std::equal_to());
  case Cmpne:   return compute<U>(std::not_equal_to());
  case Cmpslt:  return compute<S>(std::less());
  case Cmpult:  return compute<U>(std::less());
  case Shl:     return compute<U>([](U x, U n) { return x << checkShift(n); });
  case Shr:     return compute<U>([](U x, U n) { return x >> checkShift(n); });
  case Shrs:    return compute<S>([](S x, S n) { return x >> checkShift(n); });
  case Clz:     return compute<U>([](U x) { return std::countl_zero(x); });
  case Popc:    return compute<U>([](U x) { return std::popcount(x); });
  case Cms:     return compute<S>([](S x) {
                  return std::countl_zero(U(x < 0 ? ~x : x)) - 1;
                });
  case Bitrev8: return compute<U>([](U x) {
                  return llvm::byteswap(llvm::reverseBits(x));
                });
  case Setzi:
  case Atom:    return compute<U>(std::identity());
  case Movz:    return moveIfNotZero;

  case And:     return compute<U>(std::bit_and());
  case Andc:    return compute<U>(andNot);
  case Or:      return compute<U>(std::bit_or());
  case Xor:     return compute<U>(std::bit_xor());
  case Xnor:    return compute<U>([](U x, U y) { return ~(x ^ y); });
  case Not:     return compute<U>(std::bit_not());
  case And64:   return compute<uint64_t>(std::bit_and());
  case Andc64:  return compute<uint64_t>(andNot);
  case Or64:    return compute<uint64_t>(std::bit_or());
  case Not64:   return compute<uint64_t>(std::bit_not());

  case Roll8l:     return shuffle<uint8_t, 3, 4, 5, 6>;
  case Roll8r:     return shuffle<uint8_t, 1, 2, 3, 4>;
  case Shuf8x8lo:  return shuffle<uint8_t, 0, 4, 1, 5>;
  case Shuf8x8hi:  return shuffle<uint8_t, 2, 6, 3, 7>;
  case Sort8x8lo:  return shuffle<uint8_t, 0, 2, 4, 6>;
  case Sort8x8hi:  return shuffle<uint8_t, 1, 3, 5, 7>;
  case Sort8:      return shuffle<uint8_t, 0, 2, 1, 3>;
  case Swap8:      return shuffle<uint8_t, 1, 0, 3, 2>;
  case Roll16:     return shuffle<uint16_t, 1, 2>;
  case Sort4x16lo: return shuffle<uint16_t, 0, 2>;
  case Sort4x16hi: return shuffle<uint16_t, 1, 3>;
  case Roll32:     return shuffle<uint32_t, 1, 2>;
  case Sort4x32lo: return shuffle<uint32_t, 0, 2>;
  case Sort4x32hi: return shuffle<uint32_t, 1, 3>;
  default:         return nullptr;
    // clang-format on
  }
}
