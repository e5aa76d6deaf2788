//===- MidToExchange.td - From tensors to tiles ------------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def ConvertMidToExchangePass : Pass<"convert-mid-to-exchange", "::mlir::ModuleOp"> {
  let summary = "Expands planned functions to buffers, calls and transfers";
  let description = [{
    Each tensor becomes a buffer, each op the kernel calls of its tiles, and each
    change of layout at most one phase with the fills and local copies around
    it. A change that moves nothing reuses its operand's buffer, and a repeat's
    body writes a carried value in place where it can. Arguments and results
    become bindings.

    Each distinct kernel is outlined once for all functions, as a `worker.kernel`
    that is named after its label.
  }];
  let dependentDialects = ["::tile::exchange::ExchangeDialect"];
}
