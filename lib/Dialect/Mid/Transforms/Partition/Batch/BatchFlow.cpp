//===- BatchFlow.cpp - Where each tensor holds the batch ------------------===//

#include "BatchFlow.h"

#include "tile/Dialect/Mid/IR/MidFlatOps.h"
#include "tile/Dialect/Mid/IR/MidLayerOps.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Dialect/Mid/IR/Repeats.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using Site = BatchCut::Site;

/// Whether `op` makes all entries along dimension `dim` of its results alike,
/// and each apart.
static bool keepsApart(Operation *op, size_t dim) {
  auto ignoresIndex = [&] {
    return llvm::none_of(op->getRegion(0).getOps<IndexOp>(),
                         [&](IndexOp index) { return index.getDim() == dim; });
  };
  return TypeSwitch<Operation *, bool>(op)
      .Case<AddOp, CastOp, GatherOp, GeluOp, GemmOp>([](auto) { return true; })
      .Case<LayerNormOp, RmsNormOp, SoftmaxDivideOp, SoftmaxExpOp>(
          [&](Operation *rows) {
            return dim + 1 < getShapeOf(rows->getResult(0)).size();
          })
      .Case([&](MapOp) { return ignoresIndex(); })
      .Case([&](ReduceOp reduce) {
        return dim + reduce.getExtents().size() < getShapeOf(reduce).size() &&
               ignoresIndex();
      })
      .Case<ConvOp, PoolOp>([&](auto) { return dim == 0; })
      .Default(false);
}

/// Whether dimension `dim` of `operand` is that of its op's results too.
static bool runsAlong(OpOperand &operand, size_t dim) {
  ArrayRef<int64_t> shape = getShapeOf(operand.get());
  unsigned number = operand.getOperandNumber();
  return dim < shape.size() && shape[dim] > 1 &&
         TypeSwitch<Operation *, bool>(operand.getOwner())
             .Case([&](GemmOp) {
               return number > 1 || dim + 1 + number != shape.size();
             })
             .Case<ConvOp, PoolOp>([&](auto) { return number == 0; })
             .Case([&](GatherOp) { return dim != number; })
             .Default(true);
}

/// Whether `value` is known to be the same for each slice.
static bool isUniform(const BatchCut &cut, Value value, int64_t place) {
  // The set serves as its own worklist.
  SetVector<std::pair<Value, int64_t>> pending;
  pending.insert({value, place});
  for (size_t next = 0; next < pending.size(); ++next) {
    std::tie(value, place) = pending[next];
    if (auto view = value.getDefiningOp<ViewOp>()) {
      std::optional<int64_t> before =
          cut.traceBack(view.getView().getValue(), place);
      if (!before)
        return false;
      if (before != 0)
        pending.insert({view.getSource(), *before});
      continue;
    }
    if (auto constant = value.getDefiningOp<ConstantOp>();
        constant && isa_and_present<SplatElementsAttr>(constant.getValueAttr()))
      continue;
    Operation *op = value.getDefiningOp();
    std::optional<Site> site = cut.locate(getShapeOf(value), place);
    if (!op || !site || !keepsApart(op, site->dim))
      return false;
    // The rows of a convolution are pixels, and only whole images are apart.
    if (auto conv = dyn_cast<ConvOp>(op);
        conv && getShapeOf(conv.getInput())[0] % (site->outer * cut.whole) != 0)
      return false;
    for (OpOperand &operand : op->getOpOperands())
      if (runsAlong(operand, site->dim))
        pending.insert(
            {operand.get(), cut.getPlace(getShapeOf(operand.get()), *site)});
  }
  return true;
}

void BatchFlow::start(Value argument, size_t dim) {
  places[argument] = cut.getPlace(getShapeOf(argument), {dim, 1});
}

std::optional<Site> BatchFlow::findSite(Value value) const {
  return places.contains(value)
             ? cut.locate(getShapeOf(value), places.lookup(value))
             : std::nullopt;
}

std::optional<size_t> BatchFlow::findDim(Value value) const {
  std::optional<Site> site = findSite(value);
  return site ? std::optional(site->dim) : std::nullopt;
}

bool BatchFlow::agrees(OpOperand &operand, int64_t place) {
  if (places.contains(operand.get()))
    return places.lookup(operand.get()) == place;
  repeating[&operand] = place;
  return isUniform(cut, operand.get(), place);
}

bool BatchFlow::visitView(ViewOp op) {
  auto view = cut.apply(op.getView().getValue(), places.lookup(op.getSource()));
  if (view)
    places[op] = view->place;
  return view.has_value();
}

bool BatchFlow::visitStack(StackOp op) {
  int64_t place = places.lookup(op.getMembers().front());
  if (llvm::any_of(op.getMembers(), [&](Value member) {
        return places.lookup(member) != place;
      }))
    return false;
  places[op] = place;
  return true;
}

bool BatchFlow::visitKernel(Operation *op) {
  OpOperand &leader = *llvm::find_if(op->getOpOperands(), [&](OpOperand &any) {
    return places.contains(any.get());
  });
  Site site = *findSite(leader.get());
  if (!keepsApart(op, site.dim) || !runsAlong(leader, site.dim))
    return false;
  for (Value result : op->getResults())
    places[result] = cut.getPlace(getShapeOf(result), site);
  return llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
    return runsAlong(operand, site.dim)
               ? agrees(operand, cut.getPlace(getShapeOf(operand.get()), site))
               : !places.contains(operand.get());
  });
}

bool BatchFlow::visit(Operation *op) {
  auto hasBatch = [&](Value value) { return places.contains(value); };
  if (llvm::none_of(op->getOperands(), hasBatch) || isa<AssertOp, YieldOp>(op))
    return true;
  if (auto view = dyn_cast<ViewOp>(op))
    return visitView(view);
  if (auto stack = dyn_cast<StackOp>(op))
    return visitStack(stack);
  // The host joins the parts of a result end to end.
  if (isa<func::ReturnOp>(op))
    return llvm::all_of(op->getOperands(), [&](Value result) {
      return !hasBatch(result) || findSite(result)->outer == 1;
    });
  return visitKernel(op);
}

Operation *BatchFlow::followRepeat(RepeatOp op) {
  Block &body = *op.getBody();
  auto pass = [&](Value from, Value to) {
    return places.contains(from) &&
           places.insert({to, places.lookup(from)}).second;
  };
  for (Value sequence : op.getIterated())
    if (findDim(sequence) == 0)
      return op;
  for (auto [operand, argument] :
       llvm::zip_equal(op.getOperands(), body.getArguments()))
    pass(operand, argument);

  // A carried value may get the batch only as it comes round.
  Operation *culprit = nullptr;
  for (bool grew = true; std::exchange(grew, false);) {
    culprit = follow(body);
    for (auto [next, argument] :
         llvm::zip_equal(getNextCarried(op), op.getCarriedArguments()))
      grew |= pass(next, argument);
  }
  if (culprit)
    return culprit;
  for (auto [initial, argument, next, result] :
       llvm::zip(op.getCarriedMutable(), op.getCarriedArguments(),
                 body.back().getOpOperands(), op.getResults()))
    if (pass(argument, result) && !(agrees(initial, places.lookup(result)) &&
                                    agrees(next, places.lookup(result))))
      return op;
  for (auto [number, value] : llvm::enumerate(getCollected(op)))
    for (Value result : getCollectedResults(op, number))
      pass(value, result);
  return nullptr;
}

Operation *BatchFlow::follow(Block &block) {
  Operation *first = nullptr;
  for (Operation &op : block) {
    auto repeat = dyn_cast<RepeatOp>(op);
    Operation *culprit = repeat       ? followRepeat(repeat)
                         : visit(&op) ? nullptr
                                      : &op;
    first = first ? first : culprit;
  }
  return first;
}

void BatchFlow::apply(func::FuncOp function) const {
  OpBuilder builder(function.getContext());
  for (auto [operand, place] : repeating) {
    if (places.contains(operand->get()))
      continue;
    builder.setInsertionPoint(operand->getOwner());
    operand->set(builder.createOrFold<ViewOp>(
        operand->get().getLoc(), operand->get(),
        cut.takeFirst(getShapeOf(operand->get()), place)));
  }
  for (auto [value, place] : places) {
    if (auto view = value.getDefiningOp<ViewOp>())
      view.setViewAttr(ViewAttr::get(
          function.getContext(),
          cut.apply(view.getView().getValue(), places.lookup(view.getSource()))
              ->view));
    Value(value).setType(cast<RankedTensorType>(value.getType())
                             .clone(cut.apply(getShapeOf(value), place)));
  }
  Block &body = function.front();
  function.setType(builder.getFunctionType(body.getArgumentTypes(),
                                           body.back().getOperandTypes()));
}
