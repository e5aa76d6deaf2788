//===- Expansions.cpp - Ops that are replaced by formulas -----------------===//

#include "Expansions.h"

using namespace mlir;

namespace tile::worker::legalize {
namespace {
class Expansion : public RewritePattern {
public:
  Expansion(MLIRContext *context, StringRef opName, Formula formula)
      : RewritePattern(opName, /*benefit=*/1, context),
        formula(std::move(formula)) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder builder(op->getLoc(), rewriter);
    Value result = formula(op, {builder, op->getOperands().front()},
                           {builder, op->getOperands().back()});
    if (!result)
      return failure();
    rewriter.replaceOp(op, result);
    return success();
  }

private:
  Formula formula;
};
} // namespace

void addExpansion(RewritePatternSet &patterns, StringRef opName,
                  Formula formula) {
  patterns.add<Expansion>(patterns.getContext(), opName, std::move(formula));
}

Formula promote(Extension extension, Formula formula) {
  return [=, formula = std::move(formula)](Operation *op, Term x, Term y) {
    unsigned width = std::max(x.getWidth(), 32U);
    x = x.resize(width, extension == Extension::Sign);
    y = y.resize(width, extension == Extension::Sign);
    return formula(op, x, y).resize(getWidth(op->getResult(0).getType()));
  };
}

} // namespace tile::worker::legalize
