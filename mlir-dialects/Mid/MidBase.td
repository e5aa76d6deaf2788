//===- MidBase.td - The mid dialect and its attributes -----*- tablegen -*-===//

#ifndef TILE_MID_BASE_TD
#define TILE_MID_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/TensorEncoding.td"

def Mid_Dialect : Dialect {
  let name = "mid";
  let cppNamespace = "::tile::mid";
  let summary = "Whole tensors, and how they lie on the tiles";
  let description = [{
    `mid` says what a model computes, in the terms of the card's kernels. After
    planning, every tensor type has a `#mid.layout` as its encoding and every
    change of layout is an op. It knows neither single tiles nor addresses.
    See [the rationale](../mid.md).
  }];
  let discardableAttrs = (ins
    "::mlir::UnitAttr":$parameter,
    "::mlir::StringAttr":$name,
    "::mlir::IntegerAttr":$index_bound,
    "::mlir::FlatSymbolRefAttr":$entry,
    "::mlir::UnitAttr":$narrow,
    "::mlir::IntegerAttr":$tiles,
    "::tile::mid::PlanAttr":$plan);
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::math::MathDialect"];
  let hasCanonicalizer = 1;
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let useDefaultAttributePrinterParser = 1;
  let extraClassDeclaration = [{
  private:
    void registerAttributes();
  public:
  }];
}

class Mid_Op<string mnemonic, list<Trait> traits = []>
    : Op<Mid_Dialect, mnemonic, traits>;

class Mid_Attr<string name, string attrMnemonic, list<Trait> traits = []>
    : AttrDef<Mid_Dialect, name, traits> {
  let mnemonic = attrMnemonic;
}

// From 1 to 2^40 elements, in a static shape.
def Mid_HasValidShape : CPred<
    "::tile::isValidShape(::llvm::cast<::mlir::ShapedType>($_self).getShape())">;

class Mid_TensorOf<list<Type> elements>
    : RankedTensorOf<elements, [Mid_HasValidShape], "static, nonempty tensor (2^40 elements at most)">;

defvar Mid_Floats = [F8E4M3B11FNUZ, F8E4M3FN, F8E4M3FNUZ, F8E5M2, F8E5M2FNUZ, F16, BF16, F32, F64];
def Mid_Tensor : Mid_TensorOf<!listconcat([I1, I8, I16, I32, I64], Mid_Floats)>;
def Mid_FloatTensor : Mid_TensorOf<Mid_Floats>;

// A plain struct of lib/Target, which the attribute owns.
class Mid_StructParameter<string type, string desc>
    : AttrOrTypeParameter<type, desc, "const " # type # " &">;

def Mid_LayoutAttr : Mid_Attr<"Layout", "layout", [
    DeclareAttrInterfaceMethods<VerifiableTensorEncoding>]> {
  let summary = "How a tensor lies on the tiles";
  let description = [{
    The first list gives the shard extents along each dimension; `3 * 48` is
    three shards of 48. Then come:

    - the storage order: `row_major`, or `left` or `weight` with its grain,
      any of them optionally `transposed`;
    - `tiles`: per dimension, what a shard's index adds to its tile number,
      either as a stride or as a list;
    - `first`, optionally, which is added to every tile number;
    - `pad`, optionally: the multiples to which stored extents are rounded up,
      and whether the padding is `zero` or `undefined`;
    - `copies` or `spread`, optionally, with a count and a stride or with a
      list of tile offsets. `copies` puts each shard on all of those tiles, and
      `spread` deals it out among them, 32 elements at a time.

    ```mlir
    #mid.layout<[[32, 28], [2 * 16]], weight 16, tiles [1, 2], pad [16, 16] zero, copies 2 by 4>
    ```
  }];
  let parameters = (ins Mid_StructParameter<"::tile::Layout", "the layout">:$value);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Mid_ViewAttr : Mid_Attr<"View", "view"> {
  let summary = "A rearrangement of a tensor's elements";
  let description = [{
    The source's shape is followed by steps, each with the shape that it
    produces. A bare shape is a reshape. A shape with `at` and a linear map
    reads each element from the mapped index, and gives zero where that lies
    outside the step's source.

    ```mlir
    // The second third of the columns, split into 16 heads.
    #mid.view<[729, 3456] to [16, 729, 72] at (d0, d1, d2) -> (d1, d0 * 72 + d2 + 1152)>
    ```
  }];
  let parameters = (ins Mid_StructParameter<"::tile::View", "the view">:$value);
  let hasCustomAssemblyFormat = 1;
}

def Mid_PlanAttr : Mid_Attr<"Plan", "plan"> {
  let summary = "Marks a function as one finalist of the planner";
  let description = [{
    Gives the finalist's rank, the planner's estimate of its cycles, and each
    GEMM's grid in the form that `--grid` takes. Pinning those grids reproduces
    the plan.
  }];
  let parameters = (ins "unsigned":$rank, "int64_t":$cycles,
                        "::mlir::ArrayAttr":$grids);
  let assemblyFormat = "`<` struct(params) `>`";
}

def Mid_StreamAttr : Mid_Attr<"Stream", "stream"> {
  let summary = "How a `mid.nest` moves through an operand, or counts";
  let description = [{
    A pointer starts `at` so many bytes into the operand. It has one step for each
    loop around its accesses, outermost first, which is added between two trips of
    that loop to the pointer as the loops within have left it. `?` stands for a
    word of the work table. The steps that loads and stores make are counted in
    accesses. Steps after a rolled loop, and those of tables, are in bytes.

    `granule` and `gathered` say where a vector's lanes lie:

    - With neither, all lanes have the same element.
    - With a `granule` alone they are adjacent, and move in accesses of so many bytes.
    - With `gathered` alone, a word of the work table gives their stride, and each
      takes an access of its own.
    - With both they are gathered, but each access takes two neighbours: the lane's
      element for both trips of the innermost loop. The granule is then two elements.
      Only a float input of an unmasked reduction loop of two trips may have both.

    ```mlir
    #mid.stream<at ? by [?, 1] granule 8>
    ```
  }];
  let parameters = (ins "int64_t":$start, ArrayRefParameter<"int64_t">:$steps,
                        DefaultValuedParameter<"unsigned", "0">:$granule,
                        "bool":$gathered);
  let hasCustomAssemblyFormat = 1;
}

def Mid_StreamsAttr : ArrayOfAttr<Mid_Dialect, "Streams", "streams", "StreamAttr"> {
  let summary = "A list of streams";
}

#endif // TILE_MID_BASE_TD
