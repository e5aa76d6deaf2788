//===- MidRecipeOps.td - Work that is done at upload -------*- tablegen -*-===//

#ifndef TILE_MID_RECIPE_OPS_TD
#define TILE_MID_RECIPE_OPS_TD

include "Mid/MidBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Mid_RecipeOp : Mid_Op<"recipe", [
    HasParent<"::mlir::ModuleOp">, IsolatedFromAbove, NoRegionArguments, NoTerminator,
    SingleBlock]> {
  let summary = "What the host computes from parameters, as it uploads them";
  let description = [{
    A module has at most one recipe, which stays beside the model at every level and
    ends up in the [package](../recipes.md). It holds constants, arguments, iotas,
    views, elementwise ops, maps, reduces, contractions, gathers and assertions.

    ```mlir
    mid.recipe {
      %variance = mid.argument 1 "variance" : tensor<64xf32>
      %scale = math.rsqrt %variance : tensor<64xf32>
      mid.provide "scale" = %scale : tensor<64xf32>
    }
    ```
  }];
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins), [{ $_state.addRegion()->emplaceBlock(); }]>];
  let assemblyFormat = "attr-dict-with-keyword $region";
  let hasRegionVerifier = 1;
}

def Mid_ArgumentOp : Mid_Op<"argument", [Pure, HasParent<"RecipeOp">]> {
  let summary = "An argument of the model that is a parameter";
  let description = [{
    ```mlir
    %variance = mid.argument 1 "variance" : tensor<64xf32>
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative]>:$position, StrAttr:$name);
  let results = (outs Mid_Tensor:$result);
  let assemblyFormat = "$position $name attr-dict `:` type($result)";
}

def Mid_ProvideOp : Mid_Op<"provide", [MemoryEffects<[MemWrite]>, HasParent<"RecipeOp">]> {
  let summary = "Gives its value to the model's constant of a name";
  let description = [{
    That `mid.constant` has no value of its own, and the caller never sees it.

    ```mlir
    mid.provide "scale" = %scale : tensor<64xf32>
    ```
  }];
  let arguments = (ins StrAttr:$name, Mid_Tensor:$value);
  let assemblyFormat = "$name `=` $value attr-dict `:` type($value)";
}

#endif // TILE_MID_RECIPE_OPS_TD
