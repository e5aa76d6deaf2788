//===- Vectors.h - What the vector handlers share ---------------*- C++ -*-===//
//
// They are written once in Clang's portable vectors, and inlined into a copy
// for each kind of CPU.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SIMULATOR_PROCESSOR_VECTORS_H
#define TILE_LIB_SIMULATOR_PROCESSOR_VECTORS_H

#include "Numbers.h"

// Functions that pass wide vectors are all inlined, so they have no ABI.
#pragma clang diagnostic ignored "-Wpsabi"
#define INLINE [[gnu::always_inline]] static inline

namespace tile::processor {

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

#ifdef __x86_64__
template <TeamHandler Run>
[[gnu::target("avx2,fma,f16c"),
  gnu::noinline]] void runWithAvx2(Team team, const Operation &op) {
  Run(team, op);
}

template <TeamHandler Run>
[[gnu::target("avx512f,avx512vl,avx512bw,avx512dq")]] void
runWithAvx512(Team team, const Operation &op) {
  Run(team, op);
}
#endif

/// The best copy of `Run` for this CPU, or null if it lacks even AVX2.
template <TeamHandler Run, bool UsesWideVectors = false>
TeamHandler vectorize() {
#ifdef __x86_64__
  if constexpr (UsesWideVectors)
    if (__builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq"))
      return runWithAvx512<Run>;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return runWithAvx2<Run>;
  return nullptr;
#else
  return Run;
#endif
}

/// Calls `attempt(member, op, index)` for each member. It must have the effect
/// of the plain handler, or else change nothing and return false.
template <typename Attempt>
INLINE void attemptEach(Team team, const Operation &op, Attempt attempt) {
  Tile &tile = *team.front()->tile;
  Operation copy = op;
  for (size_t index = 0; index < team.size(); ++index) {
    Context *member = tile.current = team[index];
    bool isDone = false;
    if (LLVM_LIKELY(!(member->fpControl & ipu::csr::kStochasticRounding)))
        [[clang::always_inline]]
      isDone = attempt(*member, copy, index);
    if (LLVM_UNLIKELY(!isDone))
      op.run(*member, op);
  }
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

[[gnu::noinline]] inline Halves<4>
roundExtremes(Context &context, Floats<4> values, Halves<4> bits) {
  for (int i = 0; i < 4; ++i) {
    if (std::isnan(values[i])) {
      raiseEvent(context, ipu::csr::kInvalid);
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
  // NOLINTNEXTLINE(misc-redundant-expression): only NaN differs from itself.
  return values == values ? __builtin_bit_cast(Words<Count>, values)
                          : Words<Count>(Single::kQuietNan);
}

/// Single::round, for results that can neither overflow nor be subnormal.
template <int Count>
INLINE Words<Count> roundModerate(Context &context, Floats<Count> values) {
  if (LLVM_LIKELY(!any(values != values)))
    return __builtin_bit_cast(Words<Count>, values);
  raiseEvent(context, ipu::csr::kInvalid);
  return encode<Count>(values);
}

/// Adds `terms` to `sums` and stores them. No term is large enough to overflow
/// a sum, or fine enough to leave a subnormal one.
template <int Count>
INLINE void accumulate(Context &context, Words<Count> sums,
                       Floats<Count> terms) {
  writeBytes(&context.sums,
             roundModerate<Count>(context, flush<Count>(sums) + terms));
}

/// What `f16v4cmac` adds. The products are exact, so it does not matter whether
/// they are fused.
INLINE Floats<2> getDotsOfPairs(Halves<4> x, Halves<4> y) {
  Floats<4> products = widen<4>(x) * widen<4>(y);
  return products.even + products.odd + 0;
}

/// Quarter::decode of F143.
inline const auto kQuarters =
    tabulate<256>([](int bits) { return Quarter::decode(bits, true); });

} // namespace tile::processor

#endif // TILE_LIB_SIMULATOR_PROCESSOR_VECTORS_H
