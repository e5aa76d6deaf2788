//===- Windows.td - Passes for convolutions and poolings ---*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def OrderChannelsPass : Pass<"mid-order-channels", "::mlir::func::FuncOp"> {
  let summary = "Keeps the channels last from one convolution to the next";
  let description = [{
    `mid.conv` and `mid.pool` have their channels last, so a model that has them
    first transposes before and after each. This pass moves such a transposition
    down through elementwise ops, until it meets its inverse or a result. One
    before the first convolution moves up, towards the arguments. The host does
    those that are left at either end, and a GEMM that reads whole images takes its
    weights in their order. A gather of an image's lines keeps that order in each.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::tile::mid::MidDialect"];
}

def SpecializeWindowsPass : Pass<"mid-specialize-windows", "::mlir::func::FuncOp"> {
  let summary = "Gives each window the kind of kernel that suits it";
  let description = [{
    | Op | Becomes |
    |---|---|
    | A depthwise `mid.conv` | `mid.pool` with weights |
    | A `mid.conv` of one group whose windows do not overlap | `mid.gemm` |
    | One whose pixels take under 32 bytes, in whole words, and whose patches at most 256 bytes a tile | `mid.gemm` |
    | A sum or a maximum over the pixels of each channel, in a function that has windows | `mid.pool`, in stages if it is long |
  }];
  let options = [Option<"tiles", "tiles", "int", "1472", "The tiles that will be in use">];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::tile::mid::MidDialect"];
}
