//===- ExchangeBase.td - The exchange dialect --------------*- tablegen -*-===//

#ifndef TILE_EXCHANGE_BASE_TD
#define TILE_EXCHANGE_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Exchange_Dialect : Dialect {
  let name = "exchange";
  let cppNamespace = "::tile::exchange";
  let summary = "Buffers on tiles, kernel calls and phases of transfers";
  let description = [{
    `exchange` says which tile holds, computes and sends what. Each op is one
    step of all tiles. Later passes add addresses, a tile mapping and start
    times; instruction words are left to `c600`. See
    [the rationale](../exchange.md).

    A set of tiles is written as numbers and inclusive ranges, such as
    `0-3, 7, 10-90 by 8`. Offsets are in bytes.

    A function has no arguments or results, and may carry:

    - `exchange.support_end`, once it is placed: the address at which the
      storage for code, rows and work tables ends;
    - `exchange.mapping`: entry `i` is the logical tile that plays tile `i`;
    - `exchange.modelled_cycles`, the resource model's estimate.

    The module's `exchange.finalists` says how each finalist fared, from the
    time that it is dropped or wins.
  }];
  let dependentDialects = ["::tile::mid::MidDialect",
                           "::tile::worker::WorkerDialect"];
  let discardableAttrs = (ins
    "::mlir::IntegerAttr":$support_end,
    "::mlir::DenseI32ArrayAttr":$mapping,
    "::mlir::IntegerAttr":$modelled_cycles,
    "::mlir::ArrayAttr":$finalists);
  let hasOperationAttrVerify = 1;
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
}

def Exchange_BufferType : TypeDef<Exchange_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "One allocation on each of a set of tiles";
}

def Exchange_BufferKind : I32Enum<"BufferKind", "what a buffer is for", [
    I32EnumCase<"Temporary", 0, "temporary">,
    I32EnumCase<"Input", 1, "input">,
    I32EnumCase<"Parameter", 2, "parameter">,
    I32EnumCase<"Output", 3, "output">,
    I32EnumCase<"State", 4, "state">]> {
  let cppNamespace = "::tile::exchange";
}
def Exchange_BufferKindAttr : EnumAttr<Exchange_Dialect, Exchange_BufferKind, "kind">;

def Exchange_TimingAttr : AttrDef<Exchange_Dialect, "Timing"> {
  let mnemonic = "timing";
  let summary = "How long a scheduled phase takes, and why";
  let description = [{
    No schedule can beat `bound`, which is the load on the busiest `resource`
    (`send`, `receive` or `element`) of the logical `tile`.
  }];
  let parameters = (ins "int64_t":$horizon, "int64_t":$bound,
                        StringRefParameter<>:$resource, "int":$tile);
  let assemblyFormat = "`<` struct(params) `>`";
}

def Exchange_FinalistAttr : AttrDef<Exchange_Dialect, "Finalist"> {
  let mnemonic = "finalist";
  let summary = "How one finalist fared";
  let description = [{
    `plan` is the finalist's `#mid.plan`, and `mapped` says whether it had a
    tile mapping. `modelled` is the resource model's estimate of its cycles and
    `scheduled` the count with exact schedules; each is 0 if the finalist did
    not get that far. `fits` is false if it ran out of memory, and
    `won` is true for the one that is left.
  }];
  let parameters = (ins
    OptionalParameter<"::mlir::Attribute">:$plan,
    DefaultValuedParameter<"bool", "false">:$mapped,
    DefaultValuedParameter<"bool", "true">:$fits,
    DefaultValuedParameter<"int64_t", "0">:$modelled,
    DefaultValuedParameter<"int64_t", "0">:$scheduled,
    DefaultValuedParameter<"bool", "false">:$won);
  let assemblyFormat = "`<` struct(params) `>`";
}

#endif // TILE_EXCHANGE_BASE_TD
