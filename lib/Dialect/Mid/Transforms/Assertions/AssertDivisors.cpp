//===- AssertDivisors.cpp - The pass mid-assert-divisors ------------------===//

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Dialect/Mid/Transforms/Assertions.h"
#include "tile/Frontend/UseConditions.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace tile::mid {
#define GEN_PASS_DEF_ASSERTDIVISORSPASS
#include "tile/Dialect/Mid/Transforms/Assertions.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using arith::CmpIPredicate;

/// Whether `condition` is `outcome` wherever `value` is zero.
static bool isImpliedByZero(const Elements &condition, bool outcome,
                            const Elements &value) {
  Term term = condition.decompose();
  if (auto compare = dyn_cast_if_present<arith::CmpIOp>(term.op))
    return term.operands[0] == value && term.operands[1].isNumber(0) &&
           arith::applyCmpPredicate(compare.getPredicate(), APInt(), APInt()) ==
               outcome;
  return (outcome ? term.is<arith::OrIOp>() : term.is<arith::AndIOp>()) &&
         llvm::any_of(term.operands, [&](const Elements &part) {
           return part.decompose().is<arith::CmpIOp>() &&
                  isImpliedByZero(part, outcome, value);
         });
}

static bool isNonzeroNumber(const Elements &value) {
  return value.getReal().value_or(0) != 0;
}

/// Ranges cannot tell that a select has replaced all zeros.
static bool isNeverZero(const Elements &divisor) {
  Term term = divisor.decompose();
  if (!term.is<arith::SelectOp>())
    return isNonzeroNumber(divisor);
  ArrayRef<Elements> choices = term.operands;
  return (isNonzeroNumber(choices[1]) &&
          isImpliedByZero(choices[0], true, choices[2])) ||
         (isNonzeroNumber(choices[2]) &&
          isImpliedByZero(choices[0], false, choices[1]));
}

namespace {
struct Division {
  Operation *op;
  /// The op itself, or the reduction that it is a step of.
  Operation *onTensors;
  Value divisor, isUsed = nullptr;
};
} // namespace

static std::optional<Division> matchDivision(Operation *op) {
  if (!frontend::isIntegerDivision(op))
    return std::nullopt;
  if (isElementwise(op))
    return Division{op, op, op->getOperand(1)};
  auto reduce = dyn_cast<ReduceOp>(op->getParentOp());
  auto element = dyn_cast<BlockArgument>(op->getOperand(1));
  if (!reduce || !element || element.getArgNumber() >= reduce.getNumOperands())
    return std::nullopt;
  return Division{op, reduce, reduce.getOperand(element.getArgNumber())};
}

static void assertDivisor(const Division &division) {
  OpBuilder builder(division.onTensors);
  Location location = division.op->getLoc();
  Value holds = FlatBuilder(builder, location)
                    .compare(CmpIPredicate::ne, division.divisor, 0);
  holds = frontend::UseConditions::excuse(builder, holds, division.isUsed);
  AssertOp::create(builder, location, holds, "an integer is divided by zero");
}

/// Reshapes that undo each other, or are dead, would hide a select that
/// discards a quotient.
static void foldViews(Operation *function) {
  SmallVector<Operation *> views;
  function->walk([&](ViewOp view) { views.push_back(view); });
  (void)applyOpPatternsGreedily(views,
                                RewritePatternSet(function->getContext()),
                                GreedyRewriteConfig().setStrictness(
                                    GreedyRewriteStrictness::ExistingOps));
}

namespace {
struct AssertDivisors : mid::impl::AssertDivisorsPassBase<AssertDivisors> {
  void runOnOperation() override {
    if (!isEntry(getOperation()))
      return;
    foldViews(getOperation());
    SmallVector<Division> divisions;
    getOperation().walk([&](Operation *op) {
      if (std::optional<Division> division = matchDivision(op);
          division && !isNeverZero(division->divisor))
        divisions.push_back(*division);
    });
    frontend::UseConditions conditions;
    for (Division &division : divisions)
      if (division.op == division.onTensors)
        division.isUsed = conditions.get(division.op->getResult(0));
    llvm::for_each(divisions, assertDivisor);
  }
};
} // namespace
