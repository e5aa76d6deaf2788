//===- Accumulators.cpp - Keeps F32 sums in the accumulators --------------===//
//
// An accumulating instruction converts, squares and adds up to eight lanes in
// one slot, and takes no register. There is one set, so sums take turns.
//
//===----------------------------------------------------------------------===//

#include "Selector.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;
using ipu::Opcode;

/// The instruction that adds the product of `factors`, if there is one.
static std::optional<Opcode> getOpcode(ValueRange factors) {
  if (factors.empty() || factors.size() > 2 ||
      !llvm::all_equal(factors.getTypes()))
    return std::nullopt;
  bool isHalf = getLaneBytes(factors[0].getType()) == 2;
  int lanes = getLanes(factors[0].getType());
  bool isQuad = lanes == (isHalf ? 8 : 4);
  if (factors.size() == 1) {
    if (isQuad)
      return isHalf ? Opcode::F16v8acc : Opcode::F32v4acc;
    if (isHalf && lanes == 4)
      return Opcode::F16v4acc;
  } else if (isQuad && factors[0] == factors[1]) {
    return isHalf ? Opcode::F16v8sqacc : Opcode::F32v4sqacc;
  } else if (!isHalf && lanes == 2) {
    return Opcode::F32v2mac;
  }
  return std::nullopt;
}

static Value stripExtension(Value value) {
  auto extension = value.getDefiningOp<arith::ExtFOp>();
  return extension ? extension.getIn() : value;
}

/// What to give the accumulators for `term`, or nothing if they cannot add it.
static Parts getFactors(Value term) {
  SmallVector<Parts, 4> ways;
  if (auto product = term.getDefiningOp<arith::MulFOp>()) {
    ways.push_back(
        llvm::map_to_vector<4>(product->getOperands(), stripExtension));
    ways.push_back(product->getOperands());
  }
  ways.append({{stripExtension(term)}, {term}});
  auto *way = llvm::find_if(
      ways, [](const Parts &way) { return getOpcode(way).has_value(); });
  return way == ways.end() ? Parts() : *way;
}

namespace {
/// A value that only grows, by additions and through loops, until it is used.
struct Sum {
  /// Follows `use` for as long as the sum goes on, and returns where it ends.
  Value extend(OpOperand &use);

  /// For each addition, its use of the running sum.
  SmallVector<OpOperand *> additions;
  bool isInLoop = false;

private:
  Value extendOnce(OpOperand &use);
};
} // namespace

static Value getTerm(OpOperand *addition) {
  return addition->getOwner()->getOperand(1 - addition->getOperandNumber());
}

Value Sum::extendOnce(OpOperand &use) {
  Operation *op = use.getOwner();
  if (isa<arith::AddFOp>(op) && !getFactors(getTerm(&use)).empty()) {
    additions.push_back(&use);
    return op->getResult(0);
  }
  auto control = dyn_cast<Control>(op);
  if (!control)
    return {};
  unsigned number = use.getOperandNumber();
  Value argument = control.getBody()->getArgument(number);
  Sum inner;
  Value end =
      argument.hasOneUse() ? inner.extend(*argument.use_begin()) : Value();
  if (!end || !end.hasOneUse() ||
      control.getBody()->getTerminator()->getOperand(number) != end ||
      inner.additions.empty() || !isa<YieldOp>(*end.user_begin()))
    return {};
  additions.append(inner.additions);
  isInLoop = true;
  return op->getResult(number);
}

Value Sum::extend(OpOperand &use) {
  Value end = use.get();
  Block *block = use.getOwner()->getBlock();
  for (OpOperand *next = &use; next->getOwner()->getBlock() == block;
       next = &*end.use_begin()) {
    Value further = extendOnce(*next);
    if (!further)
      break;
    end = further;
    if (!end.hasOneUse())
      break;
  }
  return end;
}

/// Rewrites the sum that starts at `start`, if that pays, and returns its last
/// op.
static Operation *rewriteSum(OpOperand &start) {
  Value initial = start.get();
  auto type = dyn_cast<VectorType>(initial.getType());
  bool isZero = matchPattern(initial, m_AnyZeroFloat());
  if (!type || !type.getElementType().isF32() ||
      (!isZero && getFactors(initial).empty()))
    return nullptr;
  Sum sum;
  Value end = sum.extend(start);
  // Draining takes as long as adding one vector in registers, or as converting
  // or multiplying it.
  auto allTermsAre = [&](auto isOp) {
    auto isTerm = [&](Value term) {
      return isOp(term.getDefiningOp()) && getFactors(term).front() != term;
    };
    return !isZero && isTerm(initial) &&
           llvm::all_of(llvm::map_range(sum.additions, getTerm), isTerm);
  };
  size_t least = allTermsAre(llvm::IsaAndPresentPred<arith::ExtFOp>)   ? 1
                 : allTermsAre(llvm::IsaAndPresentPred<arith::MulFOp>) ? 2
                                                                       : 4;
  if (!sum.isInLoop && sum.additions.size() < least)
    return nullptr;

  ImplicitLocOpBuilder builder(end.getLoc(), start.getOwner());
  if (!isZero)
    AccumulateOp::create(builder, getFactors(initial));
  for (OpOperand *addition : sum.additions) {
    builder.setInsertionPoint(addition->getOwner());
    AccumulateOp::create(builder, getFactors(getTerm(addition)));
  }

  builder.setInsertionPointAfterValue(end);
  if (end.hasOneUse() && isa<arith::TruncFOp>(*end.user_begin()))
    end = end.user_begin()->getResult(0);
  auto drain = DrainOp::create(builder, end.getType());
  end.replaceAllUsesWith(drain);
  return drain;
}

void worker::useAccumulators(Block &block) {
  for (Operation *op = &block.front(); op; op = op->getNextNode()) {
    Operation *last = nullptr;
    if (isa<arith::AddFOp, Control>(op))
      for (OpOperand &operand : op->getOpOperands())
        if (!last)
          last = rewriteSum(operand);
    if (last)
      op = last;
    else if (auto control = dyn_cast<Control>(op))
      useAccumulators(*control.getBody());
  }
}

static Selection selectAccumulate(Selector &selector, AccumulateOp op,
                                  Operands operands) {
  std::optional<Opcode> opcode = getOpcode(op.getFactors());
  if (!opcode)
    return std::nullopt;
  ValueRange first = operands[0];
  if (opcode == Opcode::F32v2mac)
    selector.issue(*opcode, {first.front(), operands[1].front()});
  else
    selector.issue(*opcode,
                   {first.size() == 1 ? first.front()
                                      : selector.join(first[0], first[1])});
  return Selection(std::in_place);
}

/// Each `gina` takes out two sums, and shifts two zeros in. A `mix` exchanges
/// the last four for its first operand at once, if they are wanted as F16.
static Parts selectDrain(Selector &selector, DrainOp op, Operands) {
  bool isHalf = getLaneBytes(op.getType()) == 2;
  int lanes = getLanes(op.getType()), mixed = isHalf && lanes >= 4 ? 4 : 0;
  Parts parts;
  for (int lane = mixed; lane < lanes; lane += 2)
    parts.push_back(selector.compute(
        isHalf ? Opcode::F16v2gina : Opcode::F32v2gina,
        {selector.getZero(File::A, isHalf ? 1 : 2), int64_t{0}}));
  if (isHalf)
    parts = selector.fromWords(parts);
  if (Value zeros = selector.getZero(File::A, 2); mixed)
    parts.push_back(selector.compute(Opcode::F16v4mix, {zeros, zeros}));
  return parts;
}

void worker::seedAccumulators(LoopOp loop) {
  if (!loop.getOps<Control>().empty())
    return;
  SmallVector<Instruction> sums, drain;
  for (Instruction op : loop.getOps<Instruction>()) {
    if (getLane(op) != ipu::Lane::Aux || isMemoryEffectFree(op))
      continue;
    // The body must be one sum.
    if (op->getNumResults() == 0 && !drain.empty())
      return;
    (op->getNumResults() == 0 ? sums : drain).push_back(op);
  }
  if (drain.empty() || drain.back().getOpcode() != Opcode::F16v4mix)
    return;
  Opcode whole = drain.size() == 1 ? Opcode::F16v4acc : Opcode::F16v8acc;
  auto *invariant = llvm::find_if(sums, [&](Instruction op) {
    return op.getOpcode() == whole &&
           op->getOperand(0).getParentBlock() != loop.getBody();
  });
  if (invariant == sums.end())
    return;

  (*invariant)->moveBefore(loop);
  InstructionBuilder builder(loop.getLoc(), loop);
  Value first = (*invariant)->getOperand(0);
  if (whole == Opcode::F16v8acc) {
    auto [low, high] = builder.split(first);
    auto [third, fourth] = builder.split(high);
    drain[0]->setOperand(0, third);
    drain[1]->setOperand(0, fourth);
    first = low;
  }
  drain.back()->setOperand(0, first);
  builder.setInsertionPointAfter(loop);
  builder.issue(Opcode::Uput,
                {ipu::csr::kFpClr,
                 builder.getConstant(File::A, ipu::csr::kZeroAccumulators)});
}

void worker::addAccumulatorPatterns(Patterns &patterns) {
  patterns.add<AccumulateOp>(selectAccumulate);
  patterns.add<DrainOp>(selectDrain);
}
