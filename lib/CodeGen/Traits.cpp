//===- Traits.cpp - What the vectorizer is told of a body -----------------===//

#include "Traits.h"

#include "tile/Dialect/Mid/IR/MidAttributes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace tile;
using namespace tile::vectorizer;
using Work = BodyTraits::Work;

/// An op that the hardware lacks, and that legalisation spells out.
static constexpr int kExpandedSlots = 40;
/// An op on f64.
static constexpr int kDoubleSlots = 100;
/// A transcendental function that the hardware has.
static constexpr int kSlowSlots = 5;
/// A body with more slots gains too little from lanes to repay their registers.
static constexpr int kLargeBodySlots = 80;

static bool hasType(Operation &op, llvm::function_ref<bool(Type)> matches) {
  return llvm::any_of(op.getOperandTypes(), matches) ||
         llvm::any_of(op.getResultTypes(), matches);
}

/// Whether `op` on F16 has to be computed in F32, to keep its infinities.
static bool isWidened(Operation &op) {
  if (isa<arith::CmpFOp, arith::SelectOp, arith::NegFOp, arith::MaxNumFOp,
          arith::MinNumFOp, math::AbsFOp, math::CopySignOp,
          arith::ScalingTruncFOp, arith::ScalingExtFOp>(op))
    return false;
  auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
  arith::FastMathFlagsAttr flags =
      flagged ? flagged.getFastMathFlagsAttr() : nullptr;
  return !flags || !arith::bitEnumContainsAll(flags.getValue(),
                                              arith::FastMathFlags::ninf);
}

/// Whether `op` works on a float that no instruction knows, and so on its bits.
static bool isEmulated(Operation &op) {
  return !isa<arith::ScalingTruncFOp, arith::ScalingExtFOp>(op) &&
         hasType(op, [](Type type) {
           return isa<FloatType>(type) && !type.isF16() && !type.isF32();
         });
}

static int getEmulatedWeight(Operation &op) {
  using namespace arith;
  if (isa<BitcastOp, SelectOp>(op))
    return 1;
  if (hasType(op, llvm::IsaPred<Float64Type>))
    return kDoubleSlots;
  bool movesBits =
      isa<ExtFOp, TruncFOp>(op) && hasType(op, llvm::IsaPred<BFloat16Type>);
  return movesBits ? kSlowSlots : kExpandedSlots;
}

static int getWeight(Operation &op) {
  using namespace arith;
  using namespace math;
  if (isa<DivFOp, ExpOp, Exp2Op, LogOp, Log2Op, TanhOp, SqrtOp, RsqrtOp>(op))
    return kSlowSlots;
  if (isa<AbsFOp, AbsIOp, ClampFOp, CopySignOp, FloorOp, CeilOp, math::TruncOp,
          RoundOp, RoundEvenOp, CountLeadingZerosOp, CtPopOp>(op))
    return 1;
  bool isExpanded = isa<MathDialect>(op.getDialect()) ||
                    isa<DivSIOp, DivUIOp, RemSIOp, RemUIOp, RemFOp, CeilDivSIOp,
                        CeilDivUIOp, FloorDivSIOp>(op);
  return isExpanded ? kExpandedSlots : 1;
}

static void addSlots(Operation &op, Work &work) {
  if (isa<arith::ConstantOp>(op))
    return;
  int weight = getWeight(op);
  auto isWideInteger = [](Type type) {
    return type.isIntOrIndex() && !type.isInteger(1);
  };
  if (isa<arith::ScalingTruncFOp>(op))
    ++work.octetSlots;
  else if (isEmulated(op))
    work.integerSlots += getEmulatedWeight(op);
  else if (hasType(op, isWideInteger))
    work.integerSlots += weight;
  else if (hasType(op, [](Type type) { return type.isF32(); }) &&
           !isa<arith::ScalingExtFOp>(op))
    work.singleSlots += weight;
  else if (hasType(op, [](Type type) { return type.isF16(); }) && isWidened(op))
    work.singleSlots += weight + kSlowSlots;
  else
    work.halfSlots += weight;
}

namespace {
/// A sum whose update is one instruction of the accumulators.
struct HardwareSum {
  /// The addition, and the squaring and widening of its term.
  SmallVector<Operation *, 3> ops;
  int lanes = 0;
};
} // namespace

/// The op that widens `value` from a finite F16, if there is one.
static arith::ExtFOp findWidening(Value value) {
  auto widened = value.getDefiningOp<arith::ExtFOp>();
  return widened && widened.getIn().getType().isF16() && !isWidened(*widened)
             ? widened
             : nullptr;
}

/// The hardware has one set of accumulators, so the body must have one sum.
static HardwareSum findHardwareSum(const ScalarFunction &function) {
  if (!function.accumulations || function.accumulations->size() != 1)
    return {};
  auto [op, term, seed] = function.accumulations->front();
  if (!isa<arith::AddFOp>(op) || !term.getType().isF32())
    return {};
  HardwareSum sum{{op}, 4};
  if (auto product = term.getDefiningOp<arith::MulFOp>()) {
    arith::ExtFOp lhs = findWidening(product.getLhs()),
                  rhs = findWidening(product.getRhs());
    if (product.getLhs() == product.getRhs()) {
      sum.ops.push_back(product);
      term = product.getLhs();
    } else if (lhs && rhs) {
      sum.ops.append({product, lhs, rhs});
    }
  }
  if (arith::ExtFOp widened = findWidening(term)) {
    sum.ops.push_back(widened);
    sum.lanes = 8;
  }
  return sum;
}

/// Whether `op`, which depends on an accumulator, runs only after the loops.
static bool isFinishing(const ScalarFunction &function, Operation &op) {
  return function.accumulations &&
         !llvm::is_contained(function.nextValues, op.getResult(0));
}

static int getMaxLanes(const ScalarFunction &function, ArrayRef<Work> work,
                       const HardwareSum &sum) {
  Work total;
  for (const Work &part : work) {
    total.singleSlots += part.singleSlots;
    total.integerSlots += part.integerSlots;
  }
  if (total.integerSlots > kLargeBodySlots)
    return 1;
  int lanes = 1;
  for (Value output : function.outputs) {
    // Enough to fill a word, or for floats a pair of words.
    ScalarType type = *mid::getScalarType(output.getType());
    lanes =
        std::max(lanes, (isHeldAsInteger(type) ? 4 : 8) / getByteSize(type));
  }
  for (Type type : function.body->getArgumentTypes())
    if (ScalarType element = *mid::getScalarType(getElementTypeOrSelf(type));
        !isHeldAsInteger(element))
      lanes = std::max(lanes, element == ScalarType::F32 ? 2 : 4);
  if (total.singleSlots > kLargeBodySlots)
    return std::max(std::min(lanes, 2), lanes / 2);
  return std::max(lanes, sum.lanes);
}

BodyTraits tile::getBodyTraits(const ScalarFunction &function) {
  BodyTraits traits;
  DenseMap<Value, StreamSet> sources;
  // Scalars get bits too, but no loop moves them.
  StreamSet bit = StreamSet{1} << function.outputs.size();
  for (Value source : function.sources)
    sources[source] = std::exchange(bit, bit << 1);
  for (Value accumulator : function.accumulators) {
    sources[accumulator] = kAllStreams;
    traits.accumulators.push_back(*mid::getScalarType(accumulator.getType()));
  }

  auto getWork = [&](StreamSet set) -> Work & {
    Work *same = llvm::find_if(
        traits.work, [&](const Work &work) { return work.sources == set; });
    return same == traits.work.end() ? traits.work.emplace_back(set) : *same;
  };
  HardwareSum sum = findHardwareSum(function);
  for (Operation &op : function.body->without_terminator()) {
    StreamSet own = 0;
    for (Value operand : op.getOperands())
      own |= sources.lookup(operand);
    sources[op.getResult(0)] = own;
    if (auto lookup = dyn_cast<memref::LoadOp>(op))
      traits.offsetSources |= sources.lookup(lookup.getIndices().front());
    else if (!llvm::is_contained(sum.ops, &op) &&
             (own != kAllStreams || !isFinishing(function, op)))
      addSlots(op, getWork(own));
  }
  if (sum.lanes)
    ++(sum.lanes == 8 ? getWork(kAllStreams).octetSlots
                      : getWork(kAllStreams).halfSlots);

  // Only an accumulator gives a value the bits of the outputs.
  for (auto [index, output] : llvm::enumerate(function.outputs))
    traits.readSums |= (sources.lookup(output) & 1) << index;
  traits.isReassociable = function.accumulations.has_value();
  // One op for each vector of the last input hides behind a load and a store in
  // one instruction.
  StreamSet last =
      function.sources.empty() ? 0 : sources[function.sources.back()];
  traits.wantsApart =
      function.accumulators.empty() &&
      llvm::all_of(traits.work, [&](const Work &work) {
        return (function.sources.size() > 1 && !(work.sources & last)) ||
               work.halfSlots + work.singleSlots + work.integerSlots +
                       work.octetSlots <=
                   1;
      });
  traits.maxLanes = getMaxLanes(function, traits.work, sum);
  return traits;
}
