//===- MidLayerOps.td - RMS norms and joint GEMMs ----------*- tablegen -*-===//

#ifndef TILE_MID_LAYER_OPS_TD
#define TILE_MID_LAYER_OPS_TD

include "Mid/MidBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Mid_RmsNormOp : Mid_Op<"rms_norm", [Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "Divides each row by its root mean square, then scales it";
  let description = [{
    Gives `x / sqrt(mean(x * x) + epsilon) * scale` along the last dimension, whose
    extent is a multiple of 4. All before the scale is F32. If planning has cut the
    rows into parts, each tile gets the `squares` of all parts of its rows.

    ```mlir
    %y = mid.rms_norm %x, %scale epsilon 1.0e-6 : tensor<8x32xf16>, tensor<1x32xf16>
    ```
  }];
  let arguments = (ins Mid_TensorOf<[F16]>:$input, Mid_TensorOf<[F16]>:$scale,
                       Optional<Mid_TensorOf<[F32]>>:$squares, F32Attr:$epsilon);
  let results = (outs Mid_TensorOf<[F16]>:$result);
  let assemblyFormat = [{
    $input `,` $scale (`,` $squares^)? `epsilon` $epsilon attr-dict
    `:` type($input) `,` type($scale) (`,` type($squares)^)?
  }];
  let hasVerifier = 1;
}

def Mid_SquaresOp : Mid_Op<"squares", [Pure]> {
  let summary = "The sum of squares of each tile's part of each row";
  let description = [{
    The first half of a `mid.rms_norm` whose rows are cut into equal parts. The
    result has one slice for each part.

    ```mlir
    %squares = mid.squares %x : tensor<8x64xf16, #halves> -> tensor<2x8x1xf32, #own>
    ```
  }];
  let arguments = (ins Mid_TensorOf<[F16]>:$input);
  let results = (outs Mid_TensorOf<[F32]>:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
}

def Mid_JointGemmOp : Mid_Op<"joint_gemm", [Pure, AttrSizedOperandSegments]> {
  let summary = "Multiplies one matrix by several others, on one grid";
  let description = [{
    Each result is that of a `mid.gemm` of `lhs` with one of the `weights`, and with one
    of the `biases` if there are any. The first operand then travels only once.

    ```mlir
    %gate, %up = mid.joint_gemm %x, [%w, %v]
        : tensor<8x32xf16>, [tensor<32x64xf16>, tensor<32x64xf16>]
        -> tensor<8x64xf16>, tensor<8x64xf16>
    ```
  }];
  let arguments = (ins Mid_TensorOf<[F16, F32]>:$lhs, Variadic<Mid_TensorOf<[F16, F32]>>:$weights,
                       Variadic<Mid_TensorOf<[F16]>>:$biases, OptionalAttr<SI32Attr>:$fp8_scale);
  let results = (outs Variadic<Mid_TensorOf<[F16, F32]>>:$results);
  let assemblyFormat = [{
    $lhs `,` `[` $weights `]` (`biases` `(` $biases^ `:` type($biases) `)`)?
    (`fp8_scale` $fp8_scale^)? attr-dict
    `:` type($lhs) `,` `[` type($weights) `]` `->` type($results)
  }];
  let hasVerifier = 1;
}

#endif // TILE_MID_LAYER_OPS_TD
