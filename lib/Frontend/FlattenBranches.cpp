//===- FlattenBranches.cpp - Computes both branches, and selects ----------===//

#include "Rewriting.h"

#include "tile/Frontend/MixedOps.h"
#include "tile/Frontend/UseConditions.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

namespace tile::frontend {
#define GEN_PASS_DEF_FLATTENBRANCHESPASS
#include "tile/Frontend/Passes.h.inc"
} // namespace tile::frontend

using namespace mlir;
using namespace tile;
using namespace tile::frontend;

static bool mayDivideByZero(Operation *op) {
  return isIntegerDivision(op) && !matchPattern(op->getOperand(1), m_NonZero());
}

/// `value` if `condition` is `takenIf`, and otherwise `harmless`.
static Value selectIfTaken(OpBuilder &builder, Value condition, bool takenIf,
                           Value value, TypedAttr harmless) {
  Value other = arith::ConstantOp::create(builder, value.getLoc(), harmless);
  if (!takenIf)
    std::swap(value, other);
  return arith::SelectOp::create(builder, value.getLoc(), condition, value,
                                 other);
}

/// Has a skipped `store` write what its global holds already.
static void guardStore(RewriterBase &rewriter, Operation *store,
                       Value condition, bool takenIf) {
  rewriter.setInsertionPoint(store);
  Value yes = store->getOperand(0);
  Value no = MixedOpsInterface::find(store)->createLoad(rewriter, store);
  if (!takenIf)
    std::swap(yes, no);
  Value chosen =
      arith::SelectOp::create(rewriter, store->getLoc(), condition, yes, no);
  rewriter.modifyOpInPlace(store, [&] { store->setOperand(0, chosen); });
}

/// Makes `op` harmless where its branch is skipped, as it is if `condition` is
/// not `takenIf`.
static void guard(RewriterBase &rewriter, Operation *op, Value condition,
                  bool takenIf) {
  auto replaceIfSkipped = [&](OpOperand &operand, TypedAttr harmless) {
    rewriter.setInsertionPoint(op);
    Value guarded =
        selectIfTaken(rewriter, condition, takenIf, operand.get(), harmless);
    rewriter.modifyOpInPlace(op, [&] { operand.set(guarded); });
  };
  if (getRole(op) == Role::Store)
    guardStore(rewriter, op, condition, takenIf);
  else if (isa<cf::AssertOp>(op) || getRole(op) == Role::Assertion)
    replaceIfSkipped(op->getOpOperand(0),
                     rewriter.getOneAttr(op->getOperand(0).getType()));
  else if (auto test = dyn_cast<scf::ConditionOp>(op))
    replaceIfSkipped(test.getConditionMutable(), rewriter.getBoolAttr(false));
  else if (mayDivideByZero(op))
    replaceIfSkipped(op->getOpOperand(1),
                     rewriter.getOneAttr(op->getOperand(1).getType()));
  // A guarded index would no longer be linear, and so no longer be a view.
  else if (isa<tensor::ExtractOp, tensor::ExtractSliceOp, tensor::InsertOp,
               tensor::InsertSliceOp>(op))
    rewriter.modifyOpInPlace(
        op, [&] { op->setAttr(kSpeculatedAttrName, rewriter.getUnitAttr()); });
}

/// Whether `region` makes tensors in F16, whose overflow fails a call.
static bool mayOverflow(Region &region) {
  bool narrows = region.getParentOfType<func::FuncOp>()->hasAttr("mid.narrow");
  auto isHalf = [&](Type type) {
    auto tensor = dyn_cast<TensorType>(type);
    return tensor && (narrows ? tensor.getElementType().isFloat()
                              : tensor.getElementType().isF16());
  };
  return llvm::any_of(region.getOps(), [&](Operation &op) {
    return llvm::any_of(op.getResultTypes(), isHalf);
  });
}

/// Whether `value` is a tensor of floats that may differ between calls.
static bool isFloatData(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type || !type.hasStaticShape() || !type.getElementType().isFloat())
    return false;
  if (Operation *op = value.getDefiningOp())
    return op->getNumOperands() + op->getNumRegions() > 0 ||
           getRole(op) == Role::Load;
  auto argument = cast<BlockArgument>(value);
  auto function = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
  return !function ||
         !function.getArgAttr(argument.getArgNumber(), "mid.parameter");
}

/// Has a branch compute on NaN where it is skipped. Nothing takes that to an
/// infinity.
static void hideData(RewriterBase &rewriter, scf::IfOp branch, Region &region,
                     bool takenIf) {
  SetVector<Value> read;
  getUsedValuesDefinedAbove(region, read);
  region.walk([&](Operation *op) {
    if (getRole(op) == Role::Load)
      read.insert(op->getResult(0));
  });
  for (Value data : llvm::make_filter_range(read, isFloatData)) {
    if (region.isAncestor(data.getParentRegion()))
      rewriter.setInsertionPointAfterValue(data);
    else
      rewriter.setInsertionPoint(branch);
    auto type = cast<RankedTensorType>(data.getType());
    APFloat nan = APFloat::getQNaN(
        cast<FloatType>(type.getElementType()).getFloatSemantics());
    Value hidden = selectIfTaken(rewriter, branch.getCondition(), takenIf, data,
                                 DenseElementsAttr::get(type, nan));
    rewriter.replaceUsesWithIf(data, hidden, [&](OpOperand &use) {
      return use.getOwner() != hidden.getDefiningOp() &&
             region.isAncestor(use.getOwner()->getParentRegion());
    });
  }
}

/// Moves the ops of one of the regions of `branch` before it, and gives what
/// that region yielded.
static SmallVector<Value> speculate(RewriterBase &rewriter, scf::IfOp branch,
                                    bool takenIf) {
  Region &region = takenIf ? branch.getThenRegion() : branch.getElseRegion();
  if (region.empty())
    return {};
  if (mayOverflow(region))
    hideData(rewriter, branch, region, takenIf);
  region.walk<WalkOrder::PreOrder>([&](Operation *op) {
    // The body of such an op cannot see the condition.
    if (op->hasTrait<OpTrait::IsIsolatedFromAbove>())
      return WalkResult::skip();
    guard(rewriter, op, branch.getCondition(), takenIf);
    return WalkResult::advance();
  });
  Operation *yield = region.front().getTerminator();
  SmallVector<Value> results(yield->getOperands());
  rewriter.eraseOp(yield);
  rewriter.inlineBlockBefore(&region.front(), branch);
  return results;
}

static void flattenBranch(RewriterBase &rewriter, scf::IfOp branch) {
  SmallVector<Value> results = speculate(rewriter, branch, true);
  SmallVector<Value> others = speculate(rewriter, branch, false);
  rewriter.setInsertionPoint(branch);
  for (auto [result, other] : llvm::zip_equal(results, others))
    result = rewriter.createOrFold<arith::SelectOp>(
        branch.getLoc(), branch.getCondition(), result, other);
  rewriter.replaceOp(branch, results);
}

namespace {
struct FlattenBranches
    : frontend::impl::FlattenBranchesPassBase<FlattenBranches> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation().walk(
        [&](scf::IfOp branch) { flattenBranch(rewriter, branch); });
  }
};
} // namespace
