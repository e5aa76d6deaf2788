//===- MidOrderingOps.td - Scans, scatters and sorts -------*- tablegen -*-===//

#ifndef TILE_MID_ORDERING_OPS_TD
#define TILE_MID_ORDERING_OPS_TD

include "Mid/MidBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// The bodies hold scalar `arith` and `math` ops. mid-expand-ordering replaces
// these ops, so the planner never meets them.
class Mid_OrderingOp<string mnemonic, list<Trait> traits>
    : Mid_Op<mnemonic, traits # [Pure, IsolatedFromAbove, SingleBlock]> {
  let regions = (region SizedRegion<1>:$region);
  let hasRegionVerifier = 1;
}

def Mid_ScanOp : Mid_OrderingOp<"scan", [AllTypesMatch<["input", "result"]>]> {
  let summary = "Running totals along one dimension";
  let description = [{
    The first result of each line is its first element. The body takes a result and
    the next element, and yields the next result.

    Long lines are cut into blocks if the body is marked `associative`, or is one op
    that is. Float sums and products count as such, and are carried in F32 or wider.
    Any other body takes time that grows with the square of the line.

    ```mlir
    %sums = mid.scan %x along 1 : tensor<8x32xf32> {
    ^bb0(%total: f32, %element: f32):
      %next = arith.addf %total, %element : f32
      mid.yield %next : f32
    }
    ```
  }];
  let arguments = (ins Mid_Tensor:$input, I64Attr:$dimension, UnitAttr:$associative);
  let results = (outs Mid_Tensor:$result);
  let assemblyFormat = [{
    $input `along` $dimension (`associative` $associative^)? `:` type($result)
    attr-dict-with-keyword $region
  }];
}

def Mid_ScatterOp : Mid_OrderingOp<"scatter", [AttrSizedOperandSegments]> {
  let summary = "Combines updates with the elements at computed indices";
  let description = [{
    The inputs have one shape, and each has a tensor of updates. As for `mid.extract`,
    there is one tensor of indices for each dimension, here with the updates' shape.
    The body takes an element of each input and then of each update, and yields the
    new elements.

    Updates apply in row-major order, and one whose indices lie outside the inputs is
    dropped. Float sums and products may be regrouped, and are carried in F32 or wider.

    ```mlir
    %counts = mid.scatter %ones into %zeros[%bins]
        : (tensor<100xi32>, tensor<8xi32>, tensor<100xi64>) -> tensor<8xi32> {
    ^bb0(%count: i32, %one: i32):
      %next = arith.addi %count, %one : i32
      mid.yield %next : i32
    }
    ```
  }];
  let arguments = (ins Variadic<Mid_Tensor>:$updates, Variadic<Mid_Tensor>:$inputs,
                       Variadic<Mid_TensorOf<[I64]>>:$indices);
  let results = (outs Variadic<Mid_Tensor>:$results);
  let assemblyFormat = [{
    $updates `into` $inputs `[` $indices `]` `:` functional-type(operands, $results)
    attr-dict-with-keyword $region
  }];
}

def Mid_SortOp : Mid_OrderingOp<"sort", [RangedTypesMatchWith<
    "the results have the inputs' types", "inputs", "results", "$_self">]> {
  let summary = "Sorts tensors together along one dimension";
  let description = [{
    The inputs have one shape. The body takes two elements of each input in turn, at
    positions *a* and *b*, and yields an `i1`. Position *a* goes first if that is true,
    and is false with the two exchanged. Ties keep their order.

    If the body only compares one float of *a* with the same of *b*, a NaN counts as
    greater than any number. If all users read only the start of each line, the rest is
    not sorted, so this op is also top-k.

    ```mlir
    %sorted, %order = mid.sort %x, %positions along 1 : tensor<8x32xf32>, tensor<8x32xi32> {
    ^bb0(%a: f32, %b: f32, %i: i32, %j: i32):
      %first = arith.cmpf ogt, %a, %b : f32
      mid.yield %first : i1
    }
    ```
  }];
  let arguments = (ins Variadic<Mid_Tensor>:$inputs, I64Attr:$dimension);
  let results = (outs Variadic<Mid_Tensor>:$results);
  let assemblyFormat = [{
    $inputs `along` $dimension `:` type($inputs) attr-dict-with-keyword $region
  }];
}

#endif // TILE_MID_ORDERING_OPS_TD
