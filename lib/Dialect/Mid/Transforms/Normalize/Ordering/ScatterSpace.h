//===- ScatterSpace.h - The structure of a scatter's indices ----*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ORDERING_SCATTERSPACE_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ORDERING_SCATTERSPACE_H

#include "LineBuilder.h"

#include "tile/Dialect/Mid/IR/MidOrderingOps.h"

namespace tile::mid {

/// Frontends give a full index for each update, though most of it only counts
/// along. This finds the *box* of the inputs that such indices keep to, and
/// leaves one computed index into the rest of it.
class ScatterSpace {
public:
  /// The numbers of some axes, outermost first.
  using Axes = SmallVector<int, 6>;

  ScatterSpace(LineBuilder &flat, ScatterOp op);

  /// Updates and box share the `batch` axes, along which the computed index
  /// varies, and the `columns`, along which it does not. Along the `series`,
  /// updates may meet. The computed index chooses among the `slots`.
  Axes batch, columns, series, slots;
  /// The axes of the updates, and of the box.
  Axes updates, box;

  int64_t getSize(const Axes &axes) const;
  /// For each point of `to`, its position in a tensor of the axes `from`. An
  /// index that `to` lacks is 0.
  Strides getAccess(const Axes &from, const Axes &to) const;
  mlir::Value arrange(mlir::Value value, const Axes &from,
                      const Axes &to) const {
    return flat.read(value, getAccess(from, to));
  }

  /// Over batch and series, the i32 slot of each update. One that is dropped
  /// has the number of slots.
  mlir::Value getTargets() const;
  mlir::Value extractBox(mlir::Value input) const;
  mlir::Value insertBox(mlir::Value contents, mlir::Value input) const;
  /// A scatter that only replaces as a mid.update, or null if that is dearer.
  mlir::Value createUpdate(ScatterOp op) const;

private:
  /// How the box lies along one dimension of the inputs.
  struct Span {
    int64_t offset = 0, step = 1, extent = 1;
    /// The axis of the updates that moves along it, if its index is known.
    std::optional<int> axis = std::nullopt;
    bool isComputed = false;
  };

  LineBuilder &flat;
  Shape inputShape;
  SmallVector<Span> spans;
  /// For each axis.
  Shape extents;
  /// For each of the slots' axes.
  Values computed;
};

inline ScatterSpace::Axes operator+(ScatterSpace::Axes outer,
                                    const ScatterSpace::Axes &inner) {
  outer.append(inner);
  return outer;
}

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ORDERING_SCATTERSPACE_H
