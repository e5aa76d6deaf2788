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
