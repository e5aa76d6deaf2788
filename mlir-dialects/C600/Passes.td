//===- Passes.td - Passes of the c600 dialect --------------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def EncodePass : Pass<"c600-encode", "::mlir::ModuleOp"> {
  let summary = "Turn timed rows and programs into instruction words";
  let description = [{
    Each `c600.timed_row` becomes a `c600.row`. No time moves: controls that
    share a cycle merge into a `sendpicp`, which is aligned by cutting an
    earlier instruction in two. Each `c600.program` becomes `c600.code`.

    Rows, patch tables and code follow the tile's last reserved segment, and
    must end before the next memory element that holds data. A tile stores
    identical rows once. Rows that differ only in send addresses can be stored
    once too, and patched before each use. That costs cycles, so a tile goes
    beyond `max-patched-words` only if it would not fit otherwise.
  }];
  let options = [
    Option<"maxPatchedWords", "max-patched-words", "unsigned", "0",
           "Share rows that differ in up to this many send addresses">];
}
