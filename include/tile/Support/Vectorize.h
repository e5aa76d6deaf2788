//===- Vectorize.h - Loops compiled for the running CPU ---------*- C++ -*-===//

#ifndef TILE_SUPPORT_VECTORIZE_H
#define TILE_SUPPORT_VECTORIZE_H

// Only some CPUs can fuse a multiply and an add, and results must not differ.
#pragma STDC FP_CONTRACT OFF

namespace tile {

#ifdef __x86_64__
template <typename Loops>
[[gnu::target("avx2,fma,f16c"), gnu::flatten]] auto runWithAvx2(Loops loops) {
  return loops();
}
#endif

/// Calls `loops`, of which there is a second copy for CPUs with wide vectors.
/// The functions that it calls are part of that copy if they are always
/// inlined.
template <typename Loops>
auto vectorized(Loops loops) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return runWithAvx2(loops);
#endif
  return loops();
}

} // namespace tile

#endif // TILE_SUPPORT_VECTORIZE_H
