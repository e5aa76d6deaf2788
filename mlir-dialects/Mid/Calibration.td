//===- Calibration.td - Choosing FP8 scales from data ------*- tablegen -*-===//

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
