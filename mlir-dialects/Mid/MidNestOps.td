//===- MidNestOps.td - The loops of one kernel -------------*- tablegen -*-===//

#ifndef TILE_MID_NEST_OPS_TD
#define TILE_MID_NEST_OPS_TD

include "Mid/MidBase.td"

def Mid_NestOp : Mid_Op<"nest", [IsolatedFromAbove, SingleBlock]> {
  let summary = "Runs a scalar body at each point of one worker's loops";
  let description = [{
    It stands in a `worker.launch`, and walks over the kernel's operands: first
    the `outs`, then the `ins`. It says only what all calls of the kernel have in
    common. Sizes, offsets and most steps come from the work table.

    There are so many `parallel` loops, and within them the `reductions`, which are
    rolled (`?`) or unrolled so many times. Each point has `lanes`, which are trips
    of a parallel loop unless they are `reduced`. In the last trip of the `masked`
    loop, only as many points count as a word says; outputs get zeros at the others.
    If the nest is `long`, its innermost rolled loop may exceed 65,535 trips.

    The body takes an element of each input, or for a table a `memref<?xT>` that
    starts at the element; an `i32` for each counter; the scalars of the work
    table; and the accumulators, which start each reduction from `initial`. It
    yields the outputs, and then the accumulators' next values. An output with steps
    for the parallel loops only is stored after the reduction, from the last of those
    values. See [kernels](../kernels.md).

    ```mlir
    // The sums of rows, two elements at a time.
    mid.nest parallel 1 reductions [?] lanes 2 reduced
        outs [<at ? by [1]>] ins [<at ? by [?, 1] granule 8>] initial [0.0 : f32] {
    ^bb0(%x: f32, %sum: f32):
      %next = arith.addf %sum, %x : f32
      mid.yield %next, %next : f32, f32
    }
    ```
  }];
  let arguments = (ins
      ConfinedAttr<I32Attr, [IntPositive, IntMaxValue<64>]>:$parallel,
      DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$reductions,
      I32Attr:$lanes, UnitAttr:$reduced, OptionalAttr<I32Attr>:$masked, UnitAttr:$is_long,
      Mid_StreamsAttr:$outs, Mid_StreamsAttr:$ins, OptionalAttr<Mid_StreamsAttr>:$counters,
      OptionalAttr<ArrayAttr>:$initial);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    `parallel` $parallel (`reductions` custom<Trips>($reductions)^)?
    `lanes` $lanes (`reduced` $reduced^)? (`masked` $masked^)? (`long` $is_long^)?
    `outs` $outs `ins` $ins (`counters` $counters^)? (`initial` $initial^)?
    attr-dict-with-keyword $region
  }];
  let extraClassDeclaration = [{
    int getNumLoops() { return getParallel() + getReductions().size(); }
    /// Those of the outputs, the inputs and the counters.
    ::llvm::SmallVector<StreamAttr> getStreams();
    ::llvm::ArrayRef<::mlir::Attribute> getInitialValues();

    ::mlir::ValueRange getInputArguments();
    ::mlir::ValueRange getCounterArguments();
    ::mlir::ValueRange getScalarArguments();
    ::mlir::ValueRange getAccumulators();
    ::mlir::ValueRange getOutputValues();
    ::mlir::ValueRange getNextValues();
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

#endif // TILE_MID_NEST_OPS_TD
