//===- StatePasses.td - Passes on a model's state ----------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def ForwardStatePass : Pass<"mid-forward-state", "::mlir::func::FuncOp"> {
  let summary = "Drops the loads and stores of globals that a block does not need";
  let description = [{
    A load becomes the value that its block last loaded or stored. A store goes if another
    follows before anything reads the global, or if it changes nothing.
  }];
}

def UpdateStatePass : Pass<"mid-update-state", "::mlir::func::FuncOp"> {
  let summary = "Makes updates of globals happen in place";
  let description = [{
    A global that is loaded, carried through a repeat and stored is loaded and stored in the
    repeat instead. Then each `mid.update` on the way from a load to a store becomes a
    `mid.store_at`. Last, loads and stores move beside the ops that they serve, so that
    `mid-form-repeat` finds them in their layers.
  }];
}

def AssignStatePass : Pass<"mid-assign-state", "::mlir::ModuleOp"> {
  let summary = "Gives each global one shape and element type on the card";
  let description = [{
    The shape is that of its first `mid.store_at`, or else a matrix. Under `mid.narrow` the
    elements are F16 if every reader would round them to that.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}
