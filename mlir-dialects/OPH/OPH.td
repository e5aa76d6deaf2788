//===- OPH.td - The oph dialect ----------------------------*- tablegen -*-===//

#ifndef TILE_OPH_TD
#define TILE_OPH_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferIntRangeInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def OPH_Dialect : Dialect {
  let name = "oph";
  let cppNamespace = "::tile::oph";
  let summary = "The law of an OPH universe, as the dataflow of one attempt";
  let description = [{
    A law is a module of fields and layers. Together the layers say what one
    attempt on one seam does. Every read sees the state before the attempt and
    every effect lands after it, so only the flow of values orders the ops.
    See [the rationale](../oph.md) and [the guide](../editing-a-law.md).
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let hasConstantMaterializer = 1;
  let useDefaultTypePrinterParser = 1;
}

def OPH_Site : TypeDef<OPH_Dialect, "Site"> {
  let mnemonic = "site";
  let summary = "a seam, port, face or carrier";
  let description = [{
    A place that the attempt touches: its seam, or a result of `oph.ends`,
    `oph.faces` or `oph.carriers`.
  }];
}

def OPH_Domain : I32EnumAttr<"Domain", "what a field lives on", [
    I32EnumAttrCase<"Ports", 0, "ports">,
    I32EnumAttrCase<"Carriers", 1, "carriers">,
    I32EnumAttrCase<"Faces", 2, "faces">,
    I32EnumAttrCase<"Plaquettes", 3, "plaquettes">,
    I32EnumAttrCase<"Seams", 4, "seams">,
    I32EnumAttrCase<"GlueSeams", 5, "glue_seams">]> {
  let cppNamespace = "::tile::oph";
}

def OPH_RunOption : I32EnumAttr<"RunOption", "an option of the run", [
    I32EnumAttrCase<"Kappa", 0, "kappa">,
    I32EnumAttrCase<"Register", 1, "register">]> {
  let cppNamespace = "::tile::oph";
}

defvar OPH_Stored = SignlessIntOfWidths<[8, 16, 32, 64]>;
defvar OPH_Value = SignlessIntOfWidths<[1, 8, 16, 32, 64]>;
defvar OPH_Column = SignlessIntOfWidths<[1, 8, 16, 32]>;
defvar OPH_Offset = OptionalAttr<ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<65535>]>>;
defvar OPH_UsesSymbols = DeclareOpInterfaceMethods<SymbolUserOpInterface>;
defvar OPH_InfersRanges =
    DeclareOpInterfaceMethods<InferIntRangeInterface, ["inferResultRanges"]>;

class OPH_Op<string mnemonic, list<Trait> traits = []>
    : Op<OPH_Dialect, mnemonic, traits>;

class OPH_BodyOp<string mnemonic, list<Trait> traits = []>
    : OPH_Op<mnemonic, !listconcat([HasParent<"LayerOp">], traits)>;

class OPH_EffectOp<string mnemonic, list<Trait> traits = []>
    : OPH_BodyOp<mnemonic, !listconcat([MemoryEffects<[MemWrite]>], traits)>;

//===----------------------------------------------------------------------===//
// Structure
//===----------------------------------------------------------------------===//

def OPH_FieldOp : OPH_Op<"field", [Symbol, HasParent<"::mlir::ModuleOp">]> {
  let summary = "An integer on every port, carrier, face or seam";
  let description = [{
    A field starts at 0 unless the run prepares it. `faces` and `seams` span
    both tiers. `plaquettes` and `glue_seams` span the screen alone: in an
    attempt on an internal seam they read as 0 and ignore writes.

    `below N` promises values from 0 to N - 1. Such a field is packed more
    tightly and its arithmetic can become tables; a write that breaks the
    promise stops the run. `in_cuts` keeps the field's value on every cut.

    ```mlir
    oph.field @load on ports : i8 in_cuts
    oph.field @class on faces : i8 below 6
    ```

    `oph-pack-fields` adds the rest: the byte `offset` in a carrier's hot or
    `cold` record, the `bits` of each element if they share one word, and the
    `screen_offset` in the record of a plaquette or glue seam.
  }];
  let arguments = (ins
    SymbolNameAttr:$sym_name, OPH_Domain:$domain, TypeAttrOf<OPH_Stored>:$type,
    OptionalAttr<ConfinedAttr<I32Attr, [IntPositive]>>:$bound, UnitAttr:$in_cuts,
    OPH_Offset:$offset, UnitAttr:$cold,
    OptionalAttr<ConfinedAttr<I32Attr, [IntPositive, IntMaxValue<7>]>>:$bits,
    OPH_Offset:$screen_offset);
  let assemblyFormat = [{
    $sym_name `on` $domain `:` $type (`below` $bound^)? (`in_cuts` $in_cuts^)? attr-dict
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    unsigned getElementBytes() { return getType().getIntOrFloatBitWidth() / 8; }

    /// Returns how many elements belong to one carrier.
    unsigned getElementsPerCarrier();

    /// Returns the bytes that one carrier's elements take, once packed.
    unsigned getBytesPerCarrier() {
      return getBits() ? 8 : getElementsPerCarrier() * getElementBytes();
    }

    bool isOnPlaquettes() {
      return getDomain() == Domain::Faces || getDomain() == Domain::Plaquettes;
    }
    bool isOnGlueSeams() {
      return getDomain() == Domain::Seams || getDomain() == Domain::GlueSeams;
    }
  }];
}

def OPH_LayerOp : OPH_Op<"layer", [
    Symbol, HasParent<"::mlir::ModuleOp">, IsolatedFromAbove, NoTerminator,
    SingleBlock]> {
  let summary = "One part of what an attempt does";
  let description = [{
    The arguments are the attempt's seam and its coin, 0 or 1. The body holds
    `oph` ops and integer `arith` ops, without control flow.

    ```mlir
    oph.layer @clocks(%seam: !oph.site, %coin: i8) {
      %one = arith.constant 1 : i32
      oph.add @ticks += %one : i32
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$sym_name `` custom<LayerBody>($region) attr-dict-with-keyword";
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::Value getSeam() { return getBody()->getArgument(0); }
    ::mlir::Value getCoin() { return getBody()->getArgument(1); }
  }];
}

def OPH_ExportOp : OPH_EffectOp<"export"> {
  let summary = "Offers a value to other layers";
  let description = [{
    ```mlir
    oph.export "current" = %j : i8
    ```
  }];
  let arguments = (ins StrAttr:$name, OPH_Value:$value);
  let assemblyFormat = "$name `=` $value attr-dict `:` type($value)";
}

def OPH_UseOp : OPH_BodyOp<"use", [Pure, OPH_UsesSymbols]> {
  let summary = "Takes a value that another layer exports";
  let description = [{
    ```mlir
    %j = oph.use "current" from @repair : i8
    ```
  }];
  let arguments = (ins StrAttr:$name, FlatSymbolRefAttr:$layer);
  let results = (outs OPH_Value:$result);
  let assemblyFormat = "$name `from` $layer attr-dict `:` type($result)";
  let extraClassDeclaration = [{
    /// Returns the export that this op names, or null.
    ExportOp findExport(::mlir::SymbolTableCollection &symbols);
  }];
}

//===----------------------------------------------------------------------===//
// What the attempt and the run provide
//===----------------------------------------------------------------------===//

class OPH_SeamQueryOp<string mnemonic> : OPH_BodyOp<mnemonic, [Pure]> {
  let arguments = (ins OPH_Site:$seam);
  let assemblyFormat = "$seam attr-dict";
}

def OPH_EndsOp : OPH_SeamQueryOp<"ends"> {
  let summary = "The seam's two ports";
  let description = [{
    ```mlir
    %a, %b = oph.ends %seam
    ```
  }];
  let results = (outs OPH_Site:$a, OPH_Site:$b);
}

def OPH_FacesOp : OPH_SeamQueryOp<"faces"> {
  let summary = "The seam's two faces";
  let description = [{
    The plus face runs along the seam from a to b, the minus face from b to a.
    The faces of a glue seam are plaquettes.

    ```mlir
    %plus, %minus = oph.faces %seam
    ```
  }];
  let results = (outs OPH_Site:$plus, OPH_Site:$minus);
}

def OPH_CarriersOp : OPH_SeamQueryOp<"carriers"> {
  let summary = "The carriers of the seam's ports";
  let description = [{
    They differ only on a glue seam.

    ```mlir
    %first, %second = oph.carriers %seam
    ```
  }];
  let results = (outs OPH_Site:$a, OPH_Site:$b);
}

def OPH_OnScreenOp : OPH_SeamQueryOp<"on_screen"> {
  let summary = "Whether the seam is a glue seam";
  let description = [{
    It costs nothing: the loop has one body for each kind of seam.

    ```mlir
    %glue = oph.on_screen %seam
    ```
  }];
  let results = (outs I1:$result);
}

def OPH_RecordingOp : OPH_BodyOp<"recording", [Pure]> {
  let summary = "Whether this sweep gets a record file";
  let description = [{
    ```mlir
    %recording = oph.recording
    ```
  }];
  let results = (outs I1:$result);
  let assemblyFormat = "attr-dict";
}

def OPH_OptionOp : OPH_BodyOp<"option", [Pure]> {
  let summary = "An option of the run";
  let description = [{
    `kappa` is an `i64`. `register` is an `i1`, false under `--no-register`.

    ```mlir
    %kappa = oph.option kappa : i64
    ```
  }];
  let arguments = (ins OPH_RunOption:$option);
  let results = (outs OPH_Value:$result);
  let assemblyFormat = "$option attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def OPH_CostOp : OPH_BodyOp<"cost", [Pure]> {
  let summary = "An entry of the run's cost table";
  let description = [{
    The table of `--cost`, indexed as by `oph.lookup`.

    ```mlir
    %cost = oph.cost %class
    ```
  }];
  let arguments = (ins I8:$index);
  let results = (outs I32:$result);
  let assemblyFormat = "$index attr-dict";
}

def OPH_LookupOp : OPH_BodyOp<"lookup", [Pure, OPH_InfersRanges]> {
  let summary = "An entry of a constant table";
  let description = [{
    The index is unsigned. Any index past the end gives the last entry.

    ```mlir
    %weight = oph.lookup %class in [0, 1, 4, 9, 4, 1] : i8 -> i32
    ```
  }];
  let arguments = (ins
    OPH_Value:$index, DenseI64ArrayAttr:$table);
  let results = (outs OPH_Value:$result);
  let assemblyFormat = "$index `in` $table attr-dict `:` type($index) `->` type($result)";
  let hasFolder = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::llvm::APInt getEntry(uint64_t index);
  }];
}

//===----------------------------------------------------------------------===//
// State
//===----------------------------------------------------------------------===//

def OPH_ReadOp : OPH_BodyOp<"read", [Pure, OPH_UsesSymbols, OPH_InfersRanges]> {
  let summary = "A field's values before the attempt";
  let description = [{
    ```mlir
    %xa, %xb = oph.read @load[%a, %b] : i8
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$field, Variadic<OPH_Site>:$sites);
  let results = (outs Variadic<OPH_Stored>:$values);
  let assemblyFormat = [{
    $field `[` $sites `]` attr-dict `:` custom<TypeOfEach>(ref($sites), type($values))
  }];
}

def OPH_WriteOp : OPH_EffectOp<"write", [AttrSizedOperandSegments, OPH_UsesSymbols]> {
  let summary = "Sets a field's values after the attempt";
  let description = [{
    A law writes each field in one place. `if` becomes a branch, which pays
    when the condition is rarely true; otherwise `arith.select` is faster.

    ```mlir
    oph.write @load[%a, %b] = %ya, %yb : i8
    oph.write @link[%seam] = %turned : i8 if %accepted
    ```
  }];
  let arguments = (ins
    FlatSymbolRefAttr:$field, Variadic<OPH_Site>:$sites,
    Variadic<OPH_Stored>:$values, Optional<I1>:$condition);
  let assemblyFormat = [{
    $field `[` $sites `]` `=` $values attr-dict `:`
    custom<TypeOfEach>(ref($values), type($values)) (`if` $condition^)?
  }];
  let hasCanonicalizeMethod = 1;
}

def OPH_AddOp : OPH_EffectOp<"add", [OPH_UsesSymbols]> {
  let summary = "Adds to a counter on the seam's carriers";
  let description = [{
    Adds once for an internal seam, and on both sides of a glue seam. Two
    attempts on a carrier may have either order in a cut, so no layer may read
    a counter.

    ```mlir
    oph.add @ticks += %one : i32
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$field, OPH_Stored:$amount);
  let assemblyFormat = "$field `+` `` `=` $amount attr-dict `:` type($amount)";
}

//===----------------------------------------------------------------------===//
// Reports to the run
//===----------------------------------------------------------------------===//

def OPH_TallyOp : OPH_EffectOp<"tally"> {
  let summary = "Adds to a sum over the sweep";
  let description = [{
    The sum has 64 bits and becomes a column of `stats.npz`. An `i1` counts as
    0 or 1; other amounts are signed.

    ```mlir
    oph.tally "waits" += %holds : i1
    oph.tally "work_used" += %spent : i32 if %accepted
    ```
  }];
  let arguments = (ins StrAttr:$name, OPH_Value:$amount, Optional<I1>:$condition);
  let assemblyFormat = [{
    $name `+` `` `=` $amount attr-dict `:` type($amount) (`if` $condition^)?
  }];
  let hasCanonicalizeMethod = 1;
}

def OPH_EmitOp : OPH_EffectOp<"emit", [AttrSizedOperandSegments]> {
  let summary = "Sends the run a row of values";
  let description = [{
    Rows reach the run in schedule order, each with its attempt's position.
    They feed records, tapes and identities.

    ```mlir
    oph.emit "tape"(current = %j : i8, depth = %d : i32) if %watched
    ```
  }];
  let arguments = (ins
    StrAttr:$name, StrArrayAttr:$columns, Variadic<OPH_Column>:$values,
    Optional<I1>:$condition);
  let assemblyFormat = [{
    $name `` custom<Columns>($columns, $values, type($values)) (`if` $condition^)? attr-dict
  }];
  let hasCanonicalizeMethod = 1;
  let hasVerifier = 1;
}

def OPH_RequireOp : OPH_EffectOp<"require"> {
  let summary = "Stops the run unless a condition holds";
  let description = [{
    The run reports the message with the op's location.

    ```mlir
    oph.require %not_negative, "a load fell below zero"
    ```
  }];
  let arguments = (ins I1:$holds, StrAttr:$message);
  let assemblyFormat = "$holds `,` $message attr-dict";
  let hasCanonicalizeMethod = 1;
}

def OPH_DepthOp : OPH_EffectOp<"depth"> {
  let summary = "States the attempt's causal depth";
  let description = [{
    The attempt belongs to every cut of at least this depth.

    ```mlir
    oph.depth %d
    ```
  }];
  let arguments = (ins I32:$depth);
  let assemblyFormat = "$depth attr-dict";
}

def OPH_JournalOp : OPH_EffectOp<"journal", [OPH_UsesSymbols]> {
  let summary = "Saves a carrier's state when it crosses a cut";
  let description = [{
    The cuts divide the depths into bands. `field` holds the band of each
    carrier's latest attempt. When this attempt's band differs, the carrier,
    both bands and the carrier's `in_cuts` fields, as they were before the
    attempt, go to the run. `oph-journal-cuts` makes this op.

    ```mlir
    oph.journal @band at %d
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$field, I32:$depth);
  let assemblyFormat = "$field `at` $depth attr-dict";
}

#endif // TILE_OPH_TD
