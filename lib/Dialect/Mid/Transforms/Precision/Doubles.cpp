//===- Doubles.cpp - The f64 that stays f64 -------------------------------===//

#include "Doubles.h"

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Dialect/Worker/Transforms/Legalize.h"

#include "mlir/Analysis/SliceWalk.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

static bool isDouble(Value value) {
  return getElementTypeOrSelf(value).isF64();
}

static bool givesDoubles(Operation *op) {
  return llvm::any_of(op->getResults(), isDouble);
}

DenseSet<Operation *> mid::findIntegerArithmetic(Operation *function) {
  DenseSet<Operation *> fromIntegers;
  SmallVector<Value> integers;
  function->walk([&](Operation *op) {
    auto isFromIntegers = [&](Value operand) {
      return getElementTypeOrSelf(operand).isInteger() ||
             fromIntegers.contains(operand.getDefiningOp());
    };
    if (!(isa<ViewOp>(op) || worker::isLegalizableInF64(op)) ||
        !llvm::all_of(op->getOperands(), isFromIntegers))
      return;
    if (givesDoubles(op))
      fromIntegers.insert(op);
    else if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
      integers.push_back(op->getResult(0));
  });

  DenseSet<Operation *> found;
  walkSlice(integers, [&](Value value) {
    Operation *op = value.getDefiningOp();
    found.insert(op);
    return WalkContinuation::advanceTo(
        llvm::filter_to_vector(op->getOperands(), isDouble));
  });
  return found;
}

//===----------------------------------------------------------------------===//
// Comparisons
//===----------------------------------------------------------------------===//

/// Compares each element of `x`, an F32 or narrower, with a number of any
/// precision. `holds` tells the result from the sign of their difference.
static Value compareWithNumber(FlatBuilder &flat, const Elements &x,
                               APFloat number,
                               llvm::function_ref<bool(double)> holds) {
  // No F32 lies between the number and this neighbour, so only an element that
  // equals the neighbour compares otherwise with it.
  bool isInexact = false;
  number.convert(APFloat::IEEEsingle(), APFloat::rmTowardZero, &isInexact);
  double atNeighbour = !isInexact ? 0 : number.isNegative() ? 1 : -1;

  using arith::CmpFPredicate;
  auto predicate = CmpFPredicate::AlwaysFalse;
  auto agrees = [&](double difference) {
    return arith::applyCmpPredicate(predicate, APFloat(difference),
                                    APFloat(0.0)) ==
           holds(difference == 0 ? atNeighbour : difference);
  };
  while (!llvm::all_of(ArrayRef<double>{-1, 0, 1, NAN}, agrees))
    predicate = CmpFPredicate(llvm::to_underlying(predicate) + 1);
  if (predicate == CmpFPredicate::AlwaysFalse ||
      predicate == CmpFPredicate::AlwaysTrue)
    return flat.integer(flat.builder.getI1Type(), x.size(), holds(NAN));
  return flat.compare(
      predicate, x,
      flat.real(flat.builder.getF32Type(), x.size(), number.convertToFloat()));
}

static LogicalResult narrowComparison(arith::CmpFOp op,
                                      PatternRewriter &rewriter) {
  if (!isElementwise(op) || !isDouble(op.getLhs()))
    return failure();
  Elements lhs(op.getLhs()), rhs(op.getRhs());
  bool isSwapped = lhs.getType().isF64();
  auto [narrow, other] = isSwapped ? std::pair(rhs, lhs) : std::pair(lhs, rhs);
  auto number = dyn_cast_if_present<FloatAttr>(other.getNumber());
  if (narrow.getType().isF64() || (other.getType().isF64() && !number))
    return rewriter.notifyMatchFailure(op, "an operand is truly f64");

  FlatBuilder flat(rewriter, op.getLoc());
  auto holds = [&](double difference) {
    return arith::applyCmpPredicate(
        op.getPredicate(), APFloat(isSwapped ? -difference : difference),
        APFloat(0.0));
  };
  Value result = number
                     ? compareWithNumber(flat, narrow, number.getValue(), holds)
                     : flat.compare(op.getPredicate(), lhs, rhs);
  rewriter.replaceOp(op, flat.getLike(result, op));
  return success();
}

//===----------------------------------------------------------------------===//
// Sums of products
//===----------------------------------------------------------------------===//

/// Replaces `op` by the sums of the products, over each run of `width`.
static LogicalResult replaceBySums(PatternRewriter &rewriter, Operation *op,
                                   const Elements &lhs, const Elements &rhs,
                                   int64_t width) {
  FlatBuilder flat(rewriter, op->getLoc());
  Type f64 = rewriter.getF64Type();
  Value sums = flat.reduce(arith::AtomicRMWKind::addf,
                           flat.apply<arith::MulFOp>(f64, {lhs, rhs}), width,
                           rewriter.getZeroAttr(f64));
  rewriter.replaceOp(op, flat.getLike(sums, op->getResult(0)));
  return success();
}

static LogicalResult expandContraction(ContractOp op,
                                       PatternRewriter &rewriter) {
  if (!isDouble(op))
    return failure();
  return replaceBySums(rewriter, op, op.getLhs(), op.getRhs(),
                       getShapeOf(op.getLhs()).back());
}

static LogicalResult expandGemm(GemmOp op, PatternRewriter &rewriter) {
  if (!isDouble(op))
    return failure();
  ArrayRef<int64_t> left = getShapeOf(op.getLhs());
  int64_t batch = getNumElements(left.drop_back(2)), m = left.end()[-2],
          k = left.back(), n = getShapeOf(op).back();
  Shape loops = {batch, m, n, k};
  return replaceBySums(
      rewriter, op, Elements(op.getLhs()).view({0, loops, {m * k, k, 0, 1}}),
      Elements(op.getRhs()).view({0, loops, {k * n, 0, 1, n}}), k);
}

//===----------------------------------------------------------------------===//
// What is left
//===----------------------------------------------------------------------===//

static bool isLacking(Operation *op) {
  return givesDoubles(op) &&
         (isa<GeluOp, LayerNormOp, SoftmaxOp>(op) ||
          (isa<math::MathDialect, arith::ArithDialect>(op->getDialect()) &&
           !worker::isLegalizableInF64(op)));
}

LogicalResult mid::legalizeDoubles(Operation *function) {
  constexpr size_t kMostNotes = 4;
  RewritePatternSet patterns(function->getContext());
  patterns.add(narrowComparison).add(expandContraction).add(expandGemm);
  walkAndApplyPatterns(function, std::move(patterns));

  llvm::MapVector<OperationName, SetVector<Location>> lacking;
  function->walk([&](Operation *op) {
    if (isLacking(op))
      lacking[op->getName()].insert(op->getLoc());
  });
  for (auto &[name, places] : lacking) {
    InFlightDiagnostic error =
        emitError(places.front())
        << "'" << name
        << "' is not implemented in f64; --precision=f32 computes f64 in F32";
    for (Location other :
         places.getArrayRef().drop_front().take_front(kMostNotes))
      error.attachNote(other) << "also here";
  }
  return success(lacking.empty());
}
