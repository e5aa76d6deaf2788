//===- Assertions.td - Adding and removing assertions ------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def AssertDivisorsPass : Pass<"mid-assert-divisors", "::mlir::func::FuncOp"> {
  let summary = "Asserts that no integer is divided by zero";
  let description = [{
    Adds a `mid.assert` for each division and remainder of the flat form, and of the
    bodies of its reductions, scans, scatters and sorts. A divisor may be zero where a
    select discards the result, and needs no check if a select has replaced its zeros,
    as JAX's does. It is an error for a sort's divisor to depend on both sides.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def PruneAssertionsPass : Pass<"mid-prune-assertions", "::mlir::func::FuncOp"> {
  let summary = "Removes the assertions that the card need not check";
  let description = [{
    An argument or an elided constant gets a `mid.index_bound` if the flat form
    asserts of each of its elements that it is below one number, as unsigned. The
    host checks that bound. Then each assertion goes that the ranges of integers
    prove, or that follows from positions alone, or that its block has made before. One that is sure to fail is an error.
  }];
}
