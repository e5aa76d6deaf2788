//===- PeelRows.cpp - Skips the rows of a last layer that go unread -------===//

#include "Computations.h"
#include "Graph/MemoryChecks.h"
#include "Models/Models.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Dialect/Mid/Transforms/Planning.h"
#include "tile/Target/Machine/Machine.h"

#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/RegionUtils.h"

namespace tile::mid {
#define GEN_PASS_DEF_PEELROWSPASS
#include "tile/Dialect/Mid/Transforms/Planning.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// The positions of the elements in `rows` of a matrix.
static Strides getPositions(Strides rows, int64_t width) {
  rows.offset *= width;
  for (int64_t &stride : rows.strides)
    stride *= width;
  rows.append(width, 1);
  return rows.coalesce();
}

/// The rows that `op` reads of a matrix, if it reads a few of them whole.
static std::optional<Strides> getRowsRead(ViewOp op) {
  constexpr int64_t kLeastSaving = 4;
  ArrayRef<int64_t> shape = getShapeOf(op.getSource());
  std::optional<Strides> positions = op.getView().getValue().getStrides();
  if (shape.size() != 2 || !positions || positions->size() % shape[1] != 0 ||
      kLeastSaving * positions->size() > getNumElements(shape))
    return std::nullopt;
  std::optional<Strides> rows =
      positions->after({0, {positions->size() / shape[1]}, {shape[1]}});
  if (!rows)
    return std::nullopt;
  rows->offset /= shape[1];
  for (int64_t &stride : rows->strides)
    stride /= shape[1];
  if (getPositions(*rows, shape[1]) != positions->coalesce())
    return std::nullopt;
  return rows->coalesce();
}

/// Whether `op` gives a matrix, and computes each of its rows alone.
static bool isRowwise(Operation *op) {
  return isa_and_present<AddOp, CastOp, GeluOp, GemmOp, LayerNormOp, MapOp,
                         RmsNormOp>(op) &&
         getShapeOf(op->getResult(0)).size() == 2 &&
         !(isa<MapOp>(op) && llvm::is_contained(getIndexedDims(op), 0));
}

/// Whether an operand of such an op has a row for each of the result's.
static bool hasOwnRows(OpOperand &operand) {
  Operation *op = operand.getOwner();
  return isa<GemmOp>(op) ? operand.getOperandNumber() == 0
                         : getShapeOf(operand.get()).front() ==
                               getShapeOf(op->getResult(0)).front();
}

namespace {
/// Finds the matrices of which only some rows are read. Within a repeat that is
/// said of the last iteration.
class RowDemands {
public:
  explicit RowDemands(func::FuncOp function) {
    function.walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
      for (Value result : op->getResults())
        visit(result);
    });
  }

  /// Null if all rows of `value` are needed, or none.
  const Strides *lookup(Value value) const {
    auto found = demands.find(value);
    return found == demands.end() ? nullptr : &found->second;
  }

private:
  void visit(Value value);

  DenseMap<Value, Strides> demands;
  DenseSet<Value> unread;
};
} // namespace

void RowDemands::visit(Value value) {
  SmallVector<std::optional<Strides>> needs;
  for (OpOperand &use : value.getUses()) {
    Operation *user = use.getOwner();
    Value heir = isMemoryEffectFree(user) && user->getNumResults() == 1
                     ? user->getResult(0)
                     : Value();
    bool isYielded = isa<YieldOp>(user) && isa<RepeatOp>(user->getParentOp());
    if (isYielded)
      heir = user->getParentOp()->getResult(use.getOperandNumber());
    if (unread.contains(heir))
      continue;
    std::optional<Strides> &need = needs.emplace_back();
    if (auto view = dyn_cast<ViewOp>(user))
      need = getRowsRead(view);
    else if (lookup(heir) &&
             (isYielded || (isRowwise(user) && hasOwnRows(use))))
      need = *lookup(heir);
  }
  if (needs.empty())
    unread.insert(value);
  else if (needs.front() && llvm::all_equal(needs))
    demands[value] = *needs.front();
}

/// Whether the last iteration of `repeat` has a GEMM to shrink, and can be
/// written out without making a shared tensor of any weights.
static bool isWorthPeeling(RepeatOp repeat, const RowDemands &demands) {
  auto gemms = repeat.getOps<GemmOp>();
  auto sharesWeights = [](GemmOp gemm) {
    Value root = getOrigin(gemm.getRhs()).root;
    return isParameter(root) && !getSequence(root);
  };
  return repeat.getOps<RepeatOp>().empty() &&
         llvm::all_of(repeat.getIterated(), std::mem_fn(&Value::hasOneUse)) &&
         !repeat.getConditional() && getCollected(repeat).empty() &&
         getAccessedGlobals(repeat).empty() && repeat.getCount() > 2 &&
         llvm::none_of(gemms, sharesWeights) &&
         llvm::any_of(gemms, [&](GemmOp gemm) { return demands.lookup(gemm); });
}

/// Makes the ops after `repeat` compute only the rows that are read.
static void dropRows(RepeatOp repeat, const RowDemands &demands) {
  DenseSet<Value> shrunk;
  for (Operation *op = repeat->getNextNode(); op; op = op->getNextNode()) {
    if (auto view = dyn_cast<ViewOp>(op);
        view && shrunk.contains(view.getSource()))
      view.setViewAttr(ViewAttr::get(
          op->getContext(),
          View(getShapeOf(view.getSource())).reshape(getShapeOf(view))));
    const Strides *rows =
        isRowwise(op) ? demands.lookup(op->getResult(0)) : nullptr;
    if (!rows)
      continue;
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    for (OpOperand &operand : op->getOpOperands()) {
      if (shrunk.contains(operand.get()) || !hasOwnRows(operand))
        continue;
      ArrayRef<int64_t> shape = getShapeOf(operand.get());
      View view(shape);
      view.read(getPositions(*rows, shape[1]), {rows->size(), shape[1]});
      operand.set(builder.createOrFold<ViewOp>(operand.get(), view.simplify()));
    }
    auto type = cast<RankedTensorType>(op->getResult(0).getType());
    op->getResult(0).setType(type.clone({rows->size(), type.getDimSize(1)}));
    shrunk.insert(op->getResult(0));
  }
}

namespace {
struct PeelRowsPass : mid::impl::PeelRowsPassBase<PeelRowsPass> {
  using Base::Base;

  void runOnOperation() override {
    // A second copy of a layer's code needs some room.
    constexpr double kMostParameters = 0.6;
    func::FuncOp function = getOperation();
    if (!isEntry(function) || function.isExternal() || tiles < 1 ||
        tiles > kNumTiles)
      return;
    for (Block *body : getCallBodies(function)) {
      auto repeats = llvm::to_vector(body->getOps<RepeatOp>());
      if (repeats.empty() ||
          !isWorthPeeling(repeats.back(), RowDemands(function)) ||
          getParameterShare(function, tiles) >
              kMostParameters * planner::getAvailableBytes())
        continue;
      peelLastIteration(repeats.back());
      IRRewriter rewriter(&getContext());
      (void)runRegionDCE(rewriter, function.getBody());
      dropRows(repeats.back(), RowDemands(function));
    }
  }
};
} // namespace
