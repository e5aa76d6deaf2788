//===- PartitionCards.cpp - Cuts a model for several cards ----------------===//

#include "tile/Dialect/Mid/Transforms/Partition.h"

#include "../../Planning/Graph/ModelGraph.h"
#include "Cuts.h"
#include "Stages.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidRecipeOps.h"
#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Dialect/Mid/Transforms/Fp8Products.h"
#include "tile/Planner/Graph.h"
#include "tile/Support/Error.h"
#include "tile/Target/Machine/Machine.h"

#include "mlir/Transforms/RegionUtils.h"

namespace tile::mid {
#define GEN_PASS_DEF_PARTITIONCARDSPASS
#include "tile/Dialect/Mid/Transforms/Partition.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// Writes out `repeat`, unless it is too long, so that it can be rolled again.
static void unrollMarking(RepeatOp repeat) {
  for (Operation &op : llvm::reverse(*repeat.getBody()))
    if (!isa<YieldOp, ViewOp>(op)) {
      op.setAttr(kEndsLayerAttrName, UnitAttr::get(op.getContext()));
      break;
    }
  Operation *before = repeat->getPrevNode(), *after = repeat->getNextNode();
  if (failed(unroll(repeat))) {
    repeat.walk([](Operation *op) { op->removeAttr(kEndsLayerAttrName); });
    return;
  }
  // Layers are recognised by one view each of what was iterated over.
  DenseSet<Operation *> written;
  for (Operation *op = before ? before->getNextNode()
                              : &after->getBlock()->front();
       op != after; op = op->getNextNode()) {
    written.insert(op);
    auto view = dyn_cast<ViewOp>(op);
    auto inner = view ? view.getSource().getDefiningOp<ViewOp>() : nullptr;
    if (!written.contains(inner) || !isHostValue(getRoot(inner)))
      continue;
    view.setViewAttr(ViewAttr::get(
        op->getContext(),
        View(inner.getView().getValue()).append(view.getView().getValue())));
    view.getSourceMutable().assign(inner.getSource());
  }
}

/// Writes out the repeats whose iterations have weights of their own.
static void unrollLayers(func::FuncOp function) {
  for (Block *body : getCallBodies(function))
    for (auto repeat : llvm::to_vector(body->getOps<RepeatOp>()))
      if (llvm::any_of(repeat.getIterated(), isUploadedOnce) &&
          !ProductOp::findAll(repeat).empty())
        unrollMarking(repeat);
  IRRewriter rewriter(function.getContext());
  (void)runRegionDCE(rewriter, function.getBody());
}

static std::string describeLargestPart(const Cutter &cutter) {
  auto [bytes, op] = cutter.findLargestPart();
  auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
  return llvm::formatv(
      "{0:N} bytes of parameters and state must share a card with {1}{2}",
      int64_t(bytes), isa<RepeatOp>(op) ? "one loop" : "one op",
      place ? llvm::formatv(", at {0}:{1}", place.getFilename().strref(),
                            place.getLine())
                  .str()
            : "");
}

double mid::getResidentBytes(func::FuncOp function) {
  double bytes = 0;
  for (const Resident &resident : Tasks(function, kNumTiles).residents)
    bytes += resident.bytes;
  return bytes;
}

llvm::Expected<int> mid::countCards(ModuleOp module, double bytes) {
  OwningOpRef<func::FuncOp> copy =
      (*module.getOps<func::FuncOp>().begin()).clone();
  unrollLayers(*copy);
  Tasks tasks(*copy, kNumTiles);
  Cutter cutter(tasks);
  if (cutter.findLargestPart().first > bytes)
    return llvm::createStringError(describeLargestPart(cutter));
  return cutter.countStages(bytes);
}

SmallVector<ModuleOp> mid::getCardModules(ModuleOp module) {
  auto cards = llvm::to_vector(module.getOps<ModuleOp>());
  return cards.empty() ? SmallVector<ModuleOp>{module} : cards;
}

llvm::Expected<Wiring> mid::getWiring(ModuleOp card) {
  Wiring wiring;
  for (auto [name, ports] : {std::pair(kArgumentsAttrName, &wiring.arguments),
                             std::pair(kResultsAttrName, &wiring.results)})
    if (auto texts = card->getAttrOfType<ArrayAttr>(name))
      for (Attribute text : texts)
        if (llvm::Error error =
                Port::parse(isa<StringAttr>(text)
                                ? cast<StringAttr>(text).strref()
                                : "")
                    .moveInto(ports->emplace_back()))
          return error;
  return wiring;
}

namespace {
struct PartitionCardsPass
    : mid::impl::PartitionCardsPassBase<PartitionCardsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (cards == 1)
      return markAllAnalysesPreserved();
    if (failed(run(getOperation())))
      signalPassFailure();
  }

  LogicalResult run(ModuleOp module);
};
} // namespace

LogicalResult PartitionCardsPass::run(ModuleOp module) {
  if (cards < 1 || cards > kMostCards || tiles < 1 || tiles > kNumTiles)
    return emitError(module.getLoc())
           << "expected from 1 to " << kMostCards << " cards, of 1 to "
           << kNumTiles << " tiles";
  keepOnlyEntry(module);
  auto functions = module.getOps<func::FuncOp>();
  if (findPasses(module) || !llvm::hasSingleElement(functions))
    return emitError(module.getLoc(),
                     "expected one imported function, for the whole batch");
  func::FuncOp function = *functions.begin();
  if (failed(checkPlannable(function)))
    return failure();

  unrollLayers(function);
  Tasks tasks(function, tiles);
  Cutter cutter(tasks);
  if (cutter.getMostStages() < cards)
    return emitError(function.getLoc())
           << "the model cannot be cut into " << cards.getValue()
           << " parts, but at most into " << cutter.getMostStages()
           << "; a loop stays on one card, and so do the ops that share state";
  std::optional<std::vector<int>> cardOf =
      cutter.cut(cards, double(planner::getAvailableBytes()) * tiles);
  if (!cardOf)
    return emitError(function.getLoc())
           << "the model does not fit on " << cards.getValue() << " cards";
  outlineStages(function, tasks, *cardOf, cards);
  return success();
}
