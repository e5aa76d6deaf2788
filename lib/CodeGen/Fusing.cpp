//===- Fusing.cpp - Two computations as one -------------------------------===//

#include "Fusing.h"

#include "ScalarFunction.h"
#include "tile/Dialect/Worker/IR/WorkerOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace tile;
using worker::Check;

/// "reduce_f16" and "gelu_f8" make "reduce_gelu_f8".
static std::string joinLabels(StringRef first, StringRef second) {
  return (first.rsplit('_').first + "_" + second).str();
}

/// Whether `function` only compares floats and picks among them, as a ReLU
/// does.
static bool onlyChooses(func::FuncOp function) {
  return llvm::all_of(
      function.front().without_terminator(),
      llvm::IsaPred<arith::ConstantOp, arith::CmpFOp, arith::SelectOp,
                    arith::MaximumFOp, arith::MinimumFOp>);
}

/// A kernel has one check, and one mode of overflow.
static std::optional<ComputationOptions>
joinOptions(const ComputationOptions &first, const ComputationOptions &second,
            Type between, bool isChoice) {
  ComputationOptions joined = second;
  joined.label = joinLabels(first.label, second.label);
  joined.saturates = joined.absorbsSaturation = false;
  if (first.check == Check::None) {
    // Unchecked F16 arithmetic may overflow harmlessly.
    bool agree = second.check == Check::None &&
                 first.overflowToNaN == second.overflowToNaN;
    return agree || !between.isF16() ? std::optional(joined) : std::nullopt;
  }
  if (first.saturates && second.absorbsSaturation)
    return joined;
  // A choice raises no flag of its own, and hides none.
  if (first.check == Check::OverflowFlag && second.check == Check::None &&
      isChoice) {
    joined.check = first.check;
    joined.overflowToNaN = first.overflowToNaN;
    return joined;
  }
  if (first.check != Check::OverflowFlag || second.check != first.check)
    return std::nullopt;
  joined.overflowToNaN &= first.overflowToNaN;
  return joined;
}

/// If `function` rounds a sum and then only adds to it, makes that one more
/// term, which is faster and rounds once. Returns whether it did.
static bool addBeforeRounding(func::FuncOp function, Value between) {
  ScalarFunction parts(function);
  auto rounding = between.getDefiningOp<arith::TruncFOp>();
  auto add = parts.outputs.front().getDefiningOp<arith::AddFOp>();
  if (parts.accumulators.empty() || !rounding || !add ||
      !llvm::hasSingleElement(between.getUses()) ||
      *between.user_begin() != add ||
      !bitEnumContainsAll(add.getFastmath(), arith::FastMathFlags::ninf))
    return false;

  ImplicitLocOpBuilder builder(add.getLoc(), add);
  Value term = arith::ExtFOp::create(builder, rounding.getIn().getType(),
                                     add.getOperand(add.getLhs() == between),
                                     add.getFastmathAttr());
  rounding.setOperand(arith::AddFOp::create(builder, rounding.getIn(), term));
  rounding->moveBefore(add);
  add.replaceAllUsesWith(between);
  add.erase();
  return true;
}

std::optional<FusedComputation> tile::fuseComputations(ComputationSource first,
                                                       ComputationSource second,
                                                       unsigned fed,
                                                       unsigned numInputs) {
  std::optional<ComputationOptions> options = joinOptions(
      first.options, second.options, first.function.getResultTypes().front(),
      onlyChooses(second.function));
  if (!options)
    return std::nullopt;

  builtins::Function fused = first.function.clone();
  Operation *terminator = fused->front().getTerminator();
  Value between = terminator->getOperand(0);
  size_t numAccumulators = ScalarFunction(*fused).accumulators.size();

  IRMapping values;
  for (BlockArgument argument : second.function.getArguments()) {
    unsigned number = argument.getArgNumber();
    if (number == fed) {
      values.map(argument, between);
      continue;
    }
    unsigned position = number < numInputs
                            ? number - (number > fed)
                            : fused->getNumArguments() - numAccumulators;
    (void)fused->insertArgument(position, argument.getType(), {},
                                argument.getLoc());
    values.map(argument, fused->getArgument(position));
  }
  OpBuilder builder(terminator);
  for (Operation &op : second.function.front().without_terminator())
    builder.clone(op, values);
  terminator->setOperand(
      0, values.lookup(second.function.front().back().getOperand(0)));
  fused->setType(builder.getFunctionType(fused->getArgumentTypes(),
                                         terminator->getOperandTypes()));

  // Other roundings may be the model's own.
  options->saturates =
      first.options.saturates && addBeforeRounding(*fused, between);
  return FusedComputation{std::move(fused), std::move(*options)};
}
