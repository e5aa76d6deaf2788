//===- MidWindowOps.td - Convolution and pooling -----------*- tablegen -*-===//

#ifndef TILE_MID_MIDWINDOWOPS_TD
#define TILE_MID_MIDWINDOWOPS_TD

include "Mid/MidBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// An op whose window has one to three axes, and a number for each in every list.
class Mid_WindowOp<string mnemonic> : Mid_Op<mnemonic, [Pure]> {
  dag sliding = (ins DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations,
                     DenseI64ArrayAttr:$padding);
  string slidingFormat = "`strides` $strides `dilations` $dilations `padding` $padding";
  let results = (outs Mid_FloatTensor:$result);
  let extraClassDeclaration = [{
    ::tile::Window getWindow();
  }];
  let hasVerifier = 1;
}

def Mid_ConvOp : Mid_WindowOp<"conv"> {
  let summary = "A convolution in one to three dimensions";
  let description = [{
    Takes images `[N, spatial..., C]` and weights `[taps..., C / groups, F]` to a
    matrix with `F` columns, and a row for each image and each position among the
    `outputs`. Along an axis, output `o` reads its tap `k` at
    `o * stride + k * dilation - padding`. Whatever lies outside the input is zero.

    The weights' shape gives the number of groups. Each has its own channels and
    its own columns. Sums and `fp8_scale` are as for `mid.gemm`.

    ```mlir
    %y = mid.conv %x, %w outputs [4, 4] strides [2, 2] dilations [1, 1] padding [1, 1]
        : tensor<2x8x8x16xf16>, tensor<3x3x16x32xf16> -> tensor<32x32xf16>
    ```
  }];
  let arguments = !con(
      (ins Mid_FloatTensor:$input, Mid_FloatTensor:$weights, DenseI64ArrayAttr:$outputs),
      sliding, (ins OptionalAttr<SI32Attr>:$fp8_scale));
  let builders = [OpBuilder<(ins "::mlir::Type":$sumType, "::mlir::Value":$input,
      "::mlir::Value":$weights, "const ::tile::Window &":$window)>];
  let assemblyFormat = "$input `,` $weights `outputs` $outputs " # slidingFormat # [{
    (`fp8_scale` $fp8_scale^)? attr-dict `:` type($input) `,` type($weights) `->` type($result)
  }];
  let extraClassDeclaration = [{
    ::tile::Window getWindow();
    int64_t getGroups() {
      return getShapeOf(getInput()).back() / getShapeOf(getWeights()).end()[-2];
    }
  }];
}

class Mid_PoolingOp<string mnemonic> : Mid_WindowOp<mnemonic> {
  dag pooling = !con(
      (ins Mid_FloatTensor:$input, Optional<Mid_FloatTensor>:$weights, DenseI64ArrayAttr:$taps),
      sliding, (ins UnitAttr:$maximum, UnitAttr:$finite));
  string poolingFormat = [{
    (`maximum` $maximum^)? $input (`,` $weights^)? `taps` $taps }] # slidingFormat # [{
    attr-dict `:` type($input) (`,` type($weights)^)? `->` type($result)
  }];
}

def Mid_PoolOp : Mid_PoolingOp<"pool"> {
  let summary = "The sum or the maximum of each window, channel by channel";
  let description = [{
    Takes images `[N, spatial..., C]` to `[N, outputs..., C]`, through windows as
    those of `mid.conv`. Taps outside the input are left out, and a `maximum` needs
    one inside. It keeps NaN, and the input's type.

    Sums are F32. With weights `[taps..., C]` the op is a depthwise convolution,
    whose F16 products and result are rounded. `finite` promises that the input has
    no infinity.

    ```mlir
    %y = mid.pool maximum %x taps [3, 3] strides [2, 2] dilations [1, 1] padding [1, 1]
        : tensor<2x8x8x16xf16> -> tensor<2x4x4x16xf16>
    ```
  }];
  let arguments = pooling;
  let builders = [OpBuilder<(ins "::mlir::Type":$elementType, "::mlir::Value":$input,
      "::mlir::Value":$weights, "const ::tile::Window &":$window, "bool":$maximum)>];
  let assemblyFormat = poolingFormat;
}

def Mid_PartialConvOp : Mid_WindowOp<"partial_conv"> {
  let summary = "Convolves the stretch of pixels that each tile holds";
  let description = [{
    The input is `[groups, stretches, pixels, channels]`, in left order, and the
    weights are `[groups, terms, columns]`. Row `r` of a stretch's result begins at
    its pixel `r * step`. For each grain of channels it reads one panel, which is 32
    bytes, at each of the `offsets` from there. Those count elements.

    The result is `[slices, groups, rows, columns]`, with a slice for each block of
    the channels. A `mid.reduce_scatter` adds them up, through a view that drops the
    rows which are no output. The other attributes are as for `mid.partial_gemm`.

    ```mlir
    %parts = mid.partial_conv %x, %w step 1 offsets [0, 16, 32] interleaved
        : tensor<1x4x14x16xf16, #x>, tensor<1x48x32xf16, #w> -> tensor<1x1x48x32xf16, #parts>
    ```
  }];
  let arguments = (ins Mid_FloatTensor:$input, Mid_FloatTensor:$weights,
                       ConfinedAttr<I64Attr, [IntPositive]>:$step, DenseI64ArrayAttr:$offsets,
                       OptionalAttr<SI32Attr>:$fp8_scale, UnitAttr:$interleaved);
  let assemblyFormat = [{
    $input `,` $weights `step` $step `offsets` $offsets (`fp8_scale` $fp8_scale^)?
    (`interleaved` $interleaved^)? attr-dict `:` type($input) `,` type($weights) `->` type($result)
  }];
  let extraClassDeclaration = "";
}

def Mid_BoxPoolOp : Mid_PoolingOp<"box_pool"> {
  let summary = "Pools the box of pixels that each tile holds";
  let description = [{
    A `mid.pool` of images whose spatial extents are `inputs`. Its operand has two
    dimensions for each axis: the boxes, and the pixels of one with its halo.

    ```mlir
    %y = mid.box_pool inputs [8] maximum %x taps [3] strides [1] dilations [1] padding [1]
        : tensor<2x2x6x16xf16, #boxes> -> tensor<2x8x16xf16, #y>
    ```
  }];
  let arguments = !con(pooling, (ins DenseI64ArrayAttr:$inputs));
  let assemblyFormat = "`inputs` $inputs" # poolingFormat;
}

#endif // TILE_MID_MIDWINDOWOPS_TD
