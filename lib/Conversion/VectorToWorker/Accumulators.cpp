//===- Accumulators.cpp - Keeps F32 sums in the accumulators --------------===//
//
// An accumulating instruction converts, squares and adds up to eight lanes in
// one slot, and takes no register. There is one set, so sums take turns.
//
//===----------------------------------------------------------------------===//

#include "Selector.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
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
  } else if (isHalf && lanes == 4) {
    return Opcode::F16v4cmac;
  }
  return std::nullopt;
}

static Value stripExtension(Value value) {
  auto extension = value.getDefiningOp<arith::ExtFOp>();
  return extension ? extension.getIn() : value;
}

/// What to give the accumulators for `term`, or nothing if they cannot add it.
/// They add products of F16 to two sums instead of four, if `lanesMayMix`.
static Parts getFactors(Value term, bool lanesMayMix = false) {
  SmallVector<Parts, 4> ways;
  if (auto product = term.getDefiningOp<arith::MulFOp>()) {
    ways.push_back(
        llvm::map_to_vector<4>(product->getOperands(), stripExtension));
    ways.push_back(product->getOperands());
  }
  ways.append({{stripExtension(term)}, {term}});
  auto *way = llvm::find_if(ways, [&](const Parts &way) {
    std::optional<Opcode> opcode = getOpcode(way);
    return opcode && (lanesMayMix || opcode != Opcode::F16v4cmac);
  });
  return way == ways.end() ? Parts() : *way;
}

namespace {
/// A value that only grows, by additions and through loops, until it is used.
struct Sum {
  /// Follows `use` for as long as the sum goes on, and returns where it ends.
  Value extend(OpOperand &use);

  bool lanesMayMix = false;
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
  if (isa<arith::AddFOp>(op) &&
      !getFactors(getTerm(&use), lanesMayMix).empty()) {
    additions.push_back(&use);
    return op->getResult(0);
  }
  auto control = dyn_cast<Control>(op);
  if (!control)
    return {};
  unsigned number = use.getOperandNumber();
  Value argument = control.getBody()->getArgument(number);
  Sum inner{lanesMayMix};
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

/// The sum of the two halves of `vector`, if nothing else reads that.
static Value findSumOfHalves(Value vector) {
  Operation *sum = nullptr;
  int64_t offsets = 0;
  for (Operation *user : vector.getUsers()) {
    auto half = dyn_cast<vector::ExtractStridedSliceOp>(user);
    if (!half || getLanes(half.getType()) != 2 || !half->hasOneUse() ||
        (sum && sum != *half->user_begin()))
      return {};
    sum = *half->user_begin();
    offsets += cast<IntegerAttr>(half.getOffsets()[0]).getInt();
  }
  auto addition = dyn_cast_if_present<arith::AddFOp>(sum);
  auto isLane = llvm::IsaPred<vector::ExtractOp>;
  // The two lanes that are left must be added up too.
  if (!addition || !vector.hasNUses(2) || offsets != 2 ||
      !addition.getResult().hasNUses(2) ||
      !llvm::all_of(addition->getUsers(), isLane))
    return {};
  auto lanes = llvm::to_vector<2>(addition->getUsers());
  bool areAdded = lanes[0]->hasOneUse() && lanes[1]->hasOneUse() &&
                  *lanes[0]->user_begin() == *lanes[1]->user_begin() &&
                  isa<arith::AddFOp>(*lanes[0]->user_begin());
  return areAdded ? addition.getResult() : Value();
}

/// Rewrites the sum of products of F16 that starts at `start`, if only the
/// total of its lanes is used, and returns its last op.
static Operation *rewriteDotProduct(OpOperand &start) {
  auto getProduct = [](Value term) {
    Parts factors = getFactors(term, /*lanesMayMix=*/true);
    return getOpcode(factors) == Opcode::F16v4cmac ? factors : Parts();
  };
  Value initial = start.get();
  bool isZero = matchPattern(initial, m_AnyZeroFloat());
  if (!isa<VectorType>(initial.getType()) ||
      (!isZero && getProduct(initial).empty()))
    return nullptr;
  Sum sum{.lanesMayMix = true};
  Value end = sum.extend(start), halves = findSumOfHalves(end);
  if (!halves || llvm::any_of(sum.additions, [&](OpOperand *addition) {
        return getProduct(getTerm(addition)).empty();
      }))
    return nullptr;

  ImplicitLocOpBuilder builder(end.getLoc(), start.getOwner());
  if (!isZero)
    AccumulateOp::create(builder, getProduct(initial));
  for (OpOperand *addition : sum.additions) {
    builder.setInsertionPoint(addition->getOwner());
    AccumulateOp::create(builder, getProduct(getTerm(addition)));
  }
  builder.setInsertionPointAfterValue(end);
  auto drain = DrainOp::create(builder, halves.getType());
  halves.replaceAllUsesWith(drain);
  return drain;
}

/// Rewrites the sum that starts at `start`, if that pays, and returns its last
/// op.
static Operation *rewriteSum(OpOperand &start) {
  if (Operation *last = rewriteDotProduct(start))
    return last;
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
  if (opcode == Opcode::F32v2mac || opcode == Opcode::F16v4cmac)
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
