//===- VectorFloatOps.cpp - F16 and FP8, in the host's vectors ------------===//

#include "Vectors.h"

#include "llvm/ADT/STLExtras.h"

#include <utility>

using namespace tile;
using namespace tile::processor;
namespace csr = ipu::csr;

/// A source of Count F16 lanes, padded with zeros to four.
template <int Count>
INLINE Halves<4> readHalves(Context &context, const Operation &op, int source) {
  uint64_t bits = source == 0  ? op.getLanes(context)
                  : Count == 4 ? op.read<uint64_t>(context, source)
                               : op.read<uint32_t>(context, source);
  return __builtin_bit_cast(Halves<4>, bits);
}

template <int Count>
INLINE bool writeHalves(Context &context, const Operation &op, Halves<4> bits) {
  if constexpr (Count == 4)
    op.write(context, bits);
  else
    op.write(context, Halves<2>(bits.lo));
  return true;
}

//===----------------------------------------------------------------------===//
// Lane-wise F16
//===----------------------------------------------------------------------===//

// The standard library's four orderings crash Clang 22 on vectors.
using Less = decltype([](auto x, auto y) { return x < y; });
using LessEqual = decltype([](auto x, auto y) { return x <= y; });
using Greater = decltype([](auto x, auto y) { return x > y; });
using GreaterEqual = decltype([](auto x, auto y) { return x >= y; });

/// F32 has over twice the digits of F16, so rounding twice does no harm.
template <int Count, typename Function>
INLINE bool arithmetic(Context &context, const Operation &op) {
  Floats<4> result = Function{}(widen<4>(readHalves<Count>(context, op, 0)),
                                widen<4>(readHalves<Count>(context, op, 1)));
  return writeHalves<Count>(context, op, narrow(context, result));
}

template <int Count, typename Function>
INLINE bool compare(Context &context, const Operation &op) {
  auto mask = Function{}(decode<4>(readHalves<Count>(context, op, 0)),
                         decode<4>(readHalves<Count>(context, op, 1)));
  return writeHalves<Count>(context, op,
                            __builtin_convertvector(mask, Halves<4>));
}

INLINE auto isNan(Halves<4> x) {
  return (x & uint16_t{Half::kSign - 1}) > Half::kExponent;
}

/// Integers in the order of the numbers, with -0 below +0.
INLINE Vec<int16_t, 4> getRank(Halves<4> x) {
  auto bits = __builtin_bit_cast(Vec<int16_t, 4>, x);
  return bits ^ (bits >> 15 & int16_t{INT16_MAX});
}

/// Takes `x` where it `Beats` a `y` that is a number.
template <typename Beats>
INLINE Halves<4> choose(Halves<4> x, Halves<4> y) {
  Halves<4> best =
      isNan(y) || (!isNan(x) && Beats{}(getRank(x), getRank(y))) ? x : y;
  return isNan(best) ? Halves<4>(Half::kQuietNan) : best;
}

template <int Count, typename Beats>
INLINE bool extremum(Context &context, const Operation &op) {
  return writeHalves<Count>(context, op,
                            choose<Beats>(readHalves<Count>(context, op, 0),
                                          readHalves<Count>(context, op, 1)));
}

template <int Count>
INLINE bool clamp(Context &context, const Operation &op) {
  Halves<4> x = readHalves<Count>(context, op, 0);
  Halves<4> limits = readHalves<2>(context, op, 1);
  Halves<4> within = choose<Less>(choose<Greater>(x, limits.xxxx), limits.yyyy);
  return writeHalves<Count>(context, op,
                            isNan(x) ? Halves<4>(Half::kQuietNan) : within);
}

/// Looks a function up in a table of what the plain handler has given so far.
template <ipu::Opcode>
INLINE bool lookUp(Context &context, const Operation &op) {
  // Results are stored plus one, so that zero means unknown.
  thread_local uint16_t known[1 << 16];
  auto x = op.read<Packed<Half, 2>>(context, 0);
  if (LLVM_LIKELY(known[x[0]] && known[x[1]])) {
    op.write(context, Packed<Half, 2>{uint16_t(known[x[0]] - 1),
                                      uint16_t(known[x[1]] - 1)});
    return true;
  }
  uint32_t earlier = std::exchange(context.fpStatus, 0);
  op.run(context, op);
  // A result that raises an event depends on the controls.
  if (context.fpStatus == 0)
    for (auto [input, result] : llvm::zip(
             x, readBytes<Packed<Half, 2>>(&context.registers[op.results[0]])))
      known[input] = result + 1;
  context.fpStatus |= earlier;
  return true;
}

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

template <int Count>
INLINE bool halvesToSingles(Context &context, const Operation &op) {
  Halves<4> x = readHalves<2>(context, op, 0);
  Words<4> bits = roundModerate<4>(context, widen<4>(Count == 1 ? x.xxxx : x));
  op.write(context, readBytes<Packed<Single, Count>>(&bits));
  return true;
}

INLINE bool addNeighbours(Context &context, const Operation &op) {
  Floats<4> x = widen<4>(op.read<Halves<4>>(context, 0));
  op.write(context, roundModerate<2>(context, x.even + x.odd));
  return true;
}

template <int Count>
INLINE bool singlesToHalves(Context &context, const Operation &op) {
  auto x = op.read<std::array<float, Count>>(context, 0);
  Floats<4> lanes = {x[0], x[1 % Count], x[2 % Count], x[3 % Count]};
  return writeHalves<Count>(context, op, narrow(context, lanes));
}

template <int Count>
INLINE bool quartersToHalves(Context &context, const Operation &op) {
  if (!(context.fpFormats & csr::kRegistersF143))
    return false;
  auto codes = op.read<Packed<Quarter, Count>>(context, 0);
  Vec<double, 4> x = 0;
  for (int i = 0; i < Count; ++i)
    x[i] = kQuarters[codes[i]];
  auto scaled = __builtin_convertvector(x, Floats<4>) * getScale(context);
  return writeHalves<Count>(context, op, narrow(context, scaled));
}

template <int Count>
INLINE bool halvesToQuarters(Context &context, const Operation &op) {
  if (!(context.fpFormats & csr::kRegistersF143))
    return false;
  Floats<8> x = widen<8>(Count == 8 ? op.read<Halves<8>>(context, 0)
                                    : op.read<Halves<2>>(context, 0).xyxyxyxy);
  Floats<8> size = __builtin_elementwise_abs(x) * getScale(context);
  // Half way from the largest value, 240, to the next step.
  if (any(size >= 248))
    return false;

  // The last place of 2^13 is the step between subnormals, 2^-10.
  Words<8> subnormal = __builtin_bit_cast(Words<8>, size + 0x1p13F) & 0xF;
  constexpr int kDropped = 23 - 3, kRebias = (127 - 8) << 3;
  auto bits = __builtin_bit_cast(Words<8>, size);
  bits += (1 << (kDropped - 1)) - 1 + (bits >> kDropped & 1);
  Words<8> codes = size < 0x1p-7F ? subnormal : (bits >> kDropped) - kRebias;
  codes = x < 0 && codes != 0 ? codes | Quarter::kSign : codes;
  if (LLVM_UNLIKELY(any(x != x))) {
    raiseEvent(context, csr::kInvalid);
    codes = x != x ? Words<8>(Quarter::kQuietNan) : codes;
  }
  auto bytes = __builtin_convertvector(codes, Vec<uint8_t, 8>);
  op.write(context, readBytes<Packed<Quarter, std::max(Count, 4)>>(&bytes));
  return true;
}

//===----------------------------------------------------------------------===//
// Accumulators
//===----------------------------------------------------------------------===//

template <int Count, bool Squares>
INLINE bool addLanes(Context &context, const Operation &op) {
  Floats<Count> x = widen<Count>(op.read<Halves<Count>>(context, 0));
  accumulate<Count>(context, readBytes<Words<Count>>(&context.sums),
                    Squares ? x * x : x);
  return true;
}

INLINE bool addDotsOfPairs(Context &context, const Operation &op) {
  accumulate<2>(context, readBytes<Words<2>>(&context.sums),
                getDotsOfPairs(op.read<Halves<4>>(context, 0),
                               op.read<Halves<4>>(context, 1)));
  return true;
}

INLINE bool getSums(Context &context, const Operation &op) {
  return writeHalves<4>(context, op,
                        narrow(context, readBytes<Floats<4>>(&context.sums)));
}

/// The products are exact, so it does not matter whether they are fused.
INLINE bool mix(Context &context, const Operation &op) {
  Floats<4> x = widen<4>(op.read<Halves<4>>(context, 0));
  Floats<4> y = widen<4>(op.read<Halves<4>>(context, 1));
  Floats<4> factors =
      widen<4>(__builtin_bit_cast(Halves<4>, uint64_t{context.tas}));
  getSums(context, op);
  writeBytes(&context.sums,
             roundModerate<4>(context, x * factors.x + y * factors.y + 0));
  return true;
}

/// Only for the first set's sums, which is where reductions end.
INLINE bool shiftThrough(Context &context, const Operation &op) {
  if (op.immediates[1] != 0)
    return false;
  Words<8> pair = encode<4>(widen<4>(readHalves<2>(context, op, 0))).xyxyxyxy;
  auto chain = readBytes<Words<8>>(&context.sums);
  writeBytes(&context.sums,
             __builtin_shufflevector(chain, pair, 2, 3, 4, 5, 6, 7, 8, 9));
  auto first = __builtin_bit_cast(Floats<4>, Words<4>(chain.xyxy));
  return writeHalves<2>(context, op, narrow(context, first));
}

template <auto Attempt>
INLINE void run(Team team, const Operation &op) {
  attemptEach(team, op, [](Context &member, const Operation &copy, int) {
    return Attempt(member, copy);
  });
}

template <auto Attempt>
static TeamHandler getHandler() {
  return vectorize<run<Attempt>>();
}

TeamHandler processor::getVectorFloatHandler(ipu::Opcode opcode) {
  using enum ipu::Opcode;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments name templates.
#define BOTH_WIDTHS(SUFFIX, ATTEMPT, FUNCTION)                                 \
  case F16v2##SUFFIX:                                                          \
    return getHandler<ATTEMPT<2, FUNCTION>>();                                 \
  case F16v4##SUFFIX:                                                          \
    return getHandler<ATTEMPT<4, FUNCTION>>()
  // NOLINTEND(bugprone-macro-parentheses)

  switch (opcode) {
    // clang-format off
  BOTH_WIDTHS(add, arithmetic, std::plus<>);
  BOTH_WIDTHS(sub, arithmetic, std::minus<>);
  BOTH_WIDTHS(mul, arithmetic, std::multiplies<>);
  BOTH_WIDTHS(max, extremum, Greater);
  BOTH_WIDTHS(min, extremum, Less);
  BOTH_WIDTHS(cmpeq, compare, std::equal_to<>);
  BOTH_WIDTHS(cmpne, compare, std::not_equal_to<>);
  BOTH_WIDTHS(cmpge, compare, GreaterEqual);
  BOTH_WIDTHS(cmpgt, compare, Greater);
  BOTH_WIDTHS(cmple, compare, LessEqual);
  BOTH_WIDTHS(cmplt, compare, Less);
  case F16v2clamp:     return getHandler<clamp<2>>();
  case F16v4clamp:     return getHandler<clamp<4>>();
  case F16v2exp:       return getHandler<lookUp<F16v2exp>>();
  case F16v2exp2:      return getHandler<lookUp<F16v2exp2>>();
  case F16v2tanh:      return getHandler<lookUp<F16v2tanh>>();
  case F16v2sigm:      return getHandler<lookUp<F16v2sigm>>();
  case F16v4sum:       return getHandler<addNeighbours>();
  case F16tof32:       return getHandler<halvesToSingles<1>>();
  case F16v2tof32:     return getHandler<halvesToSingles<2>>();
  case F32tof16:       return getHandler<singlesToHalves<1>>();
  case F32v2tof16:     return getHandler<singlesToHalves<2>>();
  case F32v4tof16:     return getHandler<singlesToHalves<4>>();
  case F8v2tof16:      return getHandler<quartersToHalves<2>>();
  case F8v4tof16:      return getHandler<quartersToHalves<4>>();
  case F16v2tof8:      return getHandler<halvesToQuarters<2>>();
  case F16v8tof8:      return getHandler<halvesToQuarters<8>>();
  case F16v4acc:       return getHandler<addLanes<4, false>>();
  case F16v8acc:       return getHandler<addLanes<8, false>>();
  case F16v8sqacc:     return getHandler<addLanes<8, true>>();
  case F16v4cmac:      return getHandler<addDotsOfPairs>();
  case F16v2gina:      return getHandler<shiftThrough>();
  case F16v4gacc:      return getHandler<getSums>();
  case F16v4mix:       return getHandler<mix>();
  default:             return nullptr;
    // clang-format on
  }
#undef BOTH_WIDTHS
}
