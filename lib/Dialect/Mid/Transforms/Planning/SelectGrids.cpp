//===- SelectGrids.cpp - Plans a model, and leaves its finalists ----------===//

#include "ModelGraph.h"
#include "Models.h"

#include "tile/Dialect/Mid/Transforms/Planning.h"
#include "tile/Target/Machine.h"

#include "mlir/Transforms/RegionUtils.h"

namespace tile::mid {
#define GEN_PASS_DEF_SELECTGRIDSPASS
#include "tile/Dialect/Mid/Transforms/Planning.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

using Grids = SmallVector<std::optional<Grid>>;

static FailureOr<Grids> parseGrids(func::FuncOp function,
                                   ArrayRef<std::string> texts, int numTiles) {
  SmallVector<GemmOp> gemms;
  function.walk([&](GemmOp gemm) { gemms.push_back(gemm); });
  if (texts.size() > gemms.size())
    return emitError(function.getLoc())
           << texts.size() << " grids were given, but the model has "
           << gemms.size() << " GEMMs";

  Grids grids;
  for (auto [text, gemm] : llvm::zip(texts, gemms)) {
    std::optional<Grid> &grid = grids.emplace_back();
    if (text == "auto")
      continue;
    if (llvm::Error error = Grid::parse(text).moveInto(grid))
      return emitError(gemm.getLoc(), toString(std::move(error)));
    if (llvm::Error error = checkGrid(getProduct(gemm), *grid, numTiles))
      return emitError(gemm.getLoc())
             << "grid " << text
             << " is impossible here: " << toString(std::move(error));
  }
  return grids;
}

namespace {
/// A tensor, and the least that it takes on the first tile.
struct Claim {
  int64_t bytes;
  Location location;
  StringRef role;
};
} // namespace

/// Placement judges what fits, but only after a lowering whose time grows with
/// the model. This refuses at once a model that is far too large.
static LogicalResult checkClaims(func::FuncOp function,
                                 SmallVector<Claim> claims, int64_t needed) {
  constexpr int64_t kAvailable = kLoadableEnd - kEntryPoint - kKernelCodeBytes -
                                 (kRuntimeStateEnd - kRuntimeStateBegin);
  if (needed <= 3 * kAvailable / 2)
    return success();
  InFlightDiagnostic error = emitError(function.getLoc())
                             << "the model does not fit: tile 0 needs at least "
                             << needed << " bytes for tensors, and "
                             << kAvailable << " are available";
  llvm::stable_sort(claims, [](const Claim &first, const Claim &second) {
    return first.bytes > second.bytes;
  });
  for (const Claim &claim : ArrayRef(claims).take_front(5))
    error.attachNote(claim.location)
        << claim.bytes << " bytes for " << claim.role;
  return error;
}

/// Checks the tensors as if they were spread perfectly, at a byte an element if
/// they may be FP8.
static LogicalResult checkEvenShares(func::FuncOp function, int numTiles) {
  SmallVector<Claim> claims;
  int64_t parameters = 0, largest = 0;
  function.walk([&](Operation *op) {
    if (!isa<Plannable, func::ReturnOp>(op))
      return;
    for (OpOperand &operand : op->getOpOperands()) {
      Value root = getOrigin(operand.get()).root;
      bool parameter = isParameter(root);
      double bytes = getWantedFp8Scale(operand)
                         ? 1
                         : getByteSize(getScalarTypeOf(operand.get()));
      for (int64_t extent : getShapeOf(operand.get()))
        bytes *= extent;
      int64_t share = std::min(bytes / numTiles, 1e15);
      largest = std::max(largest, share);
      if (parameter && root.hasOneUse() &&
          !getOrigin(operand.get()).view.mayRepeat()) {
        share *= std::max<int64_t>(getNumMembers(root), 1);
        parameters += share;
      }
      claims.push_back(
          {share, root.getLoc(), parameter ? "this parameter" : "this tensor"});
    }
  });
  return checkClaims(function, claims, std::max(parameters, largest));
}

static LogicalResult checkPlan(func::FuncOp function, const ModelGraph &model,
                               const Plan &plan) {
  SmallVector<Claim> claims;
  for (auto [node, subject, choice] :
       llvm::zip(model.graph.nodes, model.subjects, plan.choices))
    claims.push_back({node.candidates[choice].bytes, subject.value.getLoc(),
                      "the operands and results of this op"});
  return checkClaims(function, claims, plan.residentBytes + plan.peakBytes);
}

static Grids getGrids(const ModelGraph &model, const Plan &plan) {
  Grids grids;
  for (auto [node, choice] : llvm::zip(model.graph.nodes, plan.choices))
    if (StringRef name = node.candidates[choice].name; !name.empty())
      grids.push_back(llvm::cantFail(Grid::parse(name)));
  return grids;
}

namespace {
struct SelectGridsPass : mid::impl::SelectGridsPassBase<SelectGridsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(run()))
      signalPassFailure();
  }

  LogicalResult run();
  FailureOr<func::FuncOp> getModel();
};
} // namespace

FailureOr<func::FuncOp> SelectGridsPass::getModel() {
  auto functions = getOperation().getOps<func::FuncOp>();
  if (!llvm::hasSingleElement(functions) ||
      !(*functions.begin()).getBody().hasOneBlock() ||
      (*functions.begin())->hasAttr(MidDialect::PlanAttrHelper::getNameStr()))
    return emitError(
        getOperation().getLoc(),
        "expected one function, of one block, that is not planned");
  if (tiles < 1 || tiles > kNumTiles)
    return emitError(getOperation().getLoc())
           << "the number of tiles must be from 1 to " << kNumTiles << ", not "
           << tiles.getValue();
  return *functions.begin();
}

LogicalResult SelectGridsPass::run() {
  FailureOr<func::FuncOp> function = getModel();
  if (failed(function) || failed(checkEvenShares(*function, tiles)))
    return failure();
  // Grids are counted among the GEMMs that matter to the results.
  IRRewriter rewriter(&getContext());
  (void)runRegionDCE(rewriter, function->getBody());
  FailureOr<Grids> pinned = parseGrids(*function, grids, tiles);
  if (failed(pinned))
    return failure();

  Router router(tiles);
  FailureOr<ModelGraph> open =
      buildModelGraph(*function, {*pinned, hostReplicatesInputs}, router);
  if (failed(open))
    return failure();
  std::vector<Plan> plans =
      findFinalists(open->graph, router, skip + finalists);
  if (failed(checkPlan(*function, *open, plans.front())))
    return failure();

  auto *dialect = getContext().getLoadedDialect<MidDialect>();
  dialect->getTilesAttrHelper().setAttr(getOperation(),
                                        rewriter.getI64IntegerAttr(tiles));
  rewriter.setInsertionPoint(*function);
  for (size_t rank = std::min<size_t>(skip, plans.size() - 1);
       rank < plans.size(); ++rank) {
    // Planning again with just its grids makes those reproduce the finalist.
    Grids chosen = getGrids(*open, plans[rank]);
    ModelGraph model =
        *buildModelGraph(*function, {chosen, hostReplicatesInputs}, router);
    Plan plan = findBestPlan(model.graph, router);
    func::FuncOp planned =
        materializePlan(rewriter, *function, model, plan, router);
    planned.setName((function->getName() + "." + Twine(rank)).str());
    auto names = llvm::map_to_vector(chosen, [&](auto &grid) -> Attribute {
      return rewriter.getStringAttr(grid->str());
    });
    dialect->getPlanAttrHelper().setAttr(
        planned, PlanAttr::get(&getContext(), rank, plan.cost.cycles,
                               rewriter.getArrayAttr(names)));
  }
  function->erase();
  return success();
}
