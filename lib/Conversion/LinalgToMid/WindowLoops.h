//===- WindowLoops.h - The parts that a window's loops play -----*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALGTOMID_WINDOWLOOPS_H
#define TILE_LIB_CONVERSION_LINALGTOMID_WINDOWLOOPS_H

#include "tile/Target/Layout/Window.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace tile::importer {

/// A linalg op that slides a window over an image, as in a convolution or a
/// pooling.
struct WindowLoops {
  /// A dimension of the image that the window slides along.
  struct Axis {
    unsigned dim;
    /// The loops over the outputs and, unless there is just one, the taps.
    unsigned output;
    std::optional<unsigned> tap;
  };

  /// `weights` is null for a pooling.
  static std::optional<WindowLoops> match(mlir::linalg::LinalgOp op,
                                          mlir::OpOperand &image,
                                          mlir::OpOperand *weights);

  /// [batch, spatial..., channels] <- a tensor that stands for the image, but
  /// may have other spatial extents
  View getImages(ArrayRef<int64_t> shape) const;
  /// [taps..., channels, columns] <- weights
  View getWeights(mlir::OpOperand &weights) const;
  /// the op's result <- [batch, outputs..., columns], in a tensor of any
  /// `shape`
  View getResult(ArrayRef<int64_t> shape) const;

  int64_t count(ArrayRef<unsigned> loops) const;

  mlir::linalg::LinalgOp op;
  Shape ranges;
  /// The dimension of the image that each loop moves along, if any.
  SmallVector<unsigned> imageDims;
  /// A pooling's channels are groups, as those of a depthwise convolution are.
  SmallVector<unsigned> batch, groups, channels, columns;
  SmallVector<Axis, 3> axes;
  /// Without padding.
  Window window;
};

} // namespace tile::importer

#endif // TILE_LIB_CONVERSION_LINALGTOMID_WINDOWLOOPS_H
