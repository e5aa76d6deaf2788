//===- Batching.td - Runs a batch in several passes --------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def SplitBatchPass : Pass<"mid-split-batch", "::mlir::ModuleOp"> {
  let summary = "Leaves a model that takes only a part of the batch";
  let description = [{
    Looks for a dimension of the inputs along which no op mixes entries, and
    shortens it in every tensor. A `mid.passes` op then has each call
    [run the model several times](../batches.md). It is an error if there is no such
    dimension.

    The pass runs once FP8 scales are settled, since samples hold the whole batch.
  }];
  let options = [Option<"passes", "passes", "int", "1", "The most passes that a call may take">];
  let dependentDialects = ["::tile::mid::MidDialect"];
}
