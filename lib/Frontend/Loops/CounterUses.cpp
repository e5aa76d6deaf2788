//===- CounterUses.cpp - What a loop does with its counter ----------------===//

#include "CounterUses.h"

#include "CountedLoops.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tile;
using namespace tile::frontend;

/// Progressions stay within this many bits, so their arithmetic cannot
/// overflow.
constexpr unsigned kMostBits = 32;

/// The operand whose elements `op` only rearranges, widens or rounds.
static Value getCopiedOperand(Operation *op) {
  if (isa<arith::ExtFOp, arith::TruncFOp, tensor::CollapseShapeOp,
          tensor::ExpandShapeOp, tensor::ReshapeOp>(op) ||
      (isa<tensor::ExtractSliceOp>(op) && op->getNumOperands() == 1))
    return op->getOperand(0);
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured || op->getNumResults() != 1 ||
      structured.getNumReductionLoops() > 0)
    return nullptr;
  Value element = structured.getBlock()->back().getOperand(0);
  while (
      isa_and_present<arith::ExtFOp, arith::TruncFOp>(element.getDefiningOp()))
    element = element.getDefiningOp()->getOperand(0);
  auto argument = dyn_cast<BlockArgument>(element);
  if (!argument || argument.getOwner() != structured.getBlock())
    return nullptr;
  return structured.getMatchingOpOperand(argument)->get();
}

/// The argument or constant that `tensor` is, or is a copy of. May be null.
static Value findOrigin(Value tensor) {
  while (Operation *op = tensor.getDefiningOp()) {
    if (op->getNumOperands() == 0 && op->getNumRegions() == 0 &&
        !isa<tensor::EmptyOp>(op))
      return tensor;
    tensor = getCopiedOperand(op);
    if (!tensor || !isa<TensorType>(tensor.getType()))
      return nullptr;
  }
  return isa<func::FuncOp>(tensor.getParentBlock()->getParentOp()) ? tensor
                                                                   : nullptr;
}

/// Whether only `loop` reads a tensor that has an origin.
static bool isReadOnlyBy(scf::ForOp loop, Value tensor) {
  if (!llvm::all_of(tensor.getUsers(), [&](Operation *user) {
        return loop->isProperAncestor(user);
      }))
    return false;
  while (Operation *op = tensor.getDefiningOp()) {
    if (op->getNumOperands() == 0)
      break;
    tensor = getCopiedOperand(op);
    if (!tensor.hasOneUse())
      return false;
  }
  return true;
}

CounterUses::CounterUses(scf::ForOp loop) : loop(loop), trips(*getTrips(loop)) {
  progressions[loop.getInductionVar()] = {0, 1};
  loop.getBody()->walk([&](Operation *op) {
    if (llvm::none_of(op->getOperands(), [&](Value operand) {
          return progressions.contains(operand);
        }))
      return;
    if (std::optional<Progression> result = evaluate(op))
      progressions[op->getResult(0)] = *result;
    else if (std::optional<MemberSlice> member = matchMember(op))
      members.push_back(*member);
    else
      others.push_back(op);
  });
}

std::optional<Progression> CounterUses::lookUp(OpFoldResult value) const {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return llvm::isInt<kMostBits>(*constant)
               ? std::optional(Progression{*constant, 0})
               : std::nullopt;
  auto known = progressions.find(cast<Value>(value));
  return known == progressions.end() ? std::nullopt
                                     : std::optional(known->second);
}

/// The result of `lhs relation rhs`, if it is the same in trips 0 to `last`.
static std::optional<bool> compare(arith::CmpIPredicate relation,
                                   Progression lhs, Progression rhs,
                                   int64_t last) {
  int64_t lhsEnd = lhs.first + last * lhs.step;
  int64_t rhsEnd = rhs.first + last * rhs.step;
  auto holds = [&](int64_t left, int64_t right) {
    return arith::applyCmpPredicate(relation, APInt(64, left, true),
                                    APInt(64, right, true));
  };
  // Lines that keep their order at both ends keep it between them.
  bool cross = (lhs.first < rhs.first && lhsEnd > rhsEnd) ||
               (lhs.first > rhs.first && lhsEnd < rhsEnd);
  bool wrap = relation >= arith::CmpIPredicate::ult &&
              std::min({lhs.first, lhsEnd, rhs.first, rhsEnd}) < 0;
  if (cross || wrap || holds(lhs.first, rhs.first) != holds(lhsEnd, rhsEnd))
    return std::nullopt;
  return holds(lhsEnd, rhsEnd);
}

static std::optional<Progression> multiply(Progression lhs, Progression rhs) {
  if (lhs.step != 0 && rhs.step != 0)
    return std::nullopt;
  return Progression{lhs.first * rhs.first,
                     lhs.first * rhs.step + lhs.step * rhs.first};
}

/// The value of a map without division, which two trips determine.
static std::optional<Progression> apply(AffineMap map,
                                        ArrayRef<Progression> operands) {
  AffineExpr expression = map.getResult(0);
  WalkResult walk = expression.walk([](AffineExpr part) {
    auto binary = dyn_cast<AffineBinaryOpExpr>(part);
    return WalkResult(success(!binary ||
                              part.getKind() == AffineExprKind::Add ||
                              (part.getKind() == AffineExprKind::Mul &&
                               isa<AffineConstantExpr>(binary.getRHS()))));
  });
  if (walk.wasInterrupted())
    return std::nullopt;
  Builder builder(map.getContext());
  SmallVector<int64_t> values;
  for (int64_t trip : {0, 1}) {
    SmallVector<Attribute> inputs, results;
    for (Progression operand : operands)
      inputs.push_back(
          builder.getIndexAttr(operand.first + trip * operand.step));
    if (failed(map.constantFold(inputs, results)) ||
        !llvm::isInt<kMostBits>(
            values.emplace_back(*getConstantIntValue(results[0]))))
      return std::nullopt;
  }
  return Progression{values[0], values[1] - values[0]};
}

/// The value of `op` in exact arithmetic.
static std::optional<Progression>
compute(Operation *op, ArrayRef<Progression> operands, int64_t last) {
  using enum arith::CmpIPredicate;
  Progression lhs = operands.front(), rhs = operands.back();
  auto pick = [&](arith::CmpIPredicate relation) -> std::optional<Progression> {
    if (compare(relation, lhs, rhs, last) == true)
      return lhs;
    if (compare(relation, rhs, lhs, last) == true)
      return rhs;
    return std::nullopt;
  };
  return TypeSwitch<Operation *, std::optional<Progression>>(op)
      .Case<arith::ExtSIOp, arith::IndexCastOp, arith::TruncIOp>(
          [&](auto) { return lhs; })
      .Case([&](arith::AddIOp) {
        return Progression{lhs.first + rhs.first, lhs.step + rhs.step};
      })
      .Case([&](arith::SubIOp) {
        return Progression{lhs.first - rhs.first, lhs.step - rhs.step};
      })
      .Case([&](arith::MulIOp) { return multiply(lhs, rhs); })
      .Case([&](arith::MaxSIOp) { return pick(sge); })
      .Case([&](arith::MinSIOp) { return pick(sle); })
      .Case([&](arith::CmpIOp test) -> std::optional<Progression> {
        std::optional<bool> holds =
            compare(test.getPredicate(), lhs, rhs, last);
        return holds ? std::optional(Progression{*holds ? -1 : 0, 0})
                     : std::nullopt;
      })
      .Case([&](arith::SelectOp) -> std::optional<Progression> {
        return lhs.step == 0 ? std::optional(operands[lhs.first ? 1 : 2])
                             : std::nullopt;
      })
      .Case([&](affine::AffineApplyOp map) {
        return apply(map.getMap(), operands);
      })
      .Default(std::nullopt);
}

std::optional<Progression> CounterUses::evaluate(Operation *op) const {
  if (op->getNumResults() != 1 || !op->getResultTypes()[0].isIntOrIndex() ||
      !llvm::isInt<kMostBits>(trips))
    return std::nullopt;
  SmallVector<Progression> operands;
  for (Value value : op->getOperands()) {
    std::optional<Progression> operand = lookUp(value);
    if (!operand)
      return std::nullopt;
    operands.push_back(*operand);
  }
  std::optional<Progression> result = compute(op, operands, trips - 1);
  Type type = op->getResultTypes()[0];
  unsigned bits = type.isIndex()
                      ? kMostBits
                      : std::min(kMostBits, type.getIntOrFloatBitWidth());
  if (!result || !llvm::isIntN(bits, result->first) ||
      !llvm::isInt<kMostBits>(result->step) ||
      !llvm::isIntN(bits, result->first + (trips - 1) * result->step))
    return std::nullopt;
  return result;
}

std::optional<MemberSlice> CounterUses::matchMember(Operation *op) {
  auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
  if (!slice || !slice.getSizes().empty() || !slice.hasUnitStride() ||
      !slice.getSourceType().hasStaticShape() ||
      !loop.isDefinedOutsideOfLoop(slice.getSource()) ||
      !llvm::isInt<kMostBits>(trips))
    return std::nullopt;
  MemberSlice member{slice, findOrigin(slice.getSource())};
  if (!member.origin)
    return std::nullopt;
  // Members are stored apart, so a loop that shares them is written out later.
  if (trips > kFewTrips && !isReadOnlyBy(loop, slice.getSource()))
    return std::nullopt;
  for (auto [dim, value] : llvm::enumerate(slice.getMixedOffsets())) {
    std::optional<Progression> offset = lookUp(value);
    if (!offset || (offset->step != 0 && member.step != 0))
      return std::nullopt;
    int64_t last = offset->first + (trips - 1) * offset->step;
    if (std::min(offset->first, last) < 0 ||
        std::max(offset->first, last) + slice.getStaticSize(dim) >
            slice.getSourceType().getDimSize(dim))
      return std::nullopt;
    member.offsets.push_back(offset->first);
    if (offset->step != 0) {
      member.dim = dim;
      member.step = offset->step;
    }
  }
  // Windows that overlap would be stored many times.
  if (std::abs(member.step) < slice.getStaticSize(member.dim))
    return std::nullopt;
  return member;
}
