//===- LinalgToMid.td - The pass that imports a model ------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def ImportPass : Pass<"mid-import", "::mlir::ModuleOp"> {
  let summary = "Converts a model's linalg, tensor and scf ops to mid, op for op";
  let description = [{
    The first pass of the pipeline `convert-linalg-to-mid`. It finds the entry
    function, gives each argument a `mid.name`, inlines the callees and runs the
    [frontend's passes](frontend-passes.md). What is then unsupported is listed all at once.

    The rest becomes the [flat form](../mid.md#the-flat-form), in the model's own types.
    `mid` ops stay as they are, and so do the other functions; if there are any, the
    module names its entry in `mid.entry`. Several entries are imported alike, and each
    gets a `mid.entry_point`. See [Importing models](../importing.md).
  }];
  let options = [
    Option<"entry", "entry", "std::string", "",
           "The function to import, if several are public; or a list of entry points">,
    Option<"parameters", "parameters", "std::string", "",
           "Arguments to treat as parameters, numbered from 0, such as 1-7,9">,
    Option<"narrow", "narrow", "bool", "false",
           "Mark the function `mid.narrow`, so that F32 may be computed in F16">,
    Option<"unroll", "unroll", "bool", "false",
           "Give as many GEMMs as a plan may name: unroll each loop that needs its "
           "counter for more than to take members of parameters, contract the "
           "factors of a product that is pooled, and unfold convolutions">,
    Option<"maxTrips", "max-trips", "int", "10000",
           "The trips after which a loop that depends on data fails the call">
  ];
  let dependentDialects = ["::tile::mid::MidDialect"];
}
