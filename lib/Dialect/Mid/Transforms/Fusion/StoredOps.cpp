//===- StoredOps.cpp - Decides where chains of elementwise ops end --------===//

#include "Fusion.h"

#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Dialect/Mid/Transforms/Overflow.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

bool mid::isFlatReduce(Operation *op) {
  auto reduce = dyn_cast<ReduceOp>(op);
  return reduce && reduce.getOps<IndexOp>().empty() &&
         llvm::all_of(reduce.getInputs(), [&](Value input) {
           return getShapeOf(input) == ArrayRef(reduce.getIterationShape());
         });
}

static bool isWideSum(Value value) {
  Operation *product = Elements(value).getRoot().getDefiningOp();
  return isa_and_present<GemmOp, ConvOp>(product) &&
         getElementTypeOrSelf(product->getOperand(0)).isF16() &&
         getElementTypeOrSelf(product->getResult(0)).isF32();
}

bool mid::roundsWideSums(Operation *op) {
  if (!isa<arith::TruncFOp>(op) ||
      !getElementTypeOrSelf(op->getResult(0)).isF16())
    return false;
  auto sum = Elements(op->getOperand(0)).getDefiningOp<arith::AddFOp>();
  if (!sum)
    return isWideSum(op->getOperand(0));
  auto isBias = [](const Elements &term) { return term.getType().isF16(); };
  return llvm::any_of(sum.getOperands(), isWideSum) &&
         llvm::any_of(sum.getOperands(), isBias);
}

static bool hasBody(Operation *op) {
  return isElementwise(op) || isFlatReduce(op);
}

/// Skips what costs a body nothing: reshapes and widenings.
static Value skipFree(Value value) {
  while (true) {
    auto view = value.getDefiningOp<ViewOp>();
    if (!value.getDefiningOp<arith::ExtFOp>() &&
        (!view || rearranges(view.getView().getValue())))
      return value;
    value = value.getDefiningOp()->getOperand(0);
  }
}

/// The elementwise op that gives the elements of `operand` in their order.
static Operation *getStep(Value operand) {
  Operation *op = skipFree(operand).getDefiningOp();
  return isElementwise(op) ? op : nullptr;
}

Operation *StoredOps::getFused(Value operand) const {
  Operation *step = getStep(operand);
  return contains(step) ? nullptr : step;
}

static bool isOnDoubles(Operation *op) {
  return getElementTypeOrSelf(op->getOperand(0)).isF64() ||
         getElementTypeOrSelf(op->getResult(0)).isF64();
}

static bool isSlow(Operation *op) {
  using namespace arith;
  using namespace math;
  if (isOnDoubles(op))
    return true;
  if (isa<MathDialect>(op->getDialect()))
    return !isa<AbsFOp, AbsIOp, CeilOp, CopySignOp, CountLeadingZerosOp,
                CountTrailingZerosOp, CtPopOp, FloorOp, RoundEvenOp, RoundOp,
                TruncOp>(op);
  return isa<CeilDivSIOp, CeilDivUIOp, DivFOp, DivSIOp, DivUIOp, FloorDivSIOp,
             RemFOp, RemSIOp, RemUIOp>(op);
}

/// Whether computing `op` in each body that uses it beats one more call.
static bool isCheapToRepeat(Operation *op) {
  return !isSlow(op) && llvm::none_of(op->getOperands(), getStep);
}

/// Stores what ops without a body read, what is rearranged, and what bodies or
/// iterations share.
void StoredOps::storeShared(ArrayRef<Operation *> ops) {
  // The op into whose body each op goes.
  DenseMap<Operation *, Operation *> owners;
  for (Operation *op : llvm::reverse(ops)) {
    bool fused = isElementwise(op) && !contains(op);
    if (fused && isa<arith::ExtFOp>(op))
      continue;
    Operation *owner = fused ? owners.lookup(op) : op;
    for (Value operand : op->getOperands()) {
      if (Operation *step = hasBody(op) ? getStep(operand) : nullptr) {
        bool shared = owners.try_emplace(step, owner).first->second != owner ||
                      step->getBlock() != op->getBlock();
        if (shared && !isCheapToRepeat(step))
          stored.insert(step);
        continue;
      }
      Value read =
          skipViews(hasBody(op) ? Elements(operand).getRoot() : operand);
      if (isElementwise(read.getDefiningOp()))
        stored.insert(read.getDefiningOp());
    }
  }
}

/// Whether `op` makes of an infinity something that a kernel does not check.
static bool hidesOverflow(Operation *op) {
  if (hasCardFloats(op->getResult(0)))
    return false;
  if (!isa<arith::CmpFOp>(op))
    return true;
  // A test for an infinity or a NaN expects the overflow.
  return op->getOperand(0) != op->getOperand(1) && !isOfClamp(op) &&
         !std::isinf(Elements(op->getOperand(1)).getReal().value_or(0));
}

/// A kernel checks only the floats that it stores. So this stores those that
/// may have overflowed F16, before they are compared or change their kind.
/// Returns whether there was any.
bool StoredOps::exposeOverflows(ArrayRef<Operation *> ops) {
  DenseSet<Operation *> unchecked;
  bool changed = false;
  for (Operation *op : llvm::make_filter_range(ops, hasBody)) {
    if (mayOverflowHalf(op))
      unchecked.insert(op);
    for (Value operand : op->getOperands()) {
      Operation *step = getFused(operand);
      if (!unchecked.contains(step))
        continue;
      if (hidesOverflow(op))
        changed |= stored.insert(step).second;
      else if (!isa<arith::CmpFOp>(op))
        unchecked.insert(op);
    }
  }
  return changed;
}

/// Roughly how many instructions the worst ops of this kind add when they are
/// legalised. The others take less code in a body than in calls of their own.
static int estimateGrowth(Operation *op) {
  if (isSlow(op))
    return isOnDoubles(op) ? 512 : 128;
  return getElementTypeOrSelf(op->getResult(0)).isF16() ? 16 : 0;
}

/// Cuts chains whose code would crowd a tile. The pieces of an unrolled loop
/// then share a kernel. Returns whether there was any.
bool StoredOps::limitCode(ArrayRef<Operation *> ops) {
  constexpr int kInstructionsPerBody = 4096;
  // The code behind each fused op, until its first user takes it over.
  DenseMap<Operation *, int> pending;
  bool changed = false;
  for (Operation *op : ops) {
    if (!isElementwise(op) || isa<arith::ExtFOp>(op) || contains(op))
      continue;
    int code = estimateGrowth(op);
    for (Value operand : op->getOperands())
      code += std::exchange(pending[getStep(operand)], 0);
    if (code >= kInstructionsPerBody)
      changed |= stored.insert(op).second;
    else
      pending[op] = code;
  }
  return changed;
}

/// Stores ops that bring too many tensors into a body. Returns the first op for
/// which that does not help, if any.
Operation *StoredOps::limitOperands(ArrayRef<Operation *> ops) {
  DenseMap<Operation *, llvm::SmallSetVector<Value, 8>> inputs;
  for (Operation *op : llvm::make_filter_range(ops, hasBody)) {
    llvm::SmallSetVector<Value, 8> all;
    while (true) {
      Operation *widest = nullptr;
      for (Value operand : op->getOperands()) {
        if (Operation *step = getFused(operand)) {
          all.insert_range(inputs.at(step));
          if (!widest || inputs.at(step).size() > inputs.at(widest).size())
            widest = step;
        } else if (Elements read(operand);
                   !read.getNumber() && !read.getLinearValues()) {
          all.insert(skipFree(operand));
        }
      }
      if (all.size() <= kMaxMapOperands)
        break;
      if (!widest)
        return op;
      stored.insert(widest);
      all.clear();
    }
    inputs[op] = std::move(all);
  }
  return nullptr;
}

FailureOr<StoredOps> StoredOps::choose(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa<ViewOp>(op))
      ops.push_back(op);
    return isa<RepeatOp>(op) ? WalkResult::advance() : WalkResult::skip();
  });
  StoredOps result;
  result.stored.insert_range(llvm::make_filter_range(ops, roundsWideSums));
  result.storeShared(ops);
  // The bodies on both sides of a cut may share more.
  if (result.exposeOverflows(ops))
    result.storeShared(ops);
  if (result.limitCode(ops))
    result.storeShared(ops);
  // A newly stored op is one more input of bodies that were already counted.
  for (size_t before = -1; before != result.stored.size();) {
    before = result.stored.size();
    if (Operation *op = result.limitOperands(ops))
      return emitError(op->getLoc()) << "a reduction's step reads more than "
                                     << kMaxMapOperands << " tensors";
  }
  return result;
}
