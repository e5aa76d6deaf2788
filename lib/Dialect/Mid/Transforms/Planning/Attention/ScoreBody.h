//===- ScoreBody.h - What happens to a score, as one body -------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_ATTENTION_SCOREBODY_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_ATTENTION_SCOREBODY_H

#include "tile/Dialect/Mid/IR/MidOps.h"

#include "llvm/Support/Error.h"

namespace tile::mid {

/// The steps between attention's first product and its softmax. Making one does
/// not change the model.
struct ScoreBody {
  /// What an argument of the body holds at each row-major position of the
  /// scores: an element of `tensor`, or if that is null the number itself.
  struct Source {
    mlir::Value tensor;
    Strides positions;

    bool operator==(const Source &) const = default;
  };

  /// Follows `scores` back to `product`, through the ops `between` them. The
  /// maps that make masks from positions join the body if `inlinesMasks`.
  static llvm::Expected<ScoreBody>
  get(mlir::Value scores, GemmOp product,
      const llvm::SetVector<mlir::Operation *> &between, bool inlinesMasks);

  mlir::Value getResult() const { return block->back().getOperand(0); }
  /// Drops the ops and the sources that the result does not need.
  void prune();

  /// It takes the score, and then one value for each source.
  std::unique_ptr<mlir::Block> block;
  SmallVector<Source, 2> sources;
};

/// If `body` hides from each row the keys after some last one, takes that out
/// of it and returns the last keys. The scores are [batch, rows, keys]. If only
/// a factor is left, that may move into the softmax's `scale`.
std::optional<Strides> takeCausality(ScoreBody &body, ArrayRef<int64_t> shape,
                                     double &scale);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_ATTENTION_SCOREBODY_H
