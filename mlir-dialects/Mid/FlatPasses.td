//===- FlatPasses.td - Passes on the flat form -------------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

class FlatPass<string name> : Pass<name, "::mlir::func::FuncOp"> {
  let dependentDialects = ["::tile::mid::MidDialect"];
}

def FlattenPass : FlatPass<"mid-flatten"> {
  let summary = "Brings a function into the flat form";
  let description = [{
    Splits each map into one `arith` or `math` op for each step, on tensors of
    rank 1. A reduce keeps only the steps that depend on its accumulators. If
    those may run in any order, it starts from a neutral value, and a sum or a
    product of floats accumulates in F32 or wider. See [mid](../mid.md#the-flat-form).
  }];
}

def SimplifyPass : FlatPass<"mid-simplify"> {
  let summary = "Makes two spellings of a value one value";
  let description = [{
    Canonicalizes, eliminates common subexpressions and hoists what all iterations
    of a repeat compute alike, until nothing changes. Besides upstream's folders:

    - views compose, and a `mid.extract` at linear indices becomes one;
    - arithmetic on linear indices folds into a `mid.iota`;
    - broadcasts sink below arithmetic and reductions;
    - casts rise above views, unless that converts more elements on the card;
    - squares and cubes become products.
  }];
}

def LowerExtractsPass : FlatPass<"mid-lower-extracts"> {
  let summary = "Turns each `mid.extract` into a `mid.gather`";
  let description = [{
    Indices that follow from iotas and numbers are evaluated. If all are linear,
    as in nearest upsampling by a whole factor, the op becomes a view instead.

    Trailing dimensions that are read whole and in order become the rows of the
    table, so that an embedding has one index for each token. If that leaves more
    than 4,096 indices, the other dimensions that are read whole join the rows.
  }];
}

def StageReductionsPass : FlatPass<"mid-stage-reductions"> {
  let summary = "Spreads long reductions over more workers";
  let description = [{
    One tile reduces one run. So where runs are few and long, and their elements
    may be combined in any order, this reduces short parts of them first.
  }];
}
