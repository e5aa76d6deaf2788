//===- ModelPasses.td - Passes on mid before planning ------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def MergeEntriesPass : Pass<"mid-merge-entries", "::mlir::ModuleOp"> {
  let summary = "Joins the functions of several entry points into one";
  let description = [{
    The body of the function that each `mid.entry_point` names becomes a `mid.case`,
    so that later passes see what the entry points share. Other functions are dropped.

    Parameters of one name become one argument. Constants of one value, or elided
    ones of one name, become one constant, and the recipe computes each tensor once.
  }];
}

def FormRepeatPass : Pass<"mid-form-repeat", "::mlir::ModuleOp"> {
  let summary = "Rolls layers that are written out into a `mid.repeat`";
  let description = [{
    Finds runs of layers that do the same ops on different parameters, each
    feeding the next. The parameters are joined with `mid.stack`, or viewed in
    place if they are evenly spaced slices of one tensor. So are inputs that each
    layer has to itself, such as caches. What half or more of the layers
    return is collected.

    Layers are rolled only if that leaves at least two GEMMs fewer to plan, if no
    other op reads what they pass among themselves, and if stacking would not copy
    weights that only some of them share.

    The bodies of loops and of entry points are searched too. Layers there that
    share their weights are cut at the same places, and iterate over one stack.

    A repeat stores its members apart from all else. So one whose members are
    also read in another way is written out, even if it came from a loop.
  }];
  let options = [
    Option<"onlyParameters", "only-parameters", "bool", "false",
           "Leave layers that have inputs or results of their own, or are in a loop">
  ];
}

def QuantizePass : Pass<"mid-quantize", "::mlir::ModuleOp"> {
  let summary = "Marks the F16 GEMMs that may run in FP8";
  let description = [{
    Sets `fp8_scale` on GEMMs; the planner places the casts. One `scale` goes to
    every GEMM that has a parameter as an operand, and to attention's second
    product if it has more than one row. Attention's first product stays F16,
    since the softmax magnifies its errors. So do the smallest GEMMs, while
    together they have at most 0.25% of the products and 4% of the weights.

    Attention's second product then takes the softmax's values undivided, and
    the division follows it. That product is finite only if FP8 saturates below
    65,504 over the number of keys, so it stays F16 if the one scale is larger.
  }];
  let options = [
    Option<"scale", "scale", "std::string", "",
           "The exponent of the one scale, from -16 to 15">,
    ListOption<"scales", "scales", "std::string",
               "Instead, an exponent or `f16` for each GEMM in program order">
  ];
}
