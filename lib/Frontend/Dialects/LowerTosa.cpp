//===- LowerTosa.cpp - TOSA into linalg -----------------------------------===//

#include "tile/Frontend/Passes.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Transforms/DialectConversion.h"

namespace tile::frontend {
#define GEN_PASS_DEF_LOWERTOSAPASS
#include "tile/Frontend/Passes.h.inc"
} // namespace tile::frontend

using namespace mlir;
using namespace tile;

static LogicalResult lowerTosa(func::FuncOp function) {
  MLIRContext *context = function.getContext();
  if (!context->getLoadedDialect<tosa::TosaDialect>())
    return success();
  TypeConverter converter;
  tosa::populateTosaTypeConversion(converter);
  RewritePatternSet patterns(context);
  tosa::populateTosaDecomposeTransposeConv(context, patterns);
  tosa::populateTosaToLinalgNamedConversionPatterns(converter, &patterns, {});
  tosa::populateTosaToLinalgConversionPatterns(converter, &patterns);
  tosa::populateTosaToTensorConversionPatterns(converter, &patterns);
  tosa::populateTosaToArithConversionPatterns(&patterns);
  tosa::populateTosaRescaleToArithConversionPatterns(&patterns);
  // Nothing is illegal: an op that no pattern lowers stays, and is reported.
  ConversionTarget target(*context);
  target.markUnknownOpDynamicallyLegal([](Operation *op) {
    bool lowers = isa_and_present<tosa::TosaDialect>(op->getDialect()) &&
                  !isa<tosa::ConstShapeOp>(op);
    return lowers ? std::nullopt : std::optional(true);
  });
  return applyPartialConversion(function, target, std::move(patterns));
}

namespace {
struct LowerTosa : frontend::impl::LowerTosaPassBase<LowerTosa> {
  void runOnOperation() override {
    if (failed(lowerTosa(getOperation())))
      signalPassFailure();
  }
};
} // namespace
