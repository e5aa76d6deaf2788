//===- MidPlannedOps.td - Ops that planning introduces -----*- tablegen -*-===//

#ifndef TILE_MID_PLANNED_OPS_TD
#define TILE_MID_PLANNED_OPS_TD

include "Mid/MidBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Mid_HasLayout : CPred<"::tile::mid::hasLayout($_self)">;
def Mid_DeviceTensor : Type<Mid_HasLayout, "tensor with a layout",
                            "::mlir::RankedTensorType">;
def Mid_HostTensor : Type<
    And<[AnyRankedTensor.predicate, Mid_HasValidShape, Neg<Mid_HasLayout>]>,
    "static, nonempty tensor without a layout", "::mlir::RankedTensorType">;

def Mid_UploadOp : Mid_Op<"upload", [Pure]> {
  let summary = "Has the host write a tensor into tile memory";
  let description = [{
    The source is an argument, a `mid.constant` or a `mid.stack`, perhaps
    through views and casts. The host applies the view, narrows the elements (to FP8 under `fp8_scale`) and packs
    them as the layout says, none of which costs cycles.

    With `members`, the source has a leading dimension of that extent, the view
    applies to each member, and the result stands for their sequence. Only
    `mid.member` may use it.

    ```mlir
    %home = mid.upload %w : tensor<60x32xf32> -> tensor<60x32xf16, #home>
    ```
  }];
  let arguments = (ins Mid_HostTensor:$source, OptionalAttr<Mid_ViewAttr>:$view,
                       OptionalAttr<SI32Attr>:$fp8_scale,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$members);
  let results = (outs Mid_DeviceTensor:$result);
  let assemblyFormat = [{
    $source (`through` $view^)? (`members` $members^)? (`fp8_scale` $fp8_scale^)?
    attr-dict `:` type($source) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Mid_MemberOp : Mid_Op<"member", [
    MemoryEffects<[MemRead]>, AllTypesMatch<["sequence", "result"]>]> {
  let summary = "The current iteration's member of an uploaded sequence";
  let description = [{
    Planning replaces the iterated operands of a `mid.repeat` by this op, since
    each use of a member may want its own packing.

    ```mlir
    %w = mid.member %stack : tensor<32x32xf16, #home>
    ```
  }];
  let arguments = (ins Mid_DeviceTensor:$sequence);
  let results = (outs Mid_DeviceTensor:$result);
  let assemblyFormat = "$sequence attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Mid_DownloadOp : Mid_Op<"download", [Pure]> {
  let summary = "Has the host read a result out of tile memory";
  let description = [{
    The host unpacks one copy of the tensor, and may reshape it and widen its
    elements. With a `view`, it permutes them too: that view of the result is the
    source.

    ```mlir
    %y = mid.download %sum : tensor<8x32xf16, #y> -> tensor<8x32xf16>
    ```
  }];
  let arguments = (ins Mid_DeviceTensor:$source, OptionalAttr<Mid_ViewAttr>:$view);
  let results = (outs Mid_HostTensor:$result);
  let assemblyFormat = [{
    $source (`undoing` $view^)? attr-dict `:` type($source) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Mid_RelayoutOp : Mid_Op<"relayout", [
    Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Moves a tensor, or a view of it, into another layout";
  let description = [{
    Lowers to at most one exchange phase, with the fills, local copies and
    reorderings that the two layouts need around it.

    ```mlir
    %staged = mid.relayout %home : tensor<60x32xf16, #home> -> tensor<60x32xf16, #copies>
    ```
  }];
  let arguments = (ins Mid_DeviceTensor:$source, OptionalAttr<Mid_ViewAttr>:$view);
  let results = (outs Mid_DeviceTensor:$result);
  let assemblyFormat = [{
    $source (`through` $view^)? attr-dict `:` type($source) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Mid_PackOp : Mid_Op<"pack", [Pure, AllShapesMatch<["source", "result"]>]> {
  let summary = "Reorders row-major F16 shards into weight order, in place on each tile";
  let description = [{
    The exchange moves whole words, so it cannot change which dimension of an
    F16 tensor is contiguous. This op does, with a transposing copy.

    ```mlir
    %packed = mid.pack %rows : tensor<64x16xf16, #rows> -> tensor<64x16xf16, #weight>
    ```
  }];
  let arguments = (ins Mid_DeviceTensor:$source);
  let results = (outs Mid_DeviceTensor:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
}

def Mid_QuantizeOp : Mid_Op<"quantize", [Pure, AllShapesMatch<["source", "result"]>]> {
  let summary = "Casts F16 to FP8 without changing the layout";
  let description = [{
    The result's values, times two to the power `fp8_scale`, are the source's,
    rounded to nearest even and saturated.

    ```mlir
    %narrow = mid.quantize %x fp8_scale -4 : tensor<8x64xf16, #x> -> tensor<8x64xf8E4M3FNUZ, #x>
    ```
  }];
  let arguments = (ins Mid_DeviceTensor:$source, SI32Attr:$fp8_scale);
  let results = (outs Mid_DeviceTensor:$result);
  let assemblyFormat = [{
    $source `fp8_scale` $fp8_scale attr-dict `:` type($source) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Mid_PartialGemmOp : Mid_Op<"partial_gemm", [Pure]> {
  let summary = "Multiplies the blocks that each tile holds";
  let description = [{
    The result has one slice, along a new leading dimension, for each block of
    the inner dimension; `mid.reduce_scatter` adds them up. FP8 operands share
    `fp8_scale`. With `interleaved`, the operand in weight order lies in
    interleaved memory, where the kernel reads it faster. The first slice starts
    from the `bias`, if there is one.

    ```mlir
    %parts = mid.partial_gemm %x, %w interleaved
        : tensor<8x60xf16, #x>, tensor<60x32xf16, #w> -> tensor<2x8x32xf16, #parts>
    ```
  }];
  let arguments = (ins Mid_DeviceTensor:$lhs, Mid_DeviceTensor:$rhs,
                       Optional<Mid_DeviceTensor>:$bias,
                       OptionalAttr<SI32Attr>:$fp8_scale, UnitAttr:$interleaved);
  let results = (outs Mid_DeviceTensor:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs (`,` $bias^)? (`fp8_scale` $fp8_scale^)? (`interleaved` $interleaved^)?
    attr-dict `:` type($lhs) `,` type($rhs) (`,` type($bias)^)? `->` type($result)
  }];
  let hasVerifier = 1;
}

def Mid_ReduceScatterOp : Mid_Op<"reduce_scatter", [
    Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Adds up the slices of a tensor's leading dimension";
  let description = [{
    The owner of each shard of the result collects its part of every slice, and
    adds them. Doing so in several `stages` takes less memory and more phases.
    With a `view`, the slices are those of that view of the source.

    ```mlir
    %h = mid.reduce_scatter %parts : tensor<2x8x32xf16, #parts> -> tensor<8x32xf16, #y>
    ```
  }];
  let arguments = (ins Mid_DeviceTensor:$source,
      DefaultValuedAttr<ConfinedAttr<I64Attr, [IntPositive]>, "1">:$stages,
                       OptionalAttr<Mid_ViewAttr>:$view);
  let results = (outs Mid_DeviceTensor:$result);
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$source,
                                 CArg<"uint64_t", "1">:$stages), [{
    build($_builder, $_state, type, source, stages, /*view=*/nullptr);
  }]>];
  let assemblyFormat = [{
    $source (`through` $view^)? (`stages` $stages^)? attr-dict
    `:` type($source) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Mid_PartialGatherOp : Mid_Op<"partial_gather", [
    Pure, AllElementTypesMatch<["table", "result"]>]> {
  let summary = "Picks rows from the block of a table that each tile holds";
  let description = [{
    The result has one slice for each block of the table's rows, and is zero
    where an index lies in another block. `mid.reduce_scatter` adds them up.

    ```mlir
    %parts = mid.partial_gather %table, %indices
        : tensor<100x32xf16, #table>, tensor<8x1xi32, #indices> -> tensor<4x8x32xf16, #parts>
    ```
  }];
  let arguments = (ins Mid_DeviceTensor:$table, Mid_DeviceTensor:$indices);
  let results = (outs Mid_DeviceTensor:$result);
  let assemblyFormat = [{
    $table `,` $indices attr-dict `:` type($table) `,` type($indices) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Mid_MomentsOp : Mid_Op<"moments", [Pure]> {
  let summary = "The mean and variance of each tile's part of each row";
  let description = [{
    The first half of a `mid.layernorm` whose rows are cut into equal parts. The
    result has one slice for each part.

    ```mlir
    %moments = mid.moments %x : tensor<8x64xf16, #halves> -> tensor<2x8x2xf32, #own>
    ```
  }];
  let arguments = (ins Mid_DeviceTensor:$input);
  let results = (outs Mid_DeviceTensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
}

def Mid_NormalizeOp : Mid_Op<"normalize", [
    Pure, AllTypesMatch<["input", "result"]>, AllTypesMatch<["scale", "shift"]>]> {
  let summary = "Finishes a layernorm from the moments of its rows' parts";
  let description = [{
    ```mlir
    %y = mid.normalize %x, %scale, %shift, %moments epsilon 1.0e-6
        : tensor<8x64xf16, #halves>, tensor<1x64xf16, #row>, tensor<2x8x2xf32, #all>
    ```
  }];
  let arguments = (ins Mid_DeviceTensor:$input, Mid_DeviceTensor:$scale,
                       Mid_DeviceTensor:$shift, Mid_DeviceTensor:$moments,
                       F32Attr:$epsilon);
  let results = (outs Mid_DeviceTensor:$result);
  let assemblyFormat = [{
    $input `,` $scale `,` $shift `,` $moments `epsilon` $epsilon attr-dict
    `:` type($input) `,` type($scale) `,` type($moments)
  }];
}

def Mid_FusedOp : Mid_Op<"fused", [RecursiveMemoryEffects, SingleBlock, NoRegionArguments]> {
  let summary = "Runs a chain of planned ops in one pass over each shard";
  let description = [{
    Each op but the first is elementwise, and is the only user of the one before
    it. The first may also be a `mid.reduce_scatter` or a norm. The others join
    its last kernel, so only the result of the whole chain is stored.

    ```mlir
    %y = mid.fused -> tensor<8x32xf16, #y> {
      %h = mid.reduce_scatter %parts : tensor<2x8x32xf16, #parts> -> tensor<8x32xf16, #y>
      %sum = mid.add %x, %h {finite}
          : tensor<8x32xf16, #y>, tensor<8x32xf16, #y> -> tensor<8x32xf16, #y>
      mid.yield %sum : tensor<8x32xf16, #y>
    }
    ```
  }];
  let results = (outs Mid_DeviceTensor:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "`->` type($result) attr-dict-with-keyword $region";
  let hasRegionVerifier = 1;
}

#endif // TILE_MID_PLANNED_OPS_TD
