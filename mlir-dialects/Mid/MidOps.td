//===- MidOps.td - What a model computes -------------------*- tablegen -*-===//
//
// Planning keeps these ops and gives their types layouts, so their constraints
// speak of shapes and elements, never of whole types.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_MID_OPS_TD
#define TILE_MID_OPS_TD

include "Mid/MidBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Mid_HalfTensor : Mid_TensorOf<[F16]>;
def Mid_HalfOrFp8Tensor : Mid_TensorOf<[F16, F8E4M3FNUZ]>;

def Mid_Fp8Scale : ConfinedAttr<SI32Attr, [AttrConstraint<
    CPred<"::llvm::isInt<5>(::llvm::cast<::mlir::IntegerAttr>($_self).getSInt())">,
    "from -16 to 15">]>;

//===----------------------------------------------------------------------===//
// Sources and rearrangements
//===----------------------------------------------------------------------===//

def Mid_ConstantOp : Mid_Op<"constant", [Pure]> {
  let summary = "A named parameter that the model itself holds";
  let description = [{
    A constant without a value was elided from the model's file, and is given
    by its name when the program runs. Names are unique, so no two constants
    are ever merged.

    ```mlir
    %w = mid.constant "const3" : tensor<60x32xf16>
    %b = mid.constant "const4" = dense<0.5> : tensor<32xf16>
    ```
  }];
  let arguments = (ins StrAttr:$name, OptionalAttr<ElementsAttr>:$value);
  let results = (outs Mid_Tensor:$result);
  let assemblyFormat = "$name attr-dict custom<ConstantValue>($value, type($result))";
  let hasVerifier = 1;
}

def Mid_StackOp : Mid_Op<"stack", [Pure, SameTypeOperands]> {
  let summary = "Joins parameters or inputs along a new leading dimension";
  let description = [{
    Makes an iterated operand of `mid.repeat` out of the parameters or caches of
    layers that were written out. The members are arguments or constants.

    ```mlir
    %stack = mid.stack %w0, %w1 : tensor<32x32xf16> -> tensor<2x32x32xf16>
    ```
  }];
  let arguments = (ins Variadic<Mid_Tensor>:$members);
  let results = (outs Mid_Tensor:$result);
  let assemblyFormat = [{
    $members attr-dict `:` custom<TypeOfEach>(ref($members), type($members))
    `->` type($result)
  }];
  let hasVerifier = 1;
}

def Mid_ViewOp : Mid_Op<"view", [Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Reshapes, slices, transposes, broadcasts or pads a tensor";
  let description = [{
    A view computes nothing, and costs only the exchange that its reader needs.
    A view of a view folds into one, in a normal form.

    ```mlir
    %t = mid.view %x <[8, 32] to [32, 8] at (d0, d1) -> (d1, d0)>
        : tensor<8x32xf16> -> tensor<32x8xf16>
    ```
  }];
  let arguments = (ins Mid_Tensor:$source, Mid_ViewAttr:$view);
  let results = (outs Mid_Tensor:$result);
  let builders = [OpBuilder<(ins "::mlir::Value":$source, "const ::tile::View &":$view)>];
  let assemblyFormat = "$source $view attr-dict `:` type($source) `->` type($result)";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Mid_CastOp : Mid_Op<"cast", [Pure, AllShapesMatch<["source", "result"]>]> {
  let summary = "Converts between floating-point types";
  let description = [{
    The host does this for arguments, constants and results.

    ```mlir
    %half = mid.cast %x : tensor<8x32xf32> -> tensor<8x32xf16>
    ```
  }];
  let arguments = (ins Mid_FloatTensor:$source);
  let results = (outs Mid_FloatTensor:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasFolder = 1;
}

//===----------------------------------------------------------------------===//
// Ops with kernels of their own
//===----------------------------------------------------------------------===//

def Mid_GemmOp : Mid_Op<"gemm", [Pure]> {
  let summary = "A matrix product, or a batch of them";
  let description = [{
    Multiplies `[M, K]` by `[K, N]`, or `[B, M, K]` by `[B, K, N]`. The sums
    accumulate in the result's type, which may be wider than the operands'. With
    `fp8_scale`, both operands are first rounded to FP8 numbers times two to
    that power; the planner decides where. F16 sums may start from a `bias`,
    which is a row as for `mid.add`.

    ```mlir
    %h = mid.gemm %x, %w : tensor<8x60xf16>, tensor<60x32xf16> -> tensor<8x32xf16>
    ```
  }];
  let arguments = (ins Mid_FloatTensor:$lhs, Mid_FloatTensor:$rhs,
                       Optional<Mid_HalfTensor>:$bias,
                       OptionalAttr<Mid_Fp8Scale>:$fp8_scale);
  let results = (outs Mid_FloatTensor:$result);
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$lhs,
      "::mlir::Value":$rhs, CArg<"::mlir::IntegerAttr", "{}">:$fp8Scale), [{
    build($_builder, $_state, type, lhs, rhs, /*bias=*/nullptr, fp8Scale);
  }]>];
  let assemblyFormat = [{
    $lhs `,` $rhs (`,` $bias^)? (`fp8_scale` $fp8_scale^)? attr-dict
    `:` type($lhs) `,` type($rhs) (`,` type($bias)^)? `->` type($result)
  }];
  let hasVerifier = 1;
}

def Mid_AddOp : Mid_Op<"add", [Pure, AllShapesMatch<["lhs", "result"]>]> {
  let summary = "Adds a tensor, or one row to every row";
  let description = [{
    The second operand has the shape of the first, or is a *row*: a tensor of
    the same rank and last extent whose other extents are 1.

    The sum is IEEE's, unless `mid-relax-infinities` allows a faster one. With
    `finite`, an infinite operand gives NaN. With `masking`, the first operand is
    finite, and a second of −65,504 or less replaces it. An overflow of either
    fails the call. `hiding` is like `masking`, but its second operand is never
    positive and an overflow saturates.

    ```mlir
    %sum = mid.add %h, %bias : tensor<8x32xf16>, tensor<1x32xf16> -> tensor<8x32xf16>
    ```
  }];
  let arguments = (ins Mid_HalfTensor:$lhs, Mid_HalfTensor:$rhs,
                       UnitAttr:$finite, UnitAttr:$masking, UnitAttr:$hiding);
  let results = (outs Mid_HalfTensor:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Mid_GeluOp : Mid_Op<"gelu", [Pure, AllShapesMatch<["input", "result"]>]> {
  let summary = "GELU, optionally after adding a row";
  let description = [{
    Serves both the tanh and the erf form, which differ by less than the
    F16 kernel's own error. An FP8 result takes `fp8_scale`.

    ```mlir
    %y = mid.gelu %h, %bias : tensor<8x32xf16>, tensor<1x32xf16> -> tensor<8x32xf16>
    ```
  }];
  let arguments = (ins Mid_FloatTensor:$input, Optional<Mid_FloatTensor>:$bias,
                       OptionalAttr<Mid_Fp8Scale>:$fp8_scale);
  let results = (outs Mid_FloatTensor:$result);
  let assemblyFormat = [{
    $input (`,` $bias^)? (`fp8_scale` $fp8_scale^)? attr-dict
    `:` type($input) (`,` type($bias)^)? `->` type($result)
  }];
  let hasCanonicalizeMethod = 1;
  let hasVerifier = 1;
}

def Mid_LayerNormOp : Mid_Op<"layernorm", [Pure, AllShapesMatch<["input", "result"]>]> {
  let summary = "Normalises each row, then scales and shifts it";
  let description = [{
    Gives `(x - mean) / sqrt(variance + epsilon) * scale + shift` along the last
    dimension, whose extent is a multiple of 4. The moments are F32. An FP8
    result takes `fp8_scale`.

    ```mlir
    %y = mid.layernorm %x, %scale, %shift epsilon 1.0e-6
        : tensor<8x32xf16>, tensor<1x32xf16>, tensor<1x32xf16> -> tensor<8x32xf16>
    ```
  }];
  let arguments = (ins Mid_FloatTensor:$input, Mid_FloatTensor:$scale,
                       Mid_FloatTensor:$shift, F32Attr:$epsilon,
                       OptionalAttr<Mid_Fp8Scale>:$fp8_scale);
  let results = (outs Mid_FloatTensor:$result);
  let assemblyFormat = [{
    $input `,` $scale `,` $shift `epsilon` $epsilon (`fp8_scale` $fp8_scale^)?
    attr-dict `:` type($input) `,` type($scale) `,` type($shift) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Mid_SoftmaxExpOp : Mid_Op<"softmax_exp", [Pure, AllShapesMatch<["input", "values"]>]> {
  let summary = "The first half of a softmax along the last dimension";
  let description = [{
    Gives `exp(scale * (x - maximum))`, and each row's maximum and sum as
    statistics for `mid.softmax_divide`. FP8 values take `fp8_scale`. A score of
    −∞ weighs nothing; `finite` promises that there is none. A whole row of −∞
    ends as NaN, or as zeros if the op is `guarded`.

    ```mlir
    %e, %stats = mid.softmax_exp %scores scale 0.125
        : tensor<4x8x8xf16> -> tensor<4x8x8xf16>, tensor<4x8x2xf32>
    ```
  }];
  let arguments = (ins Mid_HalfTensor:$input, F32Attr:$scale,
                       OptionalAttr<Mid_Fp8Scale>:$fp8_scale, UnitAttr:$finite,
                       UnitAttr:$guarded);
  let results = (outs Mid_HalfOrFp8Tensor:$values, Mid_TensorOf<[F32]>:$statistics);
  let assemblyFormat = [{
    $input `scale` $scale (`fp8_scale` $fp8_scale^)? attr-dict
    `:` type($input) `->` type($values) `,` type($statistics)
  }];
  let hasVerifier = 1;
}

def Mid_SoftmaxDivideOp : Mid_Op<"softmax_divide", [
    Pure, AllShapesMatch<["values", "result"]>]> {
  let summary = "Divides each row by the sum in its statistics";
  let description = [{
    The values are those of `mid.softmax_exp` or, in attention, their product
    with another matrix.

    ```mlir
    %y = mid.softmax_divide %mixed, %stats
        : tensor<4x8x16xf16>, tensor<4x8x2xf32> -> tensor<4x8x16xf16>
    ```
  }];
  let arguments = (ins Mid_HalfTensor:$values, Mid_TensorOf<[F32]>:$statistics);
  let results = (outs Mid_HalfTensor:$result);
  let assemblyFormat = [{
    $values `,` $statistics attr-dict
    `:` type($values) `,` type($statistics) `->` type($result)
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// The general path
//===----------------------------------------------------------------------===//

def Mid_MapOp : Mid_Op<"map", [Pure, IsolatedFromAbove, SingleBlock]> {
  let summary = "Computes each element with a scalar body";
  let description = [{
    The body, of `arith` and `math` ops and `mid.index`, takes one element of
    each operand. The operands have the result's rank, and an extent of 1 is
    broadcast. The planner takes at most five, which `mid-fuse` sees to.

    ```mlir
    %y = mid.map %x, %row : tensor<8x32xf32>, tensor<1x32xf32> -> tensor<8x32xf32> {
    ^bb0(%a: f32, %b: f32):
      %product = arith.mulf %a, %b : f32
      mid.yield %product : f32
    }
    ```
  }];
  let arguments = (ins Variadic<Mid_Tensor>:$inputs);
  let results = (outs Mid_Tensor:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    ($inputs^ `:` type($inputs))? `->` type($result) attr-dict-with-keyword $region
  }];
  let hasRegionVerifier = 1;
}

def Mid_ReduceOp : Mid_Op<"reduce", [Pure, IsolatedFromAbove, SingleBlock]> {
  let summary = "Folds the trailing dimensions with a scalar body";
  let description = [{
    Operands are as for `mid.map`. The body visits the trailing dimensions, of
    the given `extents`, in row-major order. It takes an element of each operand
    and then the accumulators, which start at `initial`, and yields their next
    values. The result is the first accumulator, and keeps the reduced
    dimensions with extent 1.

    ```mlir
    %sum = mid.reduce [32] from [0.0 : f32] %x : tensor<8x32xf32> -> tensor<8x1xf32> {
    ^bb0(%a: f32, %total: f32):
      %next = arith.addf %total, %a : f32
      mid.yield %next : f32
    }
    ```
  }];
  let arguments = (ins Variadic<Mid_Tensor>:$inputs, DenseI64ArrayAttr:$extents,
                       ArrayAttr:$initial);
  let results = (outs Mid_Tensor:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $extents `from` $initial ($inputs^ `:` type($inputs))? `->` type($result)
    attr-dict-with-keyword $region
  }];
  let extraClassDeclaration = [{
    /// The shape that the body visits, to which the operands broadcast.
    ::tile::Shape getIterationShape();
  }];
  let hasRegionVerifier = 1;
}

def Mid_IndexOp : Mid_Op<"index", [Pure, ParentOneOf<["MapOp", "ReduceOp"]>]> {
  let summary = "The position of the current element along one dimension";
  let description = [{
    ```mlir
    %column = mid.index 1
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative]>:$dim);
  let results = (outs I64:$result);
  let assemblyFormat = "$dim attr-dict";
  let hasVerifier = 1;
}

def Mid_GatherOp : Mid_Op<"gather", [Pure, AllElementTypesMatch<["table", "result"]>]> {
  let summary = "Picks rows of a table";
  let description = [{
    Row `n` of the result is row `indices[n, 0]` of the table, or zero if the
    table has no such row.

    ```mlir
    %rows = mid.gather %table, %indices
        : tensor<100x32xf16>, tensor<8x1xi32> -> tensor<8x32xf16>
    ```
  }];
  let arguments = (ins Mid_Tensor:$table, Mid_TensorOf<[I32]>:$indices);
  let results = (outs Mid_Tensor:$result);
  let assemblyFormat = [{
    $table `,` $indices attr-dict `:` type($table) `,` type($indices) `->` type($result)
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Structure
//===----------------------------------------------------------------------===//

def Mid_RepeatOp : Mid_Op<"repeat", [
    RecursiveMemoryEffects, AttrSizedOperandSegments, SingleBlock]> {
  let summary = "A counted loop whose body is planned and emitted once";
  let description = [{
    The body takes the carried values and, of each iterated operand, the member
    along its leading dimension. It yields the next carried values, and may read
    values from outside. Iterated operands are arguments or constants, perhaps
    through views and casts. Repeats may nest.

    After those, the body may yield `collected` values. The op then has a further
    result for each of them and each iteration, which only the host can read.

    A `conditional` repeat ends early: its first carried value is one `i1`, which
    is tested before each iteration. It neither iterates nor collects.

    ```mlir
    %out = mid.repeat 27 carried(%h = %in : tensor<8x32xf16>)
                         iterated(%w = %stack : tensor<27x32x32xf16>) {
      %next = mid.gemm %h, %w : tensor<8x32xf16>, tensor<32x32xf16> -> tensor<8x32xf16>
      mid.yield %next : tensor<8x32xf16>
    }
    ```
  }];
  let arguments = (ins ConfinedAttr<I64Attr, [IntPositive]>:$count,
                       Variadic<Mid_Tensor>:$carried, Variadic<Mid_Tensor>:$iterated,
                       UnitAttr:$conditional);
  let results = (outs Variadic<Mid_Tensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  // Makes the body's block with its arguments, but without a terminator.
  let builders = [OpBuilder<(ins "int64_t":$count, "::mlir::ValueRange":$carried,
                                 "::mlir::ValueRange":$iterated)>];
  let extraClassDeclaration = [{
    ::mlir::Block::BlockArgListType getCarriedArguments() {
      return getBody()->getArguments().take_front(getCarried().size());
    }
    ::mlir::Block::BlockArgListType getMemberArguments() {
      return getBody()->getArguments().drop_front(getCarried().size());
    }
  }];
  let hasCanonicalizeMethod = 1;
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def Mid_YieldOp : Mid_Op<"yield", [
    Pure, Terminator, PredOpTrait<"it ends a region of a mid op",
        CPred<"$_op.getParentOp()->getDialect() == $_op.getDialect()">>]> {
  let summary = "Ends a body, and gives its values";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

#endif // TILE_MID_OPS_TD
