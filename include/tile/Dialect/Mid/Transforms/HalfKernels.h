//===- HalfKernels.h - What the F16 kernels can take ------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_HALFKERNELS_H
#define TILE_DIALECT_MID_TRANSFORMS_HALFKERNELS_H

#include "tile/Dialect/Mid/IR/Elements.h"

namespace tile::mid {

/// The kernels of softmax and layernorm keep a row on few tiles. Wider rows
/// might not fit there, and are faster as maps and reduces, which spread them
/// over the card.
constexpr int64_t kWidestRow = 16384;

/// Whether `op` may take elements of this type in F16.
bool mayBeHalf(mlir::Operation *op, mlir::Type type);

/// F16 if that holds `elements` exactly, and otherwise F32.
mlir::Type getHalfOrSingle(const Elements &elements);

/// The softmax kernel rounds its scale to F16, and the scale must take a
/// saturated mask to where the exponential is zero.
inline bool isUsableScale(double scale) {
  return scale >= 0x1p-8 && scale <= 0x1p8;
}

/// The input of a softmax: `scale` times `elements`.
struct Scores {
  Elements elements;
  double scale = 1;

  /// Moves a constant factor of at least `least` into the scale, if the kernel
  /// can apply it for `op`. Returns whether there was one.
  bool takeFactor(mlir::Operation *op, double least = 0);
};

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_HALFKERNELS_H
