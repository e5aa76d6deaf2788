//===- UpdateState.cpp - Makes updates of globals happen in place ---------===//

#include "tile/Dialect/Mid/Transforms/StatePasses.h"

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"

#include "mlir/Transforms/RegionUtils.h"

namespace tile::mid {
#define GEN_PASS_DEF_UPDATESTATEPASS
#include "tile/Dialect/Mid/Transforms/StatePasses.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// The operand of which `value` is the next version: the whole of an update, or
/// what a repeat starts from. A repeat's condition has none.
static OpOperand *getEarlierVersion(Value value) {
  if (auto update = value.getDefiningOp<UpdateOp>())
    return &update.getWholeMutable();
  auto repeat = value.getDefiningOp<RepeatOp>();
  if (!repeat || repeat.getNumResults() != repeat.getCarried().size())
    return nullptr;
  unsigned number = cast<OpResult>(value).getResultNumber();
  return repeat.getConditional() && number == 0 ? nullptr
                                                : &repeat->getOpOperand(number);
}

/// The versions that lead from a load to `store`, the last first, if the global
/// may as well hold each in turn.
static std::optional<SmallVector<Value>> findVersions(StoreOp store) {
  SmallVector<Value> versions;
  Value value = skipReshapes(store.getValue());
  while (OpOperand *earlier = getEarlierVersion(value)) {
    versions.push_back(value);
    value = skipReshapes(earlier->get());
  }
  auto load = value.getDefiningOp<LoadOp>();
  if (!load || load.getGlobals() != store.getGlobals() ||
      load.getGlobals().size() != 1 || load->getBlock() != store->getBlock())
    return std::nullopt;
  for (Operation *op = load->getNextNode(); op != store; op = op->getNextNode())
    if (getAccessedGlobals(op).contains(store.getGlobals()[0]))
      return std::nullopt;
  return versions;
}

static void replaceByLoad(RewriterBase &rewriter, Value value,
                          ArrayAttr globals) {
  rewriter.replaceAllUsesWith(value, LoadOp::create(rewriter, value.getLoc(),
                                                    value.getType(), globals));
}

/// Has `repeat` no longer carry the value of this `number`, which it ignores.
static void dropCarried(RewriterBase &rewriter, RepeatOp repeat,
                        unsigned number) {
  repeat.getBody()->getTerminator()->eraseOperand(number);
  repeat.getBody()->eraseArgument(number);
  repeat.getCarriedMutable().erase(number);
  BitVector dropped(repeat.getNumResults());
  rewriter.eraseOpResults(repeat, dropped.set(number));
}

/// Returns the store that the body of `repeat` then ends with.
static StoreOp moveInto(RewriterBase &rewriter, RepeatOp repeat,
                        unsigned number, ArrayAttr globals) {
  Operation *yield = repeat.getBody()->getTerminator();
  rewriter.setInsertionPoint(yield);
  auto store = StoreOp::create(rewriter, repeat.getLoc(),
                               yield->getOperand(number), globals);
  rewriter.setInsertionPointToStart(repeat.getBody());
  replaceByLoad(rewriter, repeat.getCarriedArguments()[number], globals);
  rewriter.setInsertionPointAfter(repeat);
  replaceByLoad(rewriter, repeat.getResult(number), globals);
  dropCarried(rewriter, repeat, number);
  return store;
}

static void updateInPlace(func::FuncOp function) {
  SmallVector<StoreOp> pending;
  function.walk([&](StoreOp store) { pending.push_back(store); });
  IRRewriter rewriter(function.getContext());
  for (size_t next = 0; next < pending.size(); ++next) {
    std::optional<SmallVector<Value>> versions = findVersions(pending[next]);
    if (!versions)
      continue;
    ArrayAttr globals = pending[next].getGlobals();
    rewriter.eraseOp(pending[next]);
    for (Value version : *versions) {
      if (auto repeat = version.getDefiningOp<RepeatOp>()) {
        pending.push_back(moveInto(rewriter, repeat,
                                   cast<OpResult>(version).getResultNumber(),
                                   globals));
        continue;
      }
      auto update = version.getDefiningOp<UpdateOp>();
      rewriter.setInsertionPoint(update);
      StoreAtOp::create(rewriter, update.getLoc(), update.getPart(),
                        update.getPositions(), globals, update.getType(),
                        update.getDistinct());
      replaceByLoad(rewriter, update, globals);
      rewriter.eraseOp(update);
    }
  }
  (void)runRegionDCE(rewriter, function.getBody());
}

/// Moves `load` and its views down to the first op that reads it, or that
/// writes its global.
static void sink(LoadOp load) {
  Globals globals = getAccessedGlobals(load);
  SetVector<Operation *> moved;
  moved.insert(load);
  DenseSet<Operation *> users;
  auto addUsers = [&](Operation *op) {
    for (Operation *user : op->getUsers())
      users.insert(load->getBlock()->findAncestorOpInBlock(*user));
  };
  addUsers(load);
  Operation *op = load->getNextNode();
  for (; op->getNextNode() && !intersect(getWrittenGlobals(op), globals);
       op = op->getNextNode()) {
    if (!users.contains(op))
      continue;
    if (!isa<ViewOp, arith::ExtFOp, arith::TruncFOp>(op))
      break;
    moved.insert(op);
    addUsers(op);
  }
  for (Operation *member : moved)
    member->moveBefore(op);
}

/// Moves `store` up to the op that makes its value, or that names its global.
static void hoist(StoreOp store) {
  Globals globals = getAccessedGlobals(store);
  Operation *source = store.getValue().getDefiningOp(), *place = store;
  for (Operation *op = store->getPrevNode();
       op && op != source && !intersect(getAccessedGlobals(op), globals);
       op = op->getPrevNode())
    place = op;
  store->moveBefore(place);
}

namespace {
struct UpdateStatePass : mid::impl::UpdateStatePassBase<UpdateStatePass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!isEntry(function) || getAccessedGlobals(function).empty())
      return;
    updateInPlace(function);
    SmallVector<Operation *> accesses;
    function.walk([&](StateAccess op) { accesses.push_back(op); });
    for (Operation *op : accesses)
      if (auto load = dyn_cast<LoadOp>(op))
        sink(load);
    for (Operation *op : accesses)
      if (auto store = dyn_cast<StoreOp>(op))
        hoist(store);
  }
};
} // namespace
