//===- LinalgToMid.td - The pass that imports a model ------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def ConvertLinalgToMidPass : Pass<"convert-linalg-to-mid", "::mlir::ModuleOp"> {
  let summary = "Imports a model written in linalg, tensor, scf and TOSA";
  let description = [{
    Leaves one public function, with the signature that the user gave it and a
    `mid.name` on each argument. Matrix products, GELU, layernorm and softmax
    are recognised by what they compute; everything else becomes views, maps,
    reduces and gathers. What cannot be imported is listed all at once. A
    function that already consists of `mid` ops keeps its body.
    See [Importing models](../importing.md).
  }];
  let options = [
    Option<"entry", "entry", "std::string", "",
           "The function to import, if several are public">,
    Option<"parameters", "parameters", "std::string", "",
           "Arguments to treat as parameters, numbered from 0, such as 1-7,9">,
    Option<"narrow", "narrow", "bool", "false",
           "Let F16 kernels compute what the model gives wider types">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::index::IndexDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect",
    "::tile::mid::MidDialect"
  ];
}
