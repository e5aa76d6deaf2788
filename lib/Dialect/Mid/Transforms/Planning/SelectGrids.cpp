//===- SelectGrids.cpp - Plans a model, and leaves its finalists ----------===//

#include "Attention/Attention.h"
#include "FuseKernels.h"
#include "Graph/MemoryChecks.h"
#include "Models/Models.h"
#include "Models/WindowModels.h"
#include "ShareRelayouts.h"

#include "tile/Dialect/Mid/Transforms/GemmNumbers.h"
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
/// Plans the calls of a function one after the other. Finalists differ in the
/// plan of the first, and in the smaller plans that any has to fall back on.
class FinalistPlanner {
public:
  FinalistPlanner(func::FuncOp function, ModelGraphOptions options,
                  int numTiles)
      : function(function), bodies(getPlanningOrder(function)),
        options(std::move(options)), kernels(function.getContext()),
        router(kernels.getCompiler(), numTiles) {}

  /// The `count` best but the first `skip`, and then the smaller ones.
  FailureOr<SmallVector<OwningOpRef<func::FuncOp>>> run(size_t skip,
                                                        size_t count);

private:
  /// The grids of a call's best plans, in order.
  using Ranking = std::vector<PinnedGrids>;

  ModelGraphOptions getOptions(Block *body, int64_t excessBytes) const;
  FailureOr<Ranking> rankPlans(Block *body, const ModelGraphOptions &given,
                               size_t count);
  /// The finalist of this `rank`, with the `lead` grids for the first call and
  /// the plans of `followersRank` for the others.
  FailureOr<OwningOpRef<func::FuncOp>> build(const PinnedGrids &lead,
                                             size_t rank, size_t followersRank);

  func::FuncOp function;
  SmallVector<Block *> bodies;
  ModelGraphOptions options;
  OpKernels kernels;
  Router router;
  /// The most plans that any call but the first has had.
  size_t numFollowersPlans = 1;
  /// Parameters that turned out to need storing whole, which all plans so far
  /// have missed.
  SmallVector<Value> copies;
};
} // namespace

/// `excessBytes` is what earlier calls take beyond an even share of parameters.
ModelGraphOptions FinalistPlanner::getOptions(Block *body,
                                              int64_t excessBytes) const {
  ModelGraphOptions own = options;
  if (bodies.size() > 1)
    own.otherParameterBytes =
        getParameterShare(function, router.getNumTiles()) -
        getParameterShare(body->getParentOp(), router.getNumTiles());
  own.otherEntryBytes = own.otherParameterBytes + excessBytes;
  return own;
}

FailureOr<FinalistPlanner::Ranking>
FinalistPlanner::rankPlans(Block *body, const ModelGraphOptions &given,
                           size_t count) {
  FailureOr<ModelGraph> open = buildModelGraph(*body, given, router, kernels);
  if (failed(open) ||
      (body == bodies.front() &&
       failed(checkProgramLength(function, given.grids, &*open))))
    return failure();
  for (Value copy : open->copies)
    if (!options.whole.contains(copy))
      copies.push_back(copy);
  std::vector<Plan> plans = findFinalists(open->graph, router, count);
  if (failed(kernels.getCompiler().getStatus()) ||
      (copies.empty() && failed(checkPlan(function, *open, plans.front()))))
    return failure();
  Ranking ranking;
  for (const Plan &plan : plans)
    ranking.push_back(getGrids(*open, plan, router));
  return ranking;
}

FailureOr<OwningOpRef<func::FuncOp>>
FinalistPlanner::build(const PinnedGrids &lead, size_t rank,
                       size_t followersRank) {
  PlannedFunction planned(function);
  PinnedGrids chosen;
  int64_t excessBytes = 0;
  double logarithms = 0;
  for (Block *body : bodies) {
    ModelGraphOptions own = getOptions(body, excessBytes);
    own.residents = &planned.residents;
    Ranking ranking = {lead};
    if (body != bodies.front()) {
      inheritGrids(*body, chosen, own.grids);
      FailureOr<Ranking> found = rankPlans(body, own, /*count=*/1);
      if (failed(found))
        return failure();
      ranking = std::move(*found);
      numFollowersPlans = std::max(numFollowersPlans, ranking.size());
    }
    // Planning again with just its grids makes those reproduce the finalist.
    own.grids = ranking[std::min(followersRank, ranking.size() - 1)];
    chosen.insert_range(own.grids);
    ModelGraph model = *buildModelGraph(*body, own, router, kernels);
    Plan plan = findBestPlan(model.graph, router);
    planned.materialize(model, plan, router);
    excessBytes =
        std::max(excessBytes, plan.residentBytes - model.graph.parameterBytes) +
        plan.cost.codeBytes;
    logarithms += std::log(plan.cost.cycles + 1);
  }

  func::FuncOp result = *planned.function;
  shareRelayouts(result);
  fuseKernels(result, kernels);
  result.setName((function.getName() + "." + Twine(rank)).str());
  int64_t meanCycles = std::llround(std::exp(logarithms / bodies.size())) - 1;
  MLIRContext *context = function.getContext();
  MidDialect::PlanAttrHelper(context).setAttr(
      result,
      PlanAttr::get(context, rank, meanCycles, printGrids(function, chosen)));
  return std::move(planned.function);
}

FailureOr<SmallVector<OwningOpRef<func::FuncOp>>>
FinalistPlanner::run(size_t skip, size_t count) {
  // Each finalist has all other calls planned and lowered again.
  constexpr size_t kMostWithFollowers = 2;
  if (bodies.size() > 1)
    count = std::min(count, kMostWithFollowers);
  FailureOr<Ranking> leads =
      rankPlans(bodies.front(), getOptions(bodies.front(), 0), skip + count);
  if (failed(leads))
    return failure();

  size_t last = leads->size() - 1;
  size_t lastWanted = std::min(std::max<size_t>(skip + count, 1) - 1, last);
  SmallVector<OwningOpRef<func::FuncOp>> finalists;
  for (size_t rank = std::min(skip, last);
       rank <= last || rank < lastWanted + numFollowersPlans; ++rank) {
    auto finalist = build((*leads)[std::min(rank, last)], rank,
                          std::max(rank, lastWanted) - lastWanted);
    if (failed(finalist))
      return failure();
    if (!copies.empty()) {
      options.whole.insert_range(std::exchange(copies, {}));
      return run(skip, count);
    }
    finalists.push_back(std::move(*finalist));
  }
  return finalists;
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
  numberProducts(*function);
  FailureOr<PinnedGrids> pinned = parseGrids(*function, grids, tiles);
  if (failed(pinned) || failed(checkProgramLength(*function, *pinned)))
    return failure();

  MidDialect::TilesAttrHelper(&getContext())
      .setAttr(getOperation(), rewriter.getI64IntegerAttr(tiles));
  auto planned =
      FinalistPlanner(*function, {*pinned, hostReplicatesInputs}, tiles)
          .run(skip, finalists);
  if (failed(planned))
    return failure();
  for (OwningOpRef<func::FuncOp> &finalist : *planned)
    finalist.release();
  function->erase();
  return success();
}
