//===- Passes.td - From instructions to finished code ------*- tablegen -*-===//

include "mlir/Pass/PassBase.td"

def PipelineLoopsPass : Pass<"worker-pipeline-loops", "::tile::worker::KernelOp"> {
  let summary = "Overlaps the trips of each innermost loop, in a `worker.rpt`";
  let description = [{
    Orders each block so that few registers are live, and then finds a modulo
    schedule for each innermost loop: the fewest bundles in which a new trip can
    start, given its dependences and the eight `a` registers. Values from outside
    the loop are loaded again in each trip where that shortens it. A prologue
    fills the pipeline and an epilogue drains it, so nothing is speculated.

    A load and a store become one pace instruction where the kernel's operands lie
    in different banks. A body that is too long to search, or needs more registers
    than there are, stays in order.

    The `a` registers that the schedule was proved with are noted as
    `worker.prefers`, for the allocator to try first.
  }];
}

def AllocateRegistersPass : Pass<"worker-allocate-registers", "::tile::worker::KernelOp"> {
  let summary = "Gives each value its registers";
  let description = [{
    Each loop first gets a counter, and each guard its word.

    Values that must share registers form one group: the halves of a pair, an
    operand and the result that overwrites it, and all that a loop carries in one
    place. A copy goes wherever two of them would be live at once. The groups are
    then coloured. While that fails, the values that are cheapest to do without
    are spilled to the worker's frame, or computed again if one instruction does it.

    A number that a type already has is kept.
  }];
}

def BundlePass : Pass<"worker-bundle", "::tile::worker::KernelOp"> {
  let summary = "Pairs the main and aux instructions that are still alone";
  let description = [{
    Accesses to memory keep their order, and so does the aux lane. Of the
    instructions that are ready, the one with the longest way to the end of its
    block goes first. Registers must be allocated.
  }];
}
