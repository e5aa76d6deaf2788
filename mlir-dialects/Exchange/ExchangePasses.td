//===- ExchangePasses.td - The exchange dialect's passes ---*- tablegen -*-===//

#ifndef TILE_EXCHANGE_PASSES_TD
#define TILE_EXCHANGE_PASSES_TD

include "mlir/Pass/PassBase.td"

def ExchangeMergePhasesPass : Pass<"exchange-merge-phases", "::mlir::ModuleOp"> {
  let summary = "Move phases into others, to save barriers";
  let description = [{
    A phase sinks into the next phase of its block if no call between them reads
    or writes a buffer that it stores to, or writes one that it sends from, on
    the same tile and bytes. Calls keep their order.

    A phase that cannot sink rises into one of the eight before it, past calls
    and phases that it does not depend on, if the tiles have ample memory for
    holding its data longer. It takes the one that leaves its lanes and
    receivers most idle. For that reason alone it may also rise instead of
    sinking.

    Placed functions are left alone, since merging changes what is live.
  }];
  let options = [
    Option<"rise", "rise", "bool", "true",
           "Whether phases may also move into earlier ones">];
}

def ExchangePlacePass : Pass<"exchange-place", "::mlir::ModuleOp"> {
  let summary = "Give every buffer an address on each of its tiles";
  let description = [{
    Packs each tile's buffers by live range, under the kernels' and the fabric's
    rules, beside a reserve for code and rows. Where there is room, what a tile
    sends and what it receives in one phase go to different SRAM elements.

    Earlier addresses and schedules are dropped, and so is a function that does
    not fit. If none fits, the pass reports on the one that came closest.
  }];
}

def ExchangeSearchMappingPass : Pass<"exchange-search-mapping", "::mlir::ModuleOp"> {
  let summary = "Rank placed finalists by the resource model, and try tile mappings";
  let description = [{
    Sets each function's `exchange.modelled_cycles` and sorts the functions by
    it. Each of the best `finalists` gains a challenger, a copy with an
    `exchange.mapping`, if some transpose of the tiles lowers its estimate.

    With `challengers`, each gains up to that many, whatever the estimate, so
    that exact schedules can find what the model does not see.

    With `mapping`, every function gets that mapping and none is searched for.
  }];
  let options = [
    Option<"finalists", "finalists", "unsigned", "1",
           "How many of the best functions may gain a challenger">,
    Option<"challengers", "challengers", "unsigned", "0",
           "How many mappings to try even if the model sees no gain">,
    ListOption<"mapping", "mapping", "int64_t",
               "A fixed mapping: entry i is tile i's new number">];
}

def ExchangeSchedulePass : Pass<"exchange-schedule", "::mlir::ModuleOp"> {
  let summary = "Give every word of every phase its start time";
  let description = [{
    Schedules placed functions in order, each with its challengers, until
    `finalists` of them fit. Phases are scheduled in parallel, and identical
    ones once. If the rows outgrow their reserve, the function is placed again
    with a larger one and scheduled again; if there is no room for
    that, the pass counts on `c600-link` to share rows, and records the
    patches that this takes. A function that still
    does not fit is dropped. An unused part of the reserve is given back.
  }];
  let options = [
    Option<"finalists", "finalists", "unsigned", "1",
           "How many plans to schedule">,
    Option<"maxRowBytes", "max-row-bytes", "unsigned", "0",
           "The most bytes that one row may take, or 0 for no limit">];
}

def ExchangeNumberKernelsPass : Pass<"exchange-number-kernels", "::mlir::ModuleOp"> {
  let summary = "Name and order kernels by their first calls";
  let description = [{
    Each kernel that is called moves to the front of the module, and is named by
    its label and a count, as `@copy_2`. A package then shows no trace of the
    finalists that lost, so a saved plan gives the same bytes.
  }];
}

def ExchangePickWinnerPass : Pass<"exchange-pick-winner", "::mlir::ModuleOp"> {
  let summary = "Keep only the scheduled function with the fewest cycles";
  let description = [{
    Records every function in the module's `exchange.finalists` first. Kernels
    that the winner does not call go too.
  }];
}

def ExchangeRefinePlacementPass : Pass<"exchange-refine-placement", "::mlir::ModuleOp"> {
  let summary = "Move buffers where exact schedules show that it pays";
  let description = [{
    Each round takes the phases that lose the most cycles while a tile sends
    from and receives into one SRAM element, moves buffers in their favour and
    schedules again what that changed. The round is kept only if the function
    gets faster and its rows still fit. Unscheduled functions are left alone.
  }];
  let options = [
    Option<"rounds", "rounds", "unsigned", "1", "The most rounds to try">,
    Option<"maxRowBytes", "max-row-bytes", "unsigned", "0",
           "The most bytes that one row may take, or 0 for no limit">];
}

def ExchangeVerifyPass : Pass<"exchange-verify", "::mlir::func::FuncOp"> {
  let summary = "Check the addresses and schedules of a whole function";
  let description = [{
    Checks what no single op can: that the function is placed, that live buffers
    do not overlap, that kernels get the addresses they need, and that
    any schedules keep the fabric's rules at these addresses.
  }];
}

#endif // TILE_EXCHANGE_PASSES_TD
