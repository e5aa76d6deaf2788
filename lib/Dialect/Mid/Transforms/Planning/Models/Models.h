//===- Models.h - Shared parts of the ops' planning models ------*- C++ -*-===//
//
// Most ops run on the tiles that hold their result. A *rule* for such an op is
// a class with two static functions:
//
//   std::optional<Signature> derive(Op, Layout anchor, const Choice &)
//     The forms of results and operands when the first result is cut like
//     `anchor`. The rule may change the anchor's order and padding.
//   Calls getCalls(Op, OpKernels &, const Signature &, const Shard &)
//     The calls for one shard of the first result.
//
// An op that ends in one kernel over its only result has `getSweep` in place of
// `getCalls`, and so can be fused.
//
// `attachRule` makes the op's interfaces out of them, so that costing, checking
// and lowering cannot disagree.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_MODELS_MODELS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_MODELS_MODELS_H

#include "tile/Dialect/Mid/IR/MidFlatOps.h"
#include "tile/Dialect/Mid/IR/MidLayerOps.h"
#include "tile/Dialect/Mid/Transforms/MidInterfaces.h"
#include "tile/Dialect/Mid/Transforms/OpKernels.h"
#include "tile/Planner/Layouts.h"
#include "tile/Planner/Router.h"

namespace tile::mid {

void attachAttentionModels(mlir::MLIRContext &context);
void attachElementwiseModels(mlir::MLIRContext &context);
void attachGemmModels(mlir::MLIRContext &context);
void attachGenericModels(mlir::MLIRContext &context);
void attachNormModels(mlir::MLIRContext &context);
void attachSoftmaxModels(mlir::MLIRContext &context);

/// The sizes and the type of a GEMM.
planner::Product getProduct(GemmOp op);
/// Those of the GEMMs that take `lhs` to `results`, if they run as one.
planner::Product getJointProduct(mlir::Value lhs, mlir::ValueRange results,
                                 std::optional<int> fp8Scale);

/// What a rule is told besides the anchor.
struct Choice {
  int numTiles;
  /// Asks for the first result in FP8, at this scale.
  std::optional<int> fp8Scale;
};

struct Signature {
  SmallVector<planner::Form, 1> results;
  SmallVector<planner::Form, 3> operands;
  std::optional<int> fp8Scale = std::nullopt;
};

/// A rule, applied to one op.
struct Rule {
  function_ref<std::optional<Signature>(Layout, const Choice &)> derive;
  function_ref<planner::Calls(OpKernels &, const Signature &, const Shard &)>
      getCalls;
  bool takesEpilogue;
};

/// The layouts of the operands' producers, and fresh ones, of this shape.
SmallVector<Layout> getAnchors(ArrayRef<int64_t> shape,
                               const PlanningContext &context);
/// The shard that is longest along every dimension.
Shard getLargestShard(const Layout &layout);

/// Adds the candidate for `signature`, unless there is one, and returns it.
planner::Candidate *addCandidate(const Signature &signature,
                                 const planner::Calls &calls,
                                 planner::Router &router,
                                 std::vector<planner::Candidate> &candidates);
std::vector<planner::Candidate>
getRuleCandidates(mlir::Operation *op, const PlanningContext &context,
                  Rule rule);
/// Clones `op` with the candidate's types.
SmallVector<mlir::Value> cloneWithForms(mlir::OpBuilder &builder,
                                        mlir::Operation *op,
                                        const planner::Candidate &candidate,
                                        mlir::ValueRange operands);
/// `value` in exactly this form, which it satisfies: it may have zero padding.
mlir::Value forgetPadding(mlir::OpBuilder &builder, mlir::Value value,
                          const planner::Form &form);
/// The signature that a planned op has, and whether it gives what is `wanted`.
Signature getSignature(mlir::Operation *op);
bool hasSignature(mlir::Operation *op, const std::optional<Signature> &wanted);

/// y <- x, and a row that the kernel repeats; all in F16.
Signature getRowwiseSignature(const Layout &anchor, int numTiles);

/// So many F32 statistics for each row, beside every shard that has part of it.
planner::Form getStatisticsForm(const Layout &rows, int64_t count = 2);

/// Row-major, with the last dimension padded to a multiple if it needs it.
Layout toRowMajor(Layout layout, int64_t multiple = 1);
/// A shard as rows of its last dimension, padding included.
inline OpKernels::Rows getRows(const Shard &shard) {
  return {shard.size() / shard.padded.back(), shard.padded.back()};
}
/// The host saturates at the card's own FP8, where a cast gives NaN.
inline bool canHostGive(CastOp cast) { return !isFp8(cast.getType()); }
inline ScalarType getScalarTypeOf(mlir::Value value) {
  return *getScalarType(mlir::getElementTypeOrSelf(value));
}

template <typename OpRule>
concept SweepRule = requires { OpRule::getSweep; };

template <typename Op, typename OpRule>
planner::Calls getRuleCalls(Op op, OpKernels &kernels,
                            const Signature &signature, const Shard &shard) {
  if constexpr (SweepRule<OpRule>)
    return kernels.getCalls(OpRule::getSweep(op, kernels, signature, shard),
                            shard,
                            signature.results.front().layout.zeroPadding);
  else
    return OpRule::getCalls(op, kernels, signature, shard);
}

template <typename Op, typename OpRule>
struct FusibleModel : Fusible::ExternalModel<FusibleModel<Op, OpRule>, Op> {
  bool isElementwise(mlir::Operation *op) const {
    return !llvm::isa<GemmOp, ReduceOp, LayerNormOp, NormalizeOp, RmsNormOp>(
        op);
  }

  Sweeper getSweeper(mlir::Operation *op, OpKernels &kernels) const {
    return std::bind_front(OpRule::getSweep, llvm::cast<Op>(op),
                           std::ref(kernels), getSignature(op));
  }
};

template <typename Op, typename OpRule>
struct TileLocalModel
    : TileLocal::ExternalModel<TileLocalModel<Op, OpRule>, Op> {
  bool hasSuitableLayouts(mlir::Operation *op, OpKernels &) const {
    Signature actual = getSignature(op);
    return hasSignature(op, OpRule::derive(llvm::cast<Op>(op),
                                           actual.results.front().layout,
                                           {getNumTiles(op), actual.fp8Scale}));
  }
  void
  forEachCall(mlir::Operation *op, OpKernels &kernels,
              function_ref<void(int, const planner::Calls &)> visit) const {
    Signature signature = getSignature(op);
    const Layout &anchor = signature.results.front().layout;
    for (const Piece &piece : anchor.getPieces())
      visit(piece.tile,
            getRuleCalls<Op, OpRule>(llvm::cast<Op>(op), kernels, signature,
                                     anchor.getShard(piece.shard)));
  }
};

template <typename Op, typename OpRule>
struct PlannableModel
    : Plannable::ExternalModel<PlannableModel<Op, OpRule>, Op> {
  std::vector<planner::Candidate>
  getCandidates(mlir::Operation *op, const PlanningContext &context) const {
    auto typed = llvm::cast<Op>(op);
    return getRuleCandidates(op, context,
                             {std::bind_front(OpRule::derive, typed),
                              std::bind_front(getRuleCalls<Op, OpRule>, typed),
                              SweepRule<OpRule>});
  }
  SmallVector<mlir::Value> materialize(mlir::Operation *op,
                                       mlir::OpBuilder &builder,
                                       const planner::Candidate &candidate,
                                       mlir::ValueRange operands) const {
    return cloneWithForms(builder, op, candidate, operands);
  }
};

template <typename Op, typename OpRule>
void attachRule(mlir::MLIRContext &context) {
  Op::template attachInterface<PlannableModel<Op, OpRule>,
                               TileLocalModel<Op, OpRule>>(context);
  if constexpr (SweepRule<OpRule>)
    Op::template attachInterface<FusibleModel<Op, OpRule>>(context);
}

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_MODELS_MODELS_H
