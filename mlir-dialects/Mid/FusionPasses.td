//===- FusionPasses.td - Passes out of the flat form -------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def FusePass : Pass<"mid-fuse", "::mlir::func::FuncOp"> {
  let summary = "Gathers elementwise ops into the bodies of maps and reduces";
  let description = [{
    A value is stored if it is rearranged, if an op without a body reads it, or if
    several bodies do and it takes more than one quick step. Chains are also cut
    where they would read more than five tensors, and after about 32 divisions or
    functions. Numbers, indices and widenings are computed in each body that needs
    them. The host takes over the casts of arguments, constants and results.

    Each body gets the fewest dimensions that its broadcasts and indices need.
  }];
  let dependentDialects = ["::tile::mid::MidDialect"];
}

def AssignShapesPass : Pass<"mid-assign-shapes", "::mlir::func::FuncOp"> {
  let summary = "Gives each op the shape of its producer, where it can";
  let description = [{
    The planner keeps data in place only between ops with no view between them. So
    each op that could run in several shapes takes that of the operand that was
    computed last. This follows `mid-fuse`, since all steps of a body have one shape,
    which each of their broadcasts and indices constrains.

    Then an addend that repeats one row shrinks to that row, a GELU takes over the
    add of its bias, and numbers that are still tensors become `mid.constant` ops.
  }];
  let dependentDialects = ["::tile::mid::MidDialect"];
}
