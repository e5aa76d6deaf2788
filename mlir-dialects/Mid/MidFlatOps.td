//===- MidFlatOps.td - Ops of a model being imported -------*- tablegen -*-===//

#ifndef TILE_MID_FLAT_OPS_TD
#define TILE_MID_FLAT_OPS_TD

include "Mid/MidBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Mid_IotaOp : Mid_Op<"iota", [Pure]> {
  let summary = "Integers that are linear in their position";
  let description = [{
    Splits each element's row-major position into digits of the given `extents`,
    and adds each digit times its stride to the `offset`. Arithmetic that keeps
    them linear folds into the op, and `mid-fuse` computes what is left in place.

    ```mlir
    // The row of each element of a 4 by 8 matrix, counted from 1.
    %rows = mid.iota 1 + [4, 8] by [1, 0] : tensor<32xi64>
    ```
  }];
  let arguments = (ins SI64Attr:$offset, DenseI64ArrayAttr:$extents,
                       DenseI64ArrayAttr:$strides);
  let results = (outs Mid_TensorOf<[I32, I64]>:$result);
  let assemblyFormat = "$offset `+` $extents `by` $strides attr-dict `:` type($result)";
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "const ::tile::Strides &":$values)>];
  let extraClassDeclaration = [{
    ::tile::Strides getValues() {
      return {getOffset(), Shape(getExtents()), Index(getStrides())};
    }
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Mid_ExtractOp : Mid_Op<"extract", [Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Picks elements at computed indices";
  let description = [{
    There is one tensor of indices for each dimension of the source, with the
    result's shape. An index outside the source gives any value, but no fault. The
    op becomes a `mid.view` if all indices turn out to be linear, and otherwise a
    `mid.gather`.

    ```mlir
    %picked = mid.extract %table[%rows, %columns] : tensor<100x32xf32> -> tensor<256xf32>
    ```
  }];
  let arguments = (ins Mid_Tensor:$source, Variadic<Mid_TensorOf<[I64]>>:$indices);
  let results = (outs Mid_Tensor:$result);
  let assemblyFormat = [{
    $source `[` $indices `]` attr-dict `:` type($source) `->` type($result)
    `` custom<IndexTypes>(ref($indices), ref(type($result)), type($indices))
  }];
  let hasCanonicalizeMethod = 1;
  let hasVerifier = 1;
}

def Mid_ContractOp : Mid_Op<"contract", [Pure, AllShapesMatch<["lhs", "rhs"]>]> {
  let summary = "The dot product of each row of one matrix with that of another";
  let description = [{
    Any sum of products that a model writes as one op: its operands are views that
    repeat and reorder the model's. The sums accumulate in the result's type.
    `mid-raise` finds the matrix product in it, if there is one.

    ```mlir
    %sums = mid.contract %a, %b : tensor<256x60xf16>, tensor<256x60xf16> -> tensor<256xf32>
    ```
  }];
  let arguments = (ins Mid_FloatTensor:$lhs, Mid_FloatTensor:$rhs);
  let results = (outs Mid_FloatTensor:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Mid_SoftmaxOp : Mid_Op<"softmax", [Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "A softmax along the last dimension";
  let description = [{
    Gives `exp(scale * x)`, divided by its sum along each row. A row of −∞ gives
    NaN, or zeros if the op is `guarded`. `mid-narrow` splits it into
    `mid.softmax_exp` and `mid.softmax_divide`.

    ```mlir
    %weights = mid.softmax %scores scale 0.125 : tensor<32x8xf32>
    ```
  }];
  let arguments = (ins Mid_FloatTensor:$input, F32Attr:$scale, UnitAttr:$guarded);
  let results = (outs Mid_FloatTensor:$result);
  let assemblyFormat = "$input `scale` $scale (`guarded` $guarded^)? attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Mid_AssertOp : Mid_Op<"assert", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fails the call unless every element is true";
  let description = [{
    ```mlir
    mid.assert %inside, "index out of range" : tensor<8xi1>
    ```
  }];
  let arguments = (ins Mid_TensorOf<[I1]>:$conditions, StrAttr:$message);
  let assemblyFormat = "$conditions `,` $message attr-dict `:` type($conditions)";
  let hasCanonicalizeMethod = 1;
}

#endif // TILE_MID_FLAT_OPS_TD
