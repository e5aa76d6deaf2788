//===- MidStateOps.td - State, and updates at positions ----*- tablegen -*-===//

#ifndef TILE_MID_STATE_OPS_TD
#define TILE_MID_STATE_OPS_TD

include "Mid/MidBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Mid_StateAccess : OpInterface<"StateAccess"> {
  let cppNamespace = "::tile::mid";
  let description = [{
    An op that reads or writes a `mid.global`. In a `mid.repeat` it may name one for
    each iteration.
  }];
  let methods = [
    InterfaceMethod<"The globals' symbols.", "::mlir::ArrayAttr", "getGlobals">,
    InterfaceMethod<"Names other globals.", "void", "setGlobalsAttr",
                    (ins "::mlir::ArrayAttr":$globals)>,
    InterfaceMethod<"The type in which the op takes the card to hold each of them.",
                    "::mlir::RankedTensorType", "getHeldType">
  ];
}

class Mid_AccessOp<string mnemonic, list<Trait> traits>
    : Mid_Op<mnemonic, traits # [Mid_StateAccess,
                                 DeclareOpInterfaceMethods<SymbolUserOpInterface>]>;

def Mid_GlobalOp : Mid_Op<"global", [Symbol, HasParent<"::mlir::ModuleOp">]> {
  let summary = "A tensor that stays on the card between calls";
  let description = [{
    Its type is the one that the host sees. The ops that name it may reshape it, and may
    hold floats in a narrower type; all must agree before planning. Without a value, the
    initial one was elided from the model's file. `numbers` is as for `exchange.bind`.

    ```mlir
    mid.global @keys = dense<0.0> : tensor<1x3x512x64xf32>
    mid.global @table : tensor<100x32xf16>
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<Mid_Tensor>:$type,
                       OptionalAttr<ElementsAttr>:$value, OptionalAttr<StrAttr>:$numbers);
  let assemblyFormat = [{
    $sym_name (`numbers` $numbers^)? attr-dict custom<GlobalValue>($value, $type)
  }];
  let hasVerifier = 1;
}

def Mid_LoadOp : Mid_AccessOp<"load", [MemoryEffects<[MemRead]>]> {
  let summary = "The value that a global has now";
  let description = [{
    It costs nothing, unless the global is written while the result is still needed.

    ```mlir
    %k = mid.load [@keys] : tensor<3x512x64xf16>
    ```
  }];
  let arguments = (ins FlatSymbolRefArrayAttr:$globals);
  let results = (outs Mid_Tensor:$result);
  let assemblyFormat = "$globals attr-dict `:` type($result)";
  let extraClassDeclaration = [{
    ::mlir::RankedTensorType getHeldType() { return getType(); }
  }];
}

def Mid_StoreOp : Mid_AccessOp<"store", [MemoryEffects<[MemWrite]>]> {
  let summary = "Replaces all of a global";
  let description = [{
    ```mlir
    mid.store %next to [@hidden] : tensor<8x32xf16>
    ```
  }];
  let arguments = (ins Mid_Tensor:$value, FlatSymbolRefArrayAttr:$globals);
  let assemblyFormat = "$value `to` $globals attr-dict `:` type($value)";
  let extraClassDeclaration = [{
    ::mlir::RankedTensorType getHeldType() { return getValue().getType(); }
  }];
}

def Mid_StoreAtOp : Mid_AccessOp<"store_at", [MemoryEffects<[MemWrite]>]> {
  let summary = "Does a `mid.update` to a global, in place";
  let description = [{
    ```mlir
    mid.store_at %row at %position to [@keys0, @keys1]
        : tensor<3x1x64xf16>, tensor<1x1x1xi32> into tensor<3x512x64xf16>
    ```
  }];
  let arguments = (ins Mid_Tensor:$part, Mid_TensorOf<[I32]>:$positions,
                       FlatSymbolRefArrayAttr:$globals, TypeAttrOf<Mid_Tensor>:$type,
                       UnitAttr:$distinct);
  let assemblyFormat = [{
    $part `at` (`distinct` $distinct^)? $positions `to` $globals attr-dict
    `:` type($part) `,` type($positions) `into` $type
  }];
  let extraClassDeclaration = [{
    ::mlir::RankedTensorType getHeldType() { return getType(); }
  }];
  let hasVerifier = 1;
}

def Mid_UpdateOp : Mid_Op<"update", [Pure, AllTypesMatch<["whole", "result"]>]> {
  let summary = "Replaces the rows at a few computed positions";
  let description = [{
    The whole is `[B, S, C]`, the part `[B, N, C]`, and the positions `[B, N, 1]` or
    `[1, N, 1]`. Row `n` of each matrix of the part replaces the row at position `n`, in
    order. A position outside the matrix changes nothing. If those inside are `distinct`,
    the workers of a tile can share them out.

    Each tile gets all rows that might be its own, and compares their positions with its
    range. The whole is not copied if nothing reads it afterwards.

    ```mlir
    %next = mid.update %row at %position into %cache
        : tensor<3x1x64xf16>, tensor<1x1x1xi32> into tensor<3x512x64xf16>
    ```
  }];
  let arguments = (ins Mid_Tensor:$whole, Mid_Tensor:$part, Mid_TensorOf<[I32]>:$positions,
                       UnitAttr:$distinct);
  let results = (outs Mid_Tensor:$result);
  let assemblyFormat = [{
    $part `at` (`distinct` $distinct^)? $positions `into` $whole attr-dict
    `:` type($part) `,` type($positions) `into` type($whole)
  }];
  let hasCanonicalizer = 1;
  let hasVerifier = 1;
}

#endif // TILE_MID_STATE_OPS_TD
