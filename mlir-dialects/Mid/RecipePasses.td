//===- RecipePasses.td - Moves work to the upload ----------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def FoldScalesPass : Pass<"mid-fold-scales", "::mlir::func::FuncOp"> {
  let summary = "Folds batch norms into the weights of the products before them";
  let description = [{
    Finds chains that scale and shift each channel by parameters. If one follows a
    convolution, a GEMM or a contraction, its scale goes into the weights, which nothing
    else may read, and one add of a bias is left. Any other batch norm in F32 becomes one product and
    one sum. `mid-hoist-parameters` then takes over the new work on parameters.

    Weights may be narrowed, so only scales that cannot take their results far from
    F16's range are folded: those that divide by the root of a sum with an epsilon
    of 10⁻⁶ or more, as a norm's do; those of a branch that is then added to a residual;
    and numbers between 1/16 and 1 in size, such as the scale of attention's queries.
  }];
  let options = [
    Option<"narrowWeights", "narrow-weights", "bool", "true", "Scale F16 and bf16 weights too">,
    Option<"beyondNorms", "beyond-norms", "bool", "true", "Fold the scales that are no norm's too">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::tile::mid::MidDialect"];
}

def HoistParametersPass : Pass<"mid-hoist-parameters", "::mlir::ModuleOp"> {
  let summary = "Moves work on parameters alone into the recipe";
  let description = [{
    Each value that depends on no input, and that the rest of the model reads, becomes
    a `mid.constant` which the module's `mid.recipe` provides. Assertions about such
    values move too. Work on the members of a repeat is done for all of them at once.

    The card keeps:

    - results that would add more than 16 KiB a tile, in all, to the parameters that
      they replace. Ops of one kind and type go or stay together, so that layers stay
      alike;
    - quick arithmetic on indices, which a body does in place;
    - comparisons of indices that lead to an `exp`, in which attention finds causal masks.
  }];
  let options = [Option<"tiles", "tiles", "int", "1472", "The tiles that will be in use">];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::tile::mid::MidDialect"];
}

def EvaluateRecipePass : Pass<"mid-evaluate-recipe", "::mlir::ModuleOp"> {
  let summary = "Runs the parts of the recipe whose sources the model holds";
  let description = [{
    Their constants get values, and a fault in them is an error. What no constant takes
    any more is dropped.
  }];
}
