//===- VectorOps.cpp - The busiest instructions, in the host's vectors ----===//
//
// Each function here has the effect of its instruction's plain handler. Where
// floats would not give that effect, it changes nothing and returns false.
//
//===----------------------------------------------------------------------===//

#include "Numbers.h"

#include "llvm/ADT/STLExtras.h"

#include <utility>

// Functions that pass wide vectors are all inlined, so they have no ABI.
#pragma clang diagnostic ignored "-Wpsabi"
#define INLINE [[gnu::always_inline]] static inline

using namespace tile;
using namespace tile::processor;
namespace csr = ipu::csr;

template <typename T, int Count>
using Vec = T __attribute__((ext_vector_type(Count)));
template <int Count>
using Floats = Vec<float, Count>;
template <int Count>
using Words = Vec<uint32_t, Count>;
template <int Count>
using Halves = Vec<uint16_t, Count>;

template <typename Mask>
INLINE bool any(Mask mask) {
  return __builtin_reduce_or(mask) != 0;
}

//===----------------------------------------------------------------------===//
// The choice of CPU
//===----------------------------------------------------------------------===//

template <auto Attempt>
INLINE void attempt(Context &context, const Operation &op) {
  if (LLVM_UNLIKELY(context.fpControl & csr::kStochasticRounding ||
                    !Attempt(context, op)))
    op.plain(context, op);
}

#ifdef __x86_64__
#define VECTOR_TARGET gnu::target("avx2,fma,f16c")
#define WIDE_VECTOR_TARGET gnu::target("avx512f,avx512vl,avx512bw,avx512dq")
static bool hasVectors() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}
static bool hasWideVectors() {
  return __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512dq");
}
#else
#define VECTOR_TARGET
#define WIDE_VECTOR_TARGET
static bool hasVectors() { return true; }
static bool hasWideVectors() { return false; }
#endif

template <auto Attempt>
[[VECTOR_TARGET, gnu::noinline]] static void vectorized(Context &context,
                                                        const Operation &op) {
  attempt<Attempt>(context, op);
}

template <auto Attempt>
[[WIDE_VECTOR_TARGET]] static void vectorizedWidely(Context &context,
                                                    const Operation &op) {
  attempt<Attempt>(context, op);
}

template <auto Attempt>
static Handler getWidestHandler() {
  return hasWideVectors() ? vectorizedWidely<Attempt> : vectorized<Attempt>;
}

//===----------------------------------------------------------------------===//
// Formats
//===----------------------------------------------------------------------===//

template <int Count>
INLINE Floats<Count> decode(Halves<Count> bits) {
  return __builtin_convertvector(__builtin_bit_cast(Vec<_Float16, Count>, bits),
                                 Floats<Count>);
}

/// Half::read: the product is NaN for an infinity, and else a harmless zero.
template <int Count>
INLINE Floats<Count> widen(Halves<Count> bits) {
  Floats<Count> x = decode<Count>(bits);
  return x * 0 + x;
}

[[gnu::noinline]] static Halves<4>
roundExtremes(Context &context, Floats<4> values, Halves<4> bits) {
  for (int i = 0; i < 4; ++i) {
    if (std::isnan(values[i])) {
      raiseEvent(context, csr::kInvalid);
      bits[i] = Half::kQuietNan;
    } else if ((bits[i] & Half::kExponent) == Half::kExponent) {
      bits[i] = Half::roundToNearest(context, values[i]);
    }
  }
  return bits;
}

/// Half::roundToNearest.
INLINE Halves<4> narrow(Context &context, Floats<4> values) {
  auto bits = __builtin_bit_cast(
      Halves<4>, __builtin_convertvector(values, Vec<_Float16, 4>));
  if (LLVM_UNLIKELY(any((bits & Half::kExponent) == Half::kExponent)))
    return roundExtremes(context, values, bits);
  return bits;
}

/// Single::decode.
template <int Count>
INLINE Floats<Count> flush(Words<Count> bits) {
  Words<Count> kept =
      (bits & Single::kExponent) == 0 ? bits & Single::kSign : bits;
  return __builtin_bit_cast(Floats<Count>, kept);
}

/// Single::encode.
template <int Count>
INLINE Words<Count> encode(Floats<Count> values) {
  return values == values ? __builtin_bit_cast(Words<Count>, values)
                          : Words<Count>(Single::kQuietNan);
}

/// Single::round, for results that can neither overflow nor be subnormal.
template <int Count>
INLINE Words<Count> roundModerate(Context &context, Floats<Count> values) {
  if (LLVM_LIKELY(!any(values != values)))
    return __builtin_bit_cast(Words<Count>, values);
  raiseEvent(context, csr::kInvalid);
  return encode<Count>(values);
}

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

/// Quarter::decode of F143.
static const auto kQuarters =
    tabulate<256>([](int bits) { return Quarter::decode(bits, true); });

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
  op.plain(context, op);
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
  auto scaled = __builtin_convertvector(x * getScale(context), Floats<4>);
  return writeHalves<Count>(context, op, narrow(context, scaled));
}

INLINE bool halvesToQuarters(Context &context, const Operation &op) {
  if (!(context.fpFormats & csr::kRegistersF143))
    return false;
  Floats<8> x = widen<8>(op.read<Halves<8>>(context, 0));
  Floats<8> size =
      __builtin_elementwise_abs(x) * static_cast<float>(getScale(context));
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
  op.write(context, __builtin_convertvector(codes, Vec<uint8_t, 8>));
  return true;
}

//===----------------------------------------------------------------------===//
// Accumulators
//===----------------------------------------------------------------------===//

/// No term is large enough to overflow a sum, or fine enough to leave a
/// subnormal one.
template <int Count>
INLINE void accumulate(Context &context, Words<Count> sums,
                       Floats<Count> terms) {
  writeBytes(&context.sums,
             roundModerate<Count>(context, flush<Count>(sums) + terms));
}

template <int Count, bool Squares>
INLINE bool addLanes(Context &context, const Operation &op) {
  Floats<Count> x = widen<Count>(op.read<Halves<Count>>(context, 0));
  accumulate<Count>(context, readBytes<Words<Count>>(&context.sums),
                    Squares ? x * x : x);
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

//===----------------------------------------------------------------------===//
// Matrix products
//===----------------------------------------------------------------------===//

constexpr int kUnits = ipu::kNumAmpUnits;
using Doubles = Vec<double, kUnits>;

/// At least the largest exponent among the finite values that are not zero,
/// less the smallest.
template <int Count>
INLINE int getSpread(Halves<Count> bits) {
  Halves<Count> size = bits & uint16_t{Half::kSign - 1};
  size = size >= Half::kExponent ? Halves<Count>(0) : size;
  return (__builtin_reduce_max(size) >> Half::kMantissaBits) -
         (__builtin_reduce_min(size - uint16_t{1}) >> Half::kMantissaBits);
}

template <ipu::AmpType Type>
INLINE bool widenWeights(Context &context, const Operation &) {
  Tile &tile = *context.tile;
  WidenedWeights &widened = tile.widened;
  for (int unit = 0; unit < kUnits; ++unit) {
    const uint64_t *row = &tile.weights[unit * tile.weights.size() / kUnits];
    if constexpr (Type == ipu::AmpType::F8) {
      const auto *codes = reinterpret_cast<const uint8_t *>(row);
#pragma unroll
      for (int k = 0; k < 32; ++k)
        widened.values[k][unit] = kQuarters[codes[k]];
    } else if constexpr (Type == ipu::AmpType::F16) {
      Floats<16> values = widen<16>(readBytes<Halves<16>>(row));
#pragma unroll
      for (int k = 0; k < 16; ++k)
        widened.values[k][unit] = values[k];
    } else {
      Floats<8> values = flush<8>(readBytes<Words<8>>(row));
#pragma unroll
      for (int k = 0; k < 8; ++k)
        widened.values[k][unit] = values[k];
    }
  }
  if constexpr (Type == ipu::AmpType::F16)
    widened.spread = getSpread<256>(readBytes<Halves<256>>(&tile.weights));
  widened.type = Type;
  return true;
}

template <ipu::AmpType Type>
INLINE const WidenedWeights &getWeights(Context &context, const Operation &op) {
  if (LLVM_UNLIKELY(context.tile->widened.type != Type))
    vectorized<widenWeights<Type>>(context, op);
  return context.tile->widened;
}

/// The dot products of one phase. As doubles they must be exact.
template <size_t Count>
INLINE Doubles multiply(const WidenedWeights &weights, int phase,
                        std::array<double, Count> x) {
  Doubles dots = 0;
#pragma unroll
  for (size_t i = 0; i < Count; ++i)
    dots += readBytes<Doubles>(weights.values[phase * Count + i]) * x[i];
  return dots;
}

/// Adds to the sums, and gives the queue, which is still to be shifted.
INLINE Words<kUnits> addDots(Context &context, int phase, Doubles dots) {
  const Accumulators &sums = phase == 0 ? context.queue : context.sums;
  auto queue =
      readBytes<Words<kUnits>>(phase == 0 ? &context.sums : &context.queue);
  accumulate<kUnits>(context, readBytes<Words<kUnits>>(&sums),
                     __builtin_convertvector(dots, Floats<kUnits>));
  return queue;
}

INLINE bool finishWithHalves(Context &context, const Operation &op,
                             Doubles dots) {
  Words<kUnits> queue = addDots(context, op.phase, dots);
  Words<kUnits> partials =
      encode<4>(widen<4>(op.read<Halves<4>>(context, 1))).xyzwxyzwxyzwxyzw;
  writeBytes(&context.queue,
             __builtin_shufflevector(queue, partials, 2, 3, 4, 5, 6, 7, 16, 17,
                                     10, 11, 12, 13, 14, 15, 18, 19));
  auto results = __builtin_bit_cast(Floats<4>, Words<4>(queue.s0189));
  return writeHalves<4>(context, op, narrow(context, results));
}

/// Eight products of F143 values span 39 bits.
INLINE bool ampOfQuarters(Context &context, const Operation &op) {
  if (context.fpFormats != (csr::kWeightsF143 | csr::kRegistersF143))
    return false;
  const WidenedWeights &weights = getWeights<ipu::AmpType::F8>(context, op);
  const auto *codes =
      reinterpret_cast<const uint8_t *>(&context.registers[op.sources[0]]);
  Lanes<8> x;
#pragma unroll
  for (int i = 0; i < 8; ++i)
    x[i] = kQuarters[codes[i]];
  return finishWithHalves(context, op,
                          multiply(weights, op.phase, x) * getScale(context));
}

INLINE bool ampOfHalves(Context &context, const Operation &op) {
  // A double's digits, less those of a product and two for adding four.
  constexpr int kMostSpread = 53 - 2 * (Half::kMantissaBits + 1) - 2;
  const WidenedWeights &weights = getWeights<ipu::AmpType::F16>(context, op);
  auto bits = op.read<Halves<4>>(context, 0);
  if (getSpread<4>(bits) + weights.spread > kMostSpread)
    return false;
  auto x = __builtin_convertvector(widen<4>(bits), Vec<double, 4>);
  return finishWithHalves(
      context, op, multiply(weights, op.phase, Lanes<4>{x.x, x.y, x.z, x.w}));
}

INLINE bool ampOfSingles(Context &context, const Operation &op) {
  const WidenedWeights &weights = getWeights<ipu::AmpType::F32>(context, op);
  Doubles dots =
      multiply(weights, op.phase, Lanes<1>{Single::decode(op.get(context, 0))});
  Doubles size = __builtin_elementwise_abs(dots);
  if (any((size > 0x1p100) | ((size < 0x1p-100) & (size != 0))))
    return false;

  Words<kUnits> queue = addDots(context, op.phase, dots);
  Words<8> partials = op.read<Words<2>>(context, 1).xyxyxyxy;
  Words<8> chain = op.phase % 2 ? queue.hi : queue.lo;
  op.write(context, Words<2>(chain.xy));
  chain = __builtin_shufflevector(chain, partials, 2, 3, 4, 5, 6, 7, 8, 9);
  if (op.phase % 2)
    queue.hi = chain;
  else
    queue.lo = chain;
  writeBytes(&context.queue, queue);
  return true;
}

Handler processor::getVectorHandler(ipu::Opcode opcode) {
  if (!hasVectors())
    return nullptr;
  using enum ipu::Opcode;

#define BOTH_WIDTHS(SUFFIX, ATTEMPT, FUNCTION)                                 \
  case F16v2##SUFFIX:                                                          \
    return vectorized<ATTEMPT<2, FUNCTION>>;                                   \
  case F16v4##SUFFIX:                                                          \
    return vectorized<ATTEMPT<4, FUNCTION>>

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
  case F16v2clamp:     return vectorized<clamp<2>>;
  case F16v4clamp:     return vectorized<clamp<4>>;
  case F16v2exp:       return vectorized<lookUp<F16v2exp>>;
  case F16v2exp2:      return vectorized<lookUp<F16v2exp2>>;
  case F16v2tanh:      return vectorized<lookUp<F16v2tanh>>;
  case F16v2sigm:      return vectorized<lookUp<F16v2sigm>>;
  case F16v4sum:       return vectorized<addNeighbours>;
  case F16tof32:       return vectorized<halvesToSingles<1>>;
  case F16v2tof32:     return vectorized<halvesToSingles<2>>;
  case F32tof16:       return vectorized<singlesToHalves<1>>;
  case F32v2tof16:     return vectorized<singlesToHalves<2>>;
  case F32v4tof16:     return vectorized<singlesToHalves<4>>;
  case F8v2tof16:      return vectorized<quartersToHalves<2>>;
  case F8v4tof16:      return vectorized<quartersToHalves<4>>;
  case F16v8tof8:      return vectorized<halvesToQuarters>;
  case F16v4acc:       return vectorized<addLanes<4, false>>;
  case F16v8acc:       return vectorized<addLanes<8, false>>;
  case F16v8sqacc:     return vectorized<addLanes<8, true>>;
  case F16v4gacc:      return vectorized<getSums>;
  case F16v4mix:       return vectorized<mix>;
  case F8v8hihov4amp:  return getWidestHandler<ampOfQuarters>();
  case F16v4hihov4amp: return getWidestHandler<ampOfHalves>();
  case F32sisov2amp:   return getWidestHandler<ampOfSingles>();
  default:             return nullptr;
    // clang-format on
  }
#undef BOTH_WIDTHS
}
