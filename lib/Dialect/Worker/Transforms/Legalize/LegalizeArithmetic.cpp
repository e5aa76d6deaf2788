//===- LegalizeArithmetic.cpp - The worker-legalize-arithmetic pass -------===//

#include "tile/Dialect/Worker/Transforms/Legalize.h"

#include "Expansions.h"
#include "Stages.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::math;

namespace tile::worker {

#define GEN_PASS_DEF_LEGALIZEARITHMETICPASS
#include "tile/Dialect/Worker/Transforms/Legalize.h.inc"

using namespace legalize;

bool isLegalizable(Operation *op) {
  return isa<ConstantOp, SelectOp, BitcastOp,
             // Integers.
             AddIOp, SubIOp, MulIOp, AndIOp, OrIOp, XOrIOp, ShLIOp, ShRSIOp,
             ShRUIOp, MinSIOp, MaxSIOp, MinUIOp, MaxUIOp, DivSIOp, DivUIOp,
             CeilDivSIOp, CeilDivUIOp, FloorDivSIOp, RemSIOp, RemUIOp, IPowIOp,
             AbsIOp, CountLeadingZerosOp, CountTrailingZerosOp, CtPopOp, CmpIOp,
             // Floats.
             AddFOp, SubFOp, MulFOp, DivFOp, RemFOp, NegFOp, AbsFOp, CopySignOp,
             MinimumFOp, MaximumFOp, MinNumFOp, MaxNumFOp, CmpFOp, FloorOp,
             CeilOp, RoundOp, RoundEvenOp, TruncOp, PowFOp, ExpOp, Exp2Op,
             ExpM1Op, LogOp, Log2Op, Log10Op, Log1pOp, SqrtOp, RsqrtOp, CbrtOp,
             SinOp, CosOp, TanOp, AsinOp, AcosOp, AtanOp, Atan2Op, SinhOp,
             CoshOp, TanhOp, AsinhOp, AcoshOp, AtanhOp, ErfOp, ErfcOp,
             // Conversions.
             ExtSIOp, ExtUIOp, TruncIOp, ExtFOp, TruncFOp, SIToFPOp, UIToFPOp,
             FPToSIOp, FPToUIOp>(op);
}

static bool isSupported(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (auto integer = dyn_cast<IntegerType>(element))
    return llvm::is_contained({1U, 8U, 16U, 32U, 64U}, integer.getWidth());
  return element.isF16() || element.isF32() || isEmulated(element);
}

static WalkResult checkSupport(Operation *op) {
  if (!isa_and_present<ArithDialect, MathDialect>(op->getDialect()) ||
      isa<ConstantOp, ClampFOp, ScalingExtFOp, ScalingTruncFOp>(op))
    return WalkResult::advance();
  if (!isLegalizable(op))
    return op->emitOpError("has no expansion for a worker");
  for (Type type : {op->getOperand(0).getType(), op->getResult(0).getType()})
    if (!isSupported(type))
      return op->emitOpError("has a type that a worker lacks: ") << type;
  if (getElementTypeOrSelf(op->getResult(0)).isF64() && !isLegalizableInF64(op))
    return op->emitOpError("has no expansion in f64");
  return WalkResult::advance();
}

/// Shows the expansions every constant, and has integers wrap. General folding
/// must wait until no op is left whose corners MLIR leaves undefined.
static void prepare(Operation *op) {
  if (auto flagged = dyn_cast<ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(flagged.getIntegerOverflowAttrName(),
                IntegerOverflowFlagsAttr::get(op->getContext(),
                                              IntegerOverflowFlags::none));
  if (auto broadcast = dyn_cast<vector::BroadcastOp>(op);
      broadcast && matchPattern(broadcast.getSource(), m_Constant())) {
    OpBuilder builder(op);
    if (SmallVector<Value> splat; succeeded(builder.tryFold(op, splat)))
      op->replaceAllUsesWith(splat);
  }
}

namespace {
struct LegalizeArithmeticPass
    : impl::LegalizeArithmeticPassBase<LegalizeArithmeticPass> {
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet patterns(context);
    populateConversions(patterns);
    populateDivision(patterns);
    populateExponentials(patterns);
    populateExtrema(patterns);
    populateIntegers(patterns);
    populatePowers(patterns);
    populateRemainder(patterns);
    populateTrigonometry(patterns);
    expansions = std::move(patterns);
    return success();
  }

  void runOnOperation() override {
    Operation *root = getOperation();
    if (root->walk(checkSupport).wasInterrupted())
      return signalPassFailure();
    root->walk(prepare);
    emulateFloats(root);
    promoteHalves(root);
    walkAndApplyPatterns(root, expansions);
    simplify(root);
    if (failed(splitIntegers(root)))
      return signalPassFailure();
    insertChecks(root);
    expandHalves(root);
    simplify(root);

    IRRewriter rewriter(&getContext());
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, root);
  }

  FrozenRewritePatternSet expansions;
};
} // namespace
} // namespace tile::worker
