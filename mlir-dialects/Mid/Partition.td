//===- Partition.td - Cuts a model for several cards -------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def PartitionCardsPass : Pass<"mid-partition-cards", "::mlir::ModuleOp"> {
  let summary = "Cuts a model into a pipeline, with one module for each card";
  let description = [{
    Each nested module is an ordinary model, with its share of the recipe, the state and the
    entry points. Its `pipeline.arguments` and `pipeline.results` say what its own are in
    [the pipeline](../cards.md): the model's, by position, or links between cards.

    ```mlir
    module attributes {pipeline.arguments = ["link 0", "argument 2"], pipeline.results = ["result 0"]} {
    ```

    Repeats over layers are written out first, so `mid-form-repeat` should follow on each
    nested module. Any other loop stays whole, on one card.
  }];
  let options = [
    Option<"cards", "cards", "int", "1", "The number of cards">,
    Option<"tiles", "tiles", "int", "1472", "The tiles that each will use">
  ];
  let dependentDialects = ["::tile::mid::MidDialect"];
}
