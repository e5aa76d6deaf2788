//===- MidRecipeOps.td - What the host does around a model -*- tablegen -*-===//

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

def Mid_PassesOp : Mid_Op<"passes", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "Says that the model takes only a part of the caller's batch";
  let description = [{
    The batch is cut into `whole` equal slices. The model beside this op takes `part`
    of them, and a call [runs it](../batches.md) until all are done. The lists give the
    dimension of each argument and result that is cut, or -1. The op stays beside the
    model at every level.

    ```mlir
    mid.passes 1 of 4 arguments [0, -1] results [0]
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntPositive]>:$part,
                       ConfinedAttr<I32Attr, [IntPositive]>:$whole,
                       DenseI32ArrayAttr:$argument_dims, DenseI32ArrayAttr:$result_dims);
  let assemblyFormat = [{
    $part `of` $whole `arguments` $argument_dims `results` $result_dims attr-dict
  }];
  let hasVerifier = 1;
}

#endif // TILE_MID_RECIPE_OPS_TD
