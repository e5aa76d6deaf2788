//===- Mosaic.h - A tensor as the pieces written into it --------*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_MOSAIC_H
#define TILE_LIB_FRONTEND_MOSAIC_H

#include "tile/Support/LLVM.h"

#include "mlir/IR/Builders.h"

#include <map>

namespace tile::frontend {

/// A slice whose strides are 1.
struct Box {
  SmallVector<int64_t> offsets, sizes;
};

/// `value`, with extents of 1 added or dropped so that it has `shape`.
mlir::Value reshapeUnitDims(mlir::ImplicitLocOpBuilder &builder,
                            mlir::Value value, ArrayRef<int64_t> shape);

/// Follows writes to a tensor without carrying them out, and puts together what
/// is read from the pieces that lie there. All accesses together make a number
/// of ops that is in step with their own.
class Mosaic {
public:
  Mosaic(mlir::ImplicitLocOpBuilder &builder, mlir::Value start);

  /// `value` has the sizes of `box`, but for extents of 1.
  void write(const Box &box, mlir::Value value);
  /// The result has `shape`, which differs from the box only by extents of 1.
  mlir::Value read(const Box &box, ArrayRef<int64_t> shape);
  mlir::Value readAll();

private:
  struct Piece {
    Box box;
    mlir::Value value;
  };

  /// At depth `d`, a region lies in one piece, or is cut along dimension `d`
  /// into slabs, which are listed by where they begin.
  struct Region {
    size_t countPieces() const;

    size_t piece = 0;
    std::map<int64_t, Region> slabs;
  };

  void restart(mlir::Value start);
  /// Comes before each access.
  void limitFragments();
  /// Has the last piece cover its box in `region`.
  void cover(Region &region, size_t dim);
  /// Makes a slab of `region` begin at `position`.
  void cut(Region &region, size_t dim, int64_t position);
  /// The part `box` of `region`.
  mlir::Value assemble(const Region &region, size_t dim, Box box);
  mlir::Value slice(const Piece &piece, const Box &box);

  mlir::ImplicitLocOpBuilder &builder;
  /// The first is the whole tensor.
  std::vector<Piece> pieces;
  Region root;
  /// How many more fragments the accesses so far may make or read.
  int64_t credit = 0;
};

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_MOSAIC_H
