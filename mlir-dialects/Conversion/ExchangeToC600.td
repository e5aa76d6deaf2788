//===- ExchangeToC600.td - From exchange to c600 -----------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def ConvertExchangeToC600Pass : Pass<"convert-exchange-to-c600", "::mlir::ModuleOp"> {
  let summary = "Give each tile its memory map, program and timed rows";
  let description = [{
    The module must hold one function, placed and scheduled. Its tile mapping is
    applied, and tiles get their physical numbers. A tile that holds no buffer
    and lends no lane is left out.

    Each distinct kernel gets an entry point. Inside a repeat, addresses in
    sequences become offsets from the tile's record. Bindings become slices of
    their packed files. Source locations, buffer lifetimes and the plan's grids
    are kept as text and numbers for profiles; the transfers are dropped.
  }];
  let dependentDialects = ["::tile::c600::C600Dialect"];
}
