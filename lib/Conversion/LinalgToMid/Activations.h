//===- Activations.h - Functions that have a library kernel -----*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALGTOMID_ACTIVATIONS_H
#define TILE_LIB_CONVERSION_LINALGTOMID_ACTIVATIONS_H

#include "tile/Support/LLVM.h"

namespace tile::importer {

/// An F16 function of one variable that is zero far below zero. It is known by
/// its values, so no spelling of it needs a pattern.
struct Activation {
  /// The mid op that computes it from one operand.
  StringRef opName;
  float (*function)(float);
  /// How far a model's value at x may lie from `function`'s, in units of
  /// min(|x|, 1).
  float tolerance;
};

ArrayRef<Activation> getActivations();

} // namespace tile::importer

#endif // TILE_LIB_CONVERSION_LINALGTOMID_ACTIVATIONS_H
