//===- Passes.td - Passes of the c600 dialect --------------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def EncodePass : Pass<"c600-encode", "::mlir::ModuleOp"> {
  let summary = "Turn timed rows into instruction words";
  let description = [{
    Each `c600.timed_row` becomes a `c600.encoded_row`. No time moves: controls
    that share a cycle merge into a `sendpicp`, which is aligned by cutting an
    earlier instruction in two.
  }];
}

def LinkPass : Pass<"c600-link", "::mlir::ModuleOp"> {
  let summary = "Give each tile's code, rows and work tables their addresses";
  let description = [{
    Each tile gets the run-time routines, the kernels that it calls, and each of
    its work tables once. Its `c600.program` becomes `c600.code`. The module's
    `worker.kernel`s go, and a `c600.routine` names each that some tile calls.

    All this lies below the tile's buffers or, failing that, in the gaps between
    them. A tile stores identical rows once. Rows that differ only in send
    addresses can be stored once too, and patched before each use. That costs
    cycles, so a tile goes beyond `max-patched-words` only if it would not fit
    otherwise.
  }];
  let options = [
    Option<"maxPatchedWords", "max-patched-words", "unsigned", "0",
           "Share rows that differ in up to this many send addresses">];
}
