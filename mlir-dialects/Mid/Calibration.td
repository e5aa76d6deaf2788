//===- Calibration.td - Choosing FP8 products and scales ---*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def CalibratePass : Pass<"mid-calibrate", "::mlir::ModuleOp"> {
  let summary = "Picks an FP8 scale for each GEMM from sample inputs";
  let description = [{
    Runs the imported function on the host, and considers the GEMMs that
    `mid-quantize` would mark. Each gets the `fp8_scale` that gives its product
    the least error, over all samples and iterations. It stays F16 if that error
    is still above 6%. While FP8 moves a result of the whole model by more than
    `tolerance`, the GEMMs that contribute most go back to F16.
  }];
  let options = [
    ListOption<"samples", "samples", "std::string",
               "Archives that each hold one call's arguments by name">,
    ListOption<"weights", "weights", "std::string",
               "Archives of the parameters that the samples leave out">,
    Option<"tolerance", "tolerance", "double", "0.1",
           "The relative L2 error that FP8 may cause in a result">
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
