//===- Expansions.h - Ops that are replaced by formulas ---------*- C++ -*-===//
//
// Each op is expanded once. So a formula may use only what the hardware has,
// other formulas, and the integer ops that `splitIntegers` takes.
//
// Polynomials are minimax fits for the relative error of the function's result,
// with coefficients rounded to F32 one by one.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_DIALECT_WORKER_TRANSFORMS_LEGALIZE_EXPANSIONS_H
#define TILE_LIB_DIALECT_WORKER_TRANSFORMS_LEGALIZE_EXPANSIONS_H

#include "Term.h"

#include "mlir/IR/PatternMatch.h"

#include <functional>

namespace tile::worker::legalize {

/// Gives an op's result from its first and last operands, or an empty term to
/// leave the op as it is.
using Formula = std::function<Term(mlir::Operation *, Term, Term)>;

void addExpansion(mlir::RewritePatternSet &patterns, llvm::StringRef opName,
                  Formula formula);

/// `function` takes the op's one or two operands, perhaps after the op itself.
template <typename Op, typename Function>
Formula toFormula(Function function) {
  return [=](mlir::Operation *op, Term x, Term y) {
    if constexpr (std::invocable<Function, Term>)
      return function(x);
    else if constexpr (std::invocable<Function, Term, Term>)
      return function(x, y);
    else if constexpr (std::invocable<Function, Op, Term>)
      return function(llvm::cast<Op>(op), x);
    else
      return function(llvm::cast<Op>(op), x, y);
  };
}

template <typename Op, typename Function>
void expand(mlir::RewritePatternSet &patterns, Function function) {
  addExpansion(patterns, Op::getOperationName(), toFormula<Op>(function));
}

enum class Extension { Zeros, Sign };

/// Makes a formula for i32 and i64 serve narrower integers too.
Formula promote(Extension extension, Formula formula);

template <typename Op, typename Function>
void expand(mlir::RewritePatternSet &patterns, Extension extension,
            Function function) {
  addExpansion(patterns, Op::getOperationName(),
               promote(extension, toFormula<Op>(function)));
}

void populateConversions(mlir::RewritePatternSet &patterns);
void populateDivision(mlir::RewritePatternSet &patterns);
void populateExponentials(mlir::RewritePatternSet &patterns);
void populateExtrema(mlir::RewritePatternSet &patterns);
void populateIntegers(mlir::RewritePatternSet &patterns);
void populatePowers(mlir::RewritePatternSet &patterns);
void populateRemainder(mlir::RewritePatternSet &patterns);
void populateTrigonometry(mlir::RewritePatternSet &patterns);

struct Division {
  Term quotient, remainder;
};

/// For i32 or i64. The divisor is not zero.
Division divideUnsigned(Term dividend, Term divisor);

/// An unsigned i32 or i64 as an f32, within two roundings.
Term approximate(Term x);

/// The whole part of a float that is not negative, and fits an i32 or i64.
Term truncateToUnsigned(Term x, unsigned width);

/// The 24-bit significand, and the biased exponent, of an f32 given as an i32.
inline Term getSignificand(Term bits) { return (bits & 0x7FFFFF) | 0x800000; }
inline Term getExponent(Term bits) { return (bits >> 23) & 0xFF; }

} // namespace tile::worker::legalize

#endif // TILE_LIB_DIALECT_WORKER_TRANSFORMS_LEGALIZE_EXPANSIONS_H
