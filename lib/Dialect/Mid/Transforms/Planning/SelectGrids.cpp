//===- SelectGrids.cpp - Plans a model, and leaves its finalists ----------===//

#include "Attention/Attention.h"
#include "FuseKernels.h"
#include "MemoryChecks.h"
#include "Models.h"
#include "Products.h"
#include "WindowModels.h"

#include "tile/Dialect/Mid/Transforms/Planning.h"
#include "tile/Planner/DotProducts.h"
#include "tile/Target/Machine/Machine.h"

#include "mlir/Transforms/RegionUtils.h"

namespace tile::mid {
#define GEN_PASS_DEF_SELECTGRIDSPASS
#include "tile/Dialect/Mid/Transforms/Planning.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

static llvm::Error checkGrid(Operation *op, const Grid &grid, int numTiles) {
  if (auto attention = dyn_cast<AttentionOp>(op))
    return checkGrid(getAttention(attention), grid, numTiles);
  if (auto mix = dyn_cast<MixOp>(op))
    return mid::checkGrid(mix, grid, numTiles);
  if (auto conv = dyn_cast<ConvOp>(op))
    return checkGrid(getConvolution(conv), grid, numTiles);
  if (auto joint = dyn_cast<JointGemmOp>(op))
    return checkGrid(getJointProduct(joint.getLhs(), joint.getResults(),
                                     joint.getFp8Scale()),
                     grid, numTiles);
  return checkGrid(getProduct(cast<GemmOp>(op)), grid, numTiles);
}

static LogicalResult parseGrid(Operation *op, StringRef text, int numTiles,
                               PinnedGrids &grids) {
  if (text == "auto")
    return success();
  Grid grid;
  if (llvm::Error error = Grid::parse(text).moveInto(grid))
    return emitError(op->getLoc(), toString(std::move(error)));
  if (grids.try_emplace(op, grid).first->second != grid)
    return emitError(op->getLoc())
           << (isa<AttentionOp>(op)
                   ? "streamed attention has one grid for both products, not "
                   : "GEMMs that run as one have one grid, not ")
           << grids[op].str() << " and " << text;
  if (llvm::Error error = checkGrid(op, grid, numTiles))
    return emitError(op->getLoc())
           << "grid " << text
           << " is impossible here: " << toString(std::move(error));
  return success();
}

/// Gives a grid to each part of the first GEMMs.
static FailureOr<PinnedGrids>
parseGrids(func::FuncOp function, ArrayRef<std::string> texts, int numTiles) {
  auto gemms = getProducts(function);
  if (texts.size() > gemms.size())
    return emitError(function.getLoc())
           << texts.size() << " grids were given, but the model has "
           << gemms.size() << " GEMMs";

  PinnedGrids grids;
  for (auto [text, parts] : llvm::zip(texts, gemms)) {
    auto listed = llvm::to_vector(llvm::split(text, ';'));
    if (listed.size() == 1)
      listed.resize(parts.size(), text);
    if (listed.size() != parts.size())
      return emitError(parts.front()->getLoc())
             << "this GEMM runs in " << parts.size() << " parts, not "
             << listed.size();
    for (auto [own, part] : llvm::zip(listed, parts))
      if (failed(parseGrid(part, own, numTiles, grids)))
        return failure();
  }
  return grids;
}

/// The inverse of parseGrids.
static ArrayAttr printGrids(func::FuncOp function, const PinnedGrids &grids) {
  SmallVector<Attribute> texts;
  for (ArrayRef<Operation *> parts : getProducts(function)) {
    SmallVector<std::string> listed;
    for (Operation *part : parts)
      if (grids.contains(part))
        listed.push_back(grids.at(part).str());
    texts.push_back(
        StringAttr::get(function.getContext(), llvm::join(listed, ";")));
  }
  return ArrayAttr::get(function.getContext(), texts);
}

static PinnedGrids getGrids(const ModelGraph &model, const Plan &plan,
                            Router &router) {
  PinnedGrids grids;
  for (auto [node, subject, choice] :
       llvm::zip(model.graph.nodes, model.subjects, plan.choices))
    if (StringRef name = node.candidates[choice].name; !name.empty())
      grids[subject.value.getDefiningOp()] = llvm::cantFail(Grid::parse(name));
  for (auto [node, grid] : staggerGrids(model.graph, plan, router))
    grids[model.subjects[node].value.getDefiningOp()] = grid;
  return grids;
}

namespace {
struct SelectGridsPass : mid::impl::SelectGridsPassBase<SelectGridsPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    OpKernels::getDependentDialects(registry);
  }

  void runOnOperation() override {
    if (failed(run()))
      signalPassFailure();
  }

  LogicalResult run();
  FailureOr<func::FuncOp> getModel();
};
} // namespace

FailureOr<func::FuncOp> SelectGridsPass::getModel() {
  keepOnlyEntry(getOperation());
  auto functions = getOperation().getOps<func::FuncOp>();
  if (!llvm::hasSingleElement(functions))
    return emitError(getOperation().getLoc(), "expected exactly one function");
  if (tiles < 1 || tiles > kNumTiles)
    return emitError(getOperation().getLoc())
           << "the number of tiles must be from 1 to " << kNumTiles << ", not "
           << tiles.getValue();
  return *functions.begin();
}

LogicalResult SelectGridsPass::run() {
  FailureOr<func::FuncOp> function = getModel();
  if (failed(function) || failed(checkPlannable(*function)) ||
      failed(checkEvenShares(*function, tiles)))
    return failure();
  // Grids are counted among the GEMMs that matter to the results.
  IRRewriter rewriter(&getContext());
  (void)runRegionDCE(rewriter, function->getBody());
  FailureOr<PinnedGrids> pinned = parseGrids(*function, grids, tiles);
  if (failed(pinned))
    return failure();

  OpKernels kernels(&getContext());
  Router router(kernels.getCompiler(), tiles);
  FailureOr<ModelGraph> open = buildModelGraph(
      *function, {*pinned, hostReplicatesInputs}, router, kernels);
  if (failed(open))
    return failure();
  std::vector<Plan> plans =
      findFinalists(open->graph, router, skip + finalists);
  if (failed(kernels.getCompiler().getStatus()) ||
      failed(checkPlan(*function, *open, plans.front())))
    return failure();

  auto *dialect = getContext().getLoadedDialect<MidDialect>();
  dialect->getTilesAttrHelper().setAttr(getOperation(),
                                        rewriter.getI64IntegerAttr(tiles));
  rewriter.setInsertionPoint(*function);
  for (size_t rank = std::min<size_t>(skip, plans.size() - 1);
       rank < plans.size(); ++rank) {
    // Planning again with just its grids makes those reproduce the finalist.
    PinnedGrids chosen = getGrids(*open, plans[rank], router);
    ModelGraph model = *buildModelGraph(
        *function, {chosen, hostReplicatesInputs}, router, kernels);
    Plan plan = findBestPlan(model.graph, router);
    func::FuncOp planned =
        materializePlan(rewriter, *function, model, plan, router);
    fuseKernels(planned, kernels);
    planned.setName((function->getName() + "." + Twine(rank)).str());
    dialect->getPlanAttrHelper().setAttr(
        planned, PlanAttr::get(&getContext(), rank, plan.cost.cycles,
                               printGrids(*function, chosen)));
  }
  function->erase();
  return success();
}
