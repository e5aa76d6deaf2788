//===- Passes.td - Passes of the c600 dialect --------------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def PlanHostPass : Pass<"c600-plan-host", "::mlir::ModuleOp"> {
  let summary = "Add the calls of the host, and each tile's part in them";
  let description = [{
    From the bindings, this derives a `c600.host_call` for each entry point, for
    the weights and for the state, and gives each tile a `c600.host_program`
    that serves them. A tile that is not in use is added if it is the way by
    which another reaches the host. See [host calls](../host.md).
  }];
}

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
    its work tables once. Its `c600.program` and its `c600.host_program` become
    `c600.code`. The module's `worker.kernel`s go, and a `c600.routine` names
    each that some tile calls. All other tiles get `c600.idle_code`.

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

def SetAmpFlagsPass : Pass<"c600-set-amp-flags", "::mlir::ModuleOp"> {
  let summary = "Give the AMP instructions of linked code other phase flags";
  let description = [{
    Each instruction keeps its phase, and a `c600.amp_flags` records the new flags.
    A type without an option keeps those that it has. No address or cycle changes, so
    the pass also suits a disassembled package.
  }];
  let options = [
    ListOption<"f16", "f16", "int", "The flags of the four phases of F16">,
    ListOption<"f8", "f8", "int", "The flags of the four phases of FP8">,
    ListOption<"f32", "f32", "int", "The flags of the eight phases of F32">];
}
