//===- MidEntryOps.td - Models with several entry points ---*- tablegen -*-===//

#ifndef TILE_MID_ENTRY_OPS_TD
#define TILE_MID_ENTRY_OPS_TD

include "Mid/MidBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Mid_EntryPointOp : Mid_Op<"entry_point", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "Declares the next of several ways to call a model";
  let description = [{
    [Entry points](../entry-points.md) are numbered from 0, in the order of these ops.
    The lists give the position of each argument and result in the function that
    holds the entry point: at first the one of its name, and after `mid-merge-entries`
    the only one. The op stays beside the model at every level.

    ```mlir
    mid.entry_point "step" arguments [2, 1] results [1]
    ```
  }];
  let arguments = (ins StrAttr:$name, DenseI32ArrayAttr:$argument_positions,
                       DenseI32ArrayAttr:$result_positions);
  let assemblyFormat = [{
    $name `arguments` $argument_positions `results` $result_positions attr-dict
  }];
  let hasVerifier = 1;
}

def Mid_CaseOp : Mid_Op<"case", [NoRegionArguments, SingleBlock]> {
  let summary = "What one entry point computes";
  let description = [{
    A call runs only the case of its entry point, and gives only that case's results.
    The function returns each result once, and nothing else reads it. Beside cases, a
    function holds only what the host supplies, and its uploads.

    ```mlir
    %y = mid.case 1 -> tensor<1x32xf16> {
      %product = mid.gemm %x, %w : tensor<1x32xf16>, tensor<32x32xf16> -> tensor<1x32xf16>
      mid.return %product : tensor<1x32xf16>
    }
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<255>]>:$number);
  let results = (outs Variadic<Mid_Tensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$number (`->` type($results)^)? $region attr-dict-with-keyword";
  let extraClassDeclaration = [{
    /// Where the function returns the result of this number.
    unsigned getPosition(unsigned result) {
      return getResult(result).use_begin()->getOperandNumber();
    }
  }];
  let hasRegionVerifier = 1;
}

def Mid_ReturnOp : Mid_Op<"return", [Pure, Terminator, HasParent<"CaseOp">]> {
  let summary = "Ends a case, and gives its results to the host";
  let arguments = (ins Variadic<Mid_Tensor>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // TILE_MID_ENTRY_OPS_TD
