//===- RandomCase.h - Random machine code -----------------------*- C++ -*-===//

#ifndef TILE_UTILS_FUZZ_RANDOMCASE_H
#define TILE_UTILS_FUZZ_RANDOMCASE_H

#include "tile/Simulator/Processor/Case.h"

namespace tile::processor {

/// A launch of workers that race through random instructions of every form, on
/// ordinary and extreme numbers, and store all that they compute. Most cases
/// keep the rules. Only if `isWild` may a branch or an address depend on data,
/// or one bit of the code be flipped.
Case makeRandomCase(uint32_t seed, bool isWild = true);

} // namespace tile::processor

#endif // TILE_UTILS_FUZZ_RANDOMCASE_H
