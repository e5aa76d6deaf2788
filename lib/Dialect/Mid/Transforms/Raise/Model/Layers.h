//===- Layers.h - Layers that are written out, and their repeat -*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_RAISE_MODEL_LAYERS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_RAISE_MODEL_LAYERS_H

#include "tile/Dialect/Mid/IR/MidOps.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace tile::mid {

/// The ops that might belong to one of `fewestLayers` layers or more. Rarer
/// work, such as preparing a mask in the midst of the first, is left out.
struct OpSequence {
  OpSequence(mlir::Block &block, size_t fewestLayers, bool onlyParameters);

  /// Whether layers may neither take inputs nor give results of their own.
  bool onlyParameters;
  SmallVector<mlir::Operation *> ops;
  /// Equal for ops that do the same work.
  SmallVector<mlir::Operation *> kinds;
  llvm::DenseMap<mlir::Operation *, size_t> positions;
};

/// For each value that some repeat has stacked, all the members of that stack.
using KnownStacks =
    llvm::DenseMap<mlir::Value, std::shared_ptr<SmallVector<mlir::Value>>>;

/// A way from a value of each layer to a result of the function.
struct Exit {
  /// The value, as the first layer has it.
  mlir::Value source;
  /// The views and casts that follow it, in some layer.
  SmallVector<mlir::Operation *, 2> steps;
  /// For each layer the operand of the return, if it takes this way.
  SmallVector<mlir::OpOperand *> returned;
};

/// A run cut into whole layers.
class Layers {
public:
  Layers(const OpSequence &sequence, size_t begin, size_t period, size_t count)
      : sequence(&sequence), begin(begin), period(period), count(count) {}

  /// Works out what is carried, and returns whether the layers can be rolled.
  bool analyze();
  /// The elements that it carries, and then whether it begins with a map, which
  /// could else be the epilogue of the kernel before it.
  std::pair<int64_t, bool> getCost() const;
  size_t getCount() const { return count; }
  size_t getNumOps() const { return period * count; }
  /// Whether it would store parameters again that others have stacked.
  bool disagreesWith(const KnownStacks &known) const;
  void addStacksTo(KnownStacks &known) const;
  void roll();

private:
  mlir::Operation *getOp(size_t layer, size_t step) const {
    return sequence->ops[begin + layer * period + step];
  }
  /// The layer that `op` is in, if any.
  std::optional<size_t> findLayer(mlir::Operation *op) const {
    size_t offset = sequence->positions.lookup_or(op, SIZE_MAX) - begin;
    return offset < period * count ? std::optional(offset / period)
                                   : std::nullopt;
  }
  /// What stands, in `layer`, for a value that the first layer computes.
  mlir::Value translate(mlir::Value value, size_t layer) const {
    return getOp(layer, sequence->positions.at(value.getDefiningOp()) - begin)
        ->getResult(llvm::cast<mlir::OpResult>(value).getResultNumber());
  }
  /// What each layer has in the place of an operand of the first.
  SmallVector<mlir::Value> getValues(size_t step, unsigned operand) const {
    return llvm::map_to_vector(llvm::seq(count), [&](size_t layer) {
      return getOp(layer, step)->getOperand(operand);
    });
  }
  bool classify(ArrayRef<mlir::Value> values);
  bool addExits(size_t layer, mlir::Value source, mlir::OpOperand &use,
                SmallVector<mlir::Operation *, 2> steps = {});
  bool escapes(size_t layer, mlir::Value value);
  bool copiesParameters() const;

  const OpSequence *sequence;
  size_t begin, period, count;
  /// Each carried value as it enters the first layer, and as it leaves that.
  llvm::SetVector<std::pair<mlir::Value, mlir::Value>> carried;
  /// The members of each stack that the repeat needs.
  SmallVector<SmallVector<mlir::Value>> stacks;
  SmallVector<Exit, 0> exits;
};

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_RAISE_MODEL_LAYERS_H
