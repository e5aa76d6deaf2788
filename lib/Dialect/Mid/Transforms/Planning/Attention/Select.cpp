//===- Select.cpp - Chooses between attention's plans ---------------------===//
//
// Each plan is priced as a small model of its own, in which plain copies stand
// for the neighbours.
//
//===----------------------------------------------------------------------===//

#include "Attention.h"
#include "Graph/MemoryChecks.h"
#include "Models/Models.h"

#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Dialect/Mid/Transforms/GemmNumbers.h"
#include "tile/Dialect/Mid/Transforms/Planning.h"
#include "tile/Target/Machine/Machine.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Remarks.h"

namespace tile::mid {
#define GEN_PASS_DEF_SELECTATTENTIONPASS
#include "tile/Dialect/Mid/Transforms/Planning.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

namespace {
enum class Way { Separate, Streamed, Mixed };

class Judge {
public:
  Judge(MLIRContext *context, int numTiles, int64_t parameterBytes)
      : kernels(context), router(kernels.getCompiler(), numTiles),
        parameterBytes(parameterBytes) {}

  Way choose(AttentionOp op);

private:
  /// A copy of `op` in a function of its own, which lives as long as the judge.
  AttentionOp isolate(AttentionOp op);
  /// The bytes beyond what a tile has, and then the cycles.
  std::pair<int64_t, int64_t> price(func::FuncOp function);
  Way compare(AttentionOp op);

  OpKernels kernels;
  Router router;
  int64_t parameterBytes;
  std::vector<OwningOpRef<func::FuncOp>> functions;
  /// Layers that are written out share one verdict.
  std::vector<std::pair<AttentionOp, Way>> verdicts;
};
} // namespace

/// An op that holds `value` on the tiles, in any layout of rows.
static Value createCopy(ImplicitLocOpBuilder &builder, Value value) {
  auto map = MapOp::create(builder, value.getType(), value);
  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(
      &map.getRegion(), {}, getElementTypeOrSelf(value), builder.getLoc());
  YieldOp::create(builder, body->getArguments());
  return map;
}

AttentionOp Judge::isolate(AttentionOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op.getContext());
  func::FuncOp function = *functions.emplace_back(func::FuncOp::create(
      op.getLoc(), "attention", builder.getFunctionType({}, {})));
  Block *body = function.addEntryBlock();
  builder.setInsertionPointToStart(body);

  IRMapping values;
  DenseMap<std::pair<Value, Type>, Value> roots;
  for (Value operand : op->getOperands()) {
    auto [root, view] = getOrigin(operand);
    Value &held = roots[{root, getElementTypeOrSelf(operand)}];
    if (!held) {
      held = body->addArgument(
          cast<ShapedType>(operand.getType()).clone(view.getSourceShape()),
          op.getLoc());
      // State, like an input, lies wherever its reader wants it.
      if (!isHostValue(root) && !root.getDefiningOp<LoadOp>())
        held = createCopy(builder, held);
    }
    values.map(operand, builder.createOrFold<ViewOp>(held, view));
  }
  auto copy = cast<AttentionOp>(builder.clone(*op, values));
  copy->removeAttr(kGemmNumbersAttrName);
  Value result = copy;
  if (op->hasOneUse() && isa<ViewOp>(*op->user_begin()))
    result = builder.clone(**op->user_begin(), values)->getResult(0);
  func::ReturnOp::create(builder, createCopy(builder, result));
  function.setType(
      builder.getFunctionType(body->getArgumentTypes(), result.getType()));
  return copy;
}

std::pair<int64_t, int64_t> Judge::price(func::FuncOp function) {
  ScopedDiagnosticHandler quiet(function.getContext(), [](Diagnostic &) {});
  FailureOr<ModelGraph> model = buildModelGraph(
      function.front(),
      {PinnedGrids(), /*hostReplicatesInputs=*/false, parameterBytes}, router,
      kernels);
  if (failed(model))
    return {INT64_MAX, 0};
  Plan plan = findBestPlan(model->graph, router);
  return {std::max<int64_t>(0, parameterBytes + plan.getBytes() -
                                   getAvailableBytes()),
          plan.cost.cycles};
}

Way Judge::compare(AttentionOp op) {
  // Separate products hold the scores and the weights at once.
  Attention sizes = getAttention(op);
  int64_t bytes =
      sizes.batch * sizes.queries * sizes.keys *
      (getByteSize(sizes.scoreType) + getByteSize(sizes.weightType));
  if (parameterBytes + bytes / router.getNumTiles() > getAvailableBytes())
    return Way::Streamed;

  IRRewriter rewriter(op.getContext());
  interleaveQueries(rewriter, isolate(op), router.getNumTiles());
  auto streamed = price(*functions.back());
  expandAttention(rewriter, isolate(op));
  auto separate = price(*functions.back());
  auto report = remark::analysis(
      op.getLoc(),
      remark::RemarkOpts::name("attention").category("mid-select-attention"));
  report << remark::metric("streamed", streamed.second)
         << remark::metric("separate", separate.second);
  if (canMix(op)) {
    expandToMix(rewriter, isolate(op));
    auto mixed = price(*functions.back());
    report << remark::metric("mixed", mixed.second);
    if (mixed < std::min(streamed, separate))
      return Way::Mixed;
  }
  return streamed < separate ? Way::Streamed : Way::Separate;
}

Way Judge::choose(AttentionOp op) {
  AttentionOp copy = isolate(op);
  for (auto [known, verdict] : verdicts)
    if (OperationEquivalence::isRegionEquivalentTo(
            known->getParentRegion(), copy->getParentRegion(),
            OperationEquivalence::IgnoreLocations))
      return verdict;
  return verdicts.emplace_back(copy, compare(copy)).second;
}

namespace {
struct SelectAttentionPass
    : mid::impl::SelectAttentionPassBase<SelectAttentionPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    OpKernels::getDependentDialects(registry);
  }

  void runOnOperation() override;
};
} // namespace

void SelectAttentionPass::runOnOperation() {
  func::FuncOp function = getOperation();
  // The planner reports a wrong number of tiles.
  if (!isEntry(function) || tiles < 1 || tiles > kNumTiles)
    return;

  // What the grids ask for, if anything.
  llvm::MapVector<AttentionOp, std::optional<Way>> wishes;
  for (auto [number, ops] : llvm::enumerate(getProducts(function))) {
    auto op = dyn_cast<AttentionOp>(ops.front());
    if (!op)
      continue;
    std::optional<Way> &wish = wishes[op];
    if (number < grids.size() && grids[number] != "auto") {
      std::optional<Grid> grid =
          llvm::expectedToOptional(Grid::parse(grids[number]));
      Way way = !grid || !grid->streamed     ? Way::Separate
                : grid->dotted && canMix(op) ? Way::Mixed
                                             : Way::Streamed;
      wish = std::max(wish.value_or(way), way);
    }
  }
  if (wishes.empty())
    return markAllAnalysesPreserved();

  Judge judge(&getContext(), tiles, getParameterShare(function, tiles));
  IRRewriter rewriter(&getContext());
  for (auto [op, wish] : wishes) {
    Way way = wish ? *wish : judge.choose(op);
    if (way == Way::Streamed)
      interleaveQueries(rewriter, op, tiles);
    else if (way == Way::Mixed)
      expandToMix(rewriter, op);
    else
      expandAttention(rewriter, op);
  }
}
