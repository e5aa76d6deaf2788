//===- MidAttentionOps.td - Attention, whole and planned ---*- tablegen -*-===//

#ifndef TILE_MID_ATTENTION_OPS_TD
#define TILE_MID_ATTENTION_OPS_TD

include "Mid/MidBase.td"
include "mlir/IR/BuiltinAttributes.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Mid_SumTensor : Mid_TensorOf<[F16, F32]>;
def Mid_StatisticsTensor : Mid_TensorOf<[F32]>;

// An op that scores keys against queries, and mixes values by the softmax.
class Mid_ScoringOp<string mnemonic, list<Type> valueTypes>
    : Mid_Op<mnemonic, [Pure, IsolatedFromAbove]> {
  dag operandsAndScoring = (ins
      Mid_TensorOf<[F16]>:$queries, Mid_TensorOf<[F16]>:$keys,
      Mid_TensorOf<valueTypes>:$values, Variadic<Mid_Tensor>:$masks,
      F32Attr:$scale, OptionalAttr<SI32Attr>:$fp8_scale, UnitAttr:$hiding,
      OptionalAttr<DenseI64ArrayAttr>:$row_extents,
      OptionalAttr<StridedLayoutAttr>:$last_keys, UnitAttr:$binary);
  let regions = (region MaxSizedRegion<1>:$scoring);
  let assemblyFormat = [{
    $queries `,` $keys `,` $values (`masks` `(` $masks^ `:` type($masks) `)`)?
    `scale` $scale (`fp8_scale` $fp8_scale^)? (`causal` $row_extents^ $last_keys)?
    attr-dict `:` type($queries) `,` type($keys) `,` type($values) `->` type(results)
    ($scoring^)?
  }];
  let extraClassDeclaration = [{
    /// If the op is causal, the last key that each row of the queries sees.
    std::optional<::tile::Strides> getCausality();
    void setCausality(const ::tile::Strides &lastKeys);
  }];
  let extraClassDefinition = [{
    std::optional<::tile::Strides> $cppClass::getCausality() {
      ::mlir::StridedLayoutAttr lastKeys = getLastKeysAttr();
      if (!lastKeys)
        return std::nullopt;
      return ::tile::Strides{lastKeys.getOffset(), ::tile::Shape(*getRowExtents()),
                             ::tile::Index(lastKeys.getStrides())};
    }
    void $cppClass::setCausality(const ::tile::Strides &lastKeys) {
      setRowExtents(lastKeys.extents);
      setLastKeysAttr(::mlir::StridedLayoutAttr::get(getContext(), lastKeys.offset,
                                                     lastKeys.strides));
    }
  }];
  let hasRegionVerifier = 1;
}

def Mid_AttentionOp : Mid_ScoringOp<"attention", [F16]> {
  let summary = "Mixes values by the softmax of queries times keys";
  let description = [{
    Takes queries `[B, Q, D]`, keys `[B, D, K]` and values `[B, K, N]` to
    `[B, Q, N]`. Heads that share their keys are further rows of one matrix. Between
    the two products, each score goes through these steps:

    1. The body, if there is one, takes the score in the type of the first product's
       sums, and an element of each mask. Masks are `[B, Q, K]`, where an extent of 1
       is broadcast. With no body there is at most one mask, which is added as by
       `mid.add {masking}`, or `{hiding}`. If it is `binary`, it holds only 0 and −∞.
    2. With `causal`, a row's number is split into digits of the given extents, and
       the strided layout takes those to the last key that it sees. Later keys score −∞.
    3. The softmax, as by `mid.softmax_exp` with `scale` and `guarded`.

    The second product is as a `mid.gemm` with `fp8_scale` and this result type.

    ```mlir
    %y = mid.attention %q, %k, %v scale 0.125 causal [2, 64] strided<[0, 1]>
        : tensor<4x128x16xf16>, tensor<4x16x64xf16>, tensor<4x64x16xf16> -> tensor<4x128x16xf16>
    ```
  }];
  let arguments = !con(operandsAndScoring, (ins UnitAttr:$guarded));
  let results = (outs Mid_SumTensor:$result);
}

def Mid_PartialAttentionOp : Mid_ScoringOp<"partial_attention", [F16, F8E4M3FNUZ]> {
  let summary = "Attends to the range of keys that each tile holds";
  let description = [{
    Scores as `mid.attention` does, and gives a slice of `[R, B, Q, N]` for each of
    the `R` ranges of keys. The statistics, `[R, 2, B, Q]`, are each row's top score
    in the range, times `scale`, and the sum of its weights. The parts are divided by that sum, unless
    the values are FP8. A row that sees no key of a range has zeros there.

    ```mlir
    %parts, %stats = mid.partial_attention %q, %k, %v scale 0.125
        : tensor<4x128x16xf16, #q>, tensor<4x16x64xf16, #k>, tensor<4x64x16xf16, #v>
        -> tensor<2x4x128x16xf16, #parts>, tensor<2x2x4x128xf32, #stats>
    ```
  }];
  let arguments = operandsAndScoring;
  let results = (outs Mid_SumTensor:$parts, Mid_StatisticsTensor:$statistics);
}

def Mid_JoinAttentionOp : Mid_Op<"join_attention", [
    Pure, AllTypesMatch<["earlier_parts", "later_parts", "parts"]>,
    AllTypesMatch<["earlier_statistics", "later_statistics", "statistics"]>]> {
  let summary = "Joins two rounds of partial attention, slice by slice";
  let description = [{
    Gives what `mid.partial_attention` would for the keys of both. `divided` says
    whether parts are divided by their sums.

    ```mlir
    %parts, %stats = mid.join_attention %p0, %s0, %p1, %s1 divided
        : tensor<2x4x128x16xf16, #parts>, tensor<2x2x4x128xf32, #stats>
    ```
  }];
  let arguments = (ins Mid_SumTensor:$earlier_parts, Mid_StatisticsTensor:$earlier_statistics,
                       Mid_SumTensor:$later_parts, Mid_StatisticsTensor:$later_statistics,
                       UnitAttr:$divided);
  let results = (outs Mid_SumTensor:$parts, Mid_StatisticsTensor:$statistics);
  let assemblyFormat = [{
    $earlier_parts `,` $earlier_statistics `,` $later_parts `,` $later_statistics
    (`divided` $divided^)? attr-dict `:` type($parts) `,` type($statistics)
  }];
  let hasVerifier = 1;
}

def Mid_MergeAttentionOp : Mid_Op<"merge_attention", [
    Pure, AllElementTypesMatch<["parts", "result"]>]> {
  let summary = "Finishes attention from the slices of all ranges of keys";
  let description = [{
    Each tile holds all slices of its shard, and weighs them by their statistics. A row
    that saw no key gives NaN, or zeros if the op is `guarded`.

    ```mlir
    %y = mid.merge_attention %parts, %stats divided
        : tensor<2x4x128x16xf16, #inbox>, tensor<2x2x4x128xf32, #all> -> tensor<4x128x16xf16, #y>
    ```
  }];
  let arguments = (ins Mid_SumTensor:$parts, Mid_StatisticsTensor:$statistics,
                       UnitAttr:$divided, UnitAttr:$guarded);
  let results = (outs Mid_SumTensor:$result);
  let assemblyFormat = [{
    $parts `,` $statistics (`divided` $divided^)?
    attr-dict `:` type($parts) `,` type($statistics) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Mid_MixOp : Mid_Op<"mix", [Pure]> {
  let summary = "Mixes values by the softmax of F32 scores";
  let description = [{
    The second half of an attention with few queries. It takes scores `[B, Q, K]` and
    values `[B, K, N]` to `[B, Q, N]`. No score may be infinite. Instead, those below half of
    the lowest F32 weigh nothing. A row of them gives NaN, or zeros if the op is `guarded`.

    ```mlir
    %y = mid.mix %scores, %v : tensor<4x3x64xf32>, tensor<4x64x16xf16> -> tensor<4x3x16xf16>
    ```
  }];
  let arguments = (ins Mid_TensorOf<[F32]>:$scores, Mid_TensorOf<[F16]>:$values,
                       UnitAttr:$guarded);
  let results = (outs Mid_SumTensor:$result);
  let assemblyFormat = [{
    $scores `,` $values (`guarded` $guarded^)?
    attr-dict `:` type($scores) `,` type($values) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Mid_PartialMixOp : Mid_Op<"partial_mix", [Pure]> {
  let summary = "Mixes the block of values that each tile holds";
  let description = [{
    The first step of a planned `mid.mix`. It gives a slice of `[R, B, Q, N]` for each of the `R`
    ranges of keys, not yet divided. The statistics, `[R, B, Q, 2]`, are each row's top score in
    the range, and the sum of its weights.

    ```mlir
    %parts, %stats = mid.partial_mix %scores, %v
        : tensor<4x3x64xf32, #scores>, tensor<4x64x16xf16, #v>
        -> tensor<2x4x3x16xf32, #parts>, tensor<2x4x3x2xf32, #stats>
    ```
  }];
  let arguments = (ins Mid_TensorOf<[F32]>:$scores, Mid_TensorOf<[F16]>:$values);
  let results = (outs Mid_TensorOf<[F32]>:$parts, Mid_StatisticsTensor:$statistics);
  let assemblyFormat = [{
    $scores `,` $values attr-dict `:` type($scores) `,` type($values) `->` type(results)
  }];
  let hasVerifier = 1;
}

def Mid_FinishMixOp : Mid_Op<"finish_mix", [Pure]> {
  let summary = "Finishes a `mid.mix` from the slices of all ranges of keys";
  let description = [{
    Each tile holds all slices of its shard, and weighs them by their statistics.

    ```mlir
    %y = mid.finish_mix %parts, %stats
        : tensor<2x4x3x16xf32, #inbox>, tensor<2x4x3x2xf32, #all> -> tensor<4x3x16xf16, #y>
    ```
  }];
  let arguments = (ins Mid_TensorOf<[F32]>:$parts, Mid_StatisticsTensor:$statistics,
                       UnitAttr:$guarded);
  let results = (outs Mid_SumTensor:$result);
  let assemblyFormat = [{
    $parts `,` $statistics (`guarded` $guarded^)?
    attr-dict `:` type($parts) `,` type($statistics) `->` type($result)
  }];
  let hasVerifier = 1;
}

#endif // TILE_MID_ATTENTION_OPS_TD
