//===- Passes.td - Passes of the oph dialect ---------------*- tablegen -*-===//

#ifndef TILE_OPH_PASSES_TD
#define TILE_OPH_PASSES_TD

include "mlir/Pass/PassBase.td"

def SpecializePass : Pass<"oph-specialize", "::mlir::ModuleOp"> {
  let summary = "Fixes the run's options and drops what the run does not use";
  let description = [{
    Turns `oph.option` into constants and `oph.cost` into `oph.lookup`. Erases
    the events and counters named in `unused`, then the exports that no layer
    uses and the layers that are left without an effect.
  }];
  let options = [
    Option<"kappa", "kappa", "int64_t", "5", "The weight of released potential">,
    ListOption<"cost", "cost", "int64_t",
               "The cost of each class; by default the binding table">,
    Option<"hasRegister", "register", "bool", "true", "Whether seams twist">,
    ListOption<"unused", "unused", "std::string",
               "Events and counters that the run does not read">
  ];
}

def FuseLayersPass : Pass<"oph-fuse-layers", "::mlir::ModuleOp"> {
  let summary = "Joins all layers into one";
  let dependentDialects = ["::tile::oph::OPHDialect"];
  let description = [{
    Makes one layer, `@attempt`, in which each `oph.use` is the exported value.
    It checks what no single op can: no value depends on itself, each field is
    written and each event emitted in one place, no counter is read, and the
    depth is stated at most once.
  }];
}

def GuardPass : Pass<"oph-guard", "::mlir::ModuleOp"> {
  let summary = "Turns undefined behaviour into errors of the run";
  let description = [{
    Adds an `oph.require` to each division, shift and write to a bounded field
    that range analysis cannot prove safe, and gives the op a harmless operand
    when the check fails. Drops overflow and exactness flags.
  }];
}

def TabulatePass : Pass<"oph-tabulate", "::mlir::ModuleOp"> {
  let summary = "Turns small finite functions into tables";
  let description = [{
    Finds values that depend only on a few inputs of small range, evaluates
    them for every combination, and replaces them by `oph.lookup` where that
    takes fewer instructions. Bounded fields and narrow types give the ranges.
  }];
  let options = [
    Option<"maxEntries", "max-entries", "unsigned", "1024",
           "The most entries in one table">
  ];
}

def JournalCutsPass : Pass<"oph-journal-cuts", "::mlir::ModuleOp"> {
  let summary = "Makes the law keep the history that open cuts need";
  let description = [{
    Replaces `oph.depth` by `oph.journal`, with a new field on carriers for the
    band of their latest attempt. A run without cuts skips this pass.
  }];
}

def PackFieldsPass : Pass<"oph-pack-fields", "::mlir::ModuleOp"> {
  let summary = "Gives each field its place in memory";
  let description = [{
    What every attempt touches goes into one hot record for each carrier, with
    the `in_cuts` fields first. What is touched only under a condition goes
    into a cold record. Plaquettes and glue seams have records of their own.
    A carrier's elements of a bounded field share one word if they fit.
    It needs the layers fused.
  }];
}

#endif // TILE_OPH_PASSES_TD
