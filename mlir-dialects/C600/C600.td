//===- C600.td - The c600 dialect --------------------------*- tablegen -*-===//

include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/RegionKindInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "Mid/MidBase.td"

def C600_Dialect : Dialect {
  let name = "c600";
  let cppNamespace = "::tile::c600";
  let summary = "The memory image, supervisor program and rows of each tile";
  let description = [{
    A module of `c600` ops is a package in readable form. Tiles are physical
    and addresses final. At first a tile holds a `c600.program`, which calls the
    module's `worker.kernel`s, and a row for each phase that it takes part in.
    After `c600-link` it holds one op for each segment of its image.
    See [the rationale](../c600.md).
  }];
  let dependentDialects = ["::tile::exchange::ExchangeDialect",
                           "::tile::mid::MidDialect"];
}

class C600_Op<string mnemonic, list<Trait> traits = []>
    : Op<C600_Dialect, mnemonic, traits>;
class C600_PackageOp<string mnemonic, list<Trait> traits = []>
    : C600_Op<mnemonic, traits # [HasParent<"::mlir::ModuleOp">]>;
class C600_TileContentOp<string mnemonic, list<Trait> traits = []>
    : C600_Op<mnemonic, traits # [HasParent<"TileOp">]>;

// An immutable value that clones share. See Tables.h.
class C600_Table<string type, string desc>
    : Property<"::tile::c600::Shared<" # type # ">", desc,
               "const ::tile::c600::Shared<" # type # "> &"> {
  let convertToAttribute = "return flattenTable($_ctxt, *$_storage);";
  let convertFromAttribute = "return unflattenTable($_storage, $_attr, $_diag);";
  let writeToMlirBytecode =
      "$_writer.writeAttribute(flattenTable($_ctxt, *$_storage));";
  let readFromMlirBytecode = [{
    ::mlir::Attribute attr;
    if (::mlir::failed($_reader.readAttribute(attr)) ||
        ::mlir::failed(unflattenTable(
            $_storage, attr, [&] { return $_reader.emitError(); })))
      return ::mlir::failure();
  }];
}
def C600_Words : C600_Table<"::tile::c600::Words", "32-bit words">;

def C600_Number : ConfinedAttr<I32Attr, [IntNonNegative]>;

def C600_Role : I32EnumAttr<"Role", "what the host does with a binding", [
    I32EnumAttrCase<"Input", 0, "input">,
    I32EnumAttrCase<"Parameter", 1, "parameter">,
    I32EnumAttrCase<"Output", 2, "output">,
    I32EnumAttrCase<"State", 3, "state">]> {
  let cppNamespace = "::tile::c600";
}

// In the order of tile::SegmentKind.
def C600_Use : I32EnumAttr<"SegmentUse", "what a segment holds", [
    I32EnumAttrCase<"Data", 0, "data">,
    I32EnumAttrCase<"Runtime", 1, "runtime">,
    I32EnumAttrCase<"Routine", 2, "routine">,
    I32EnumAttrCase<"Program", 3, "program">,
    I32EnumAttrCase<"Rows", 4, "rows">,
    I32EnumAttrCase<"Tables", 5, "tables">,
    I32EnumAttrCase<"Host", 6, "host">]> {
  let cppNamespace = "::tile::c600";
}

//===----------------------------------------------------------------------===//
// What all tiles share
//===----------------------------------------------------------------------===//

def C600_RoutineOp : C600_PackageOp<"routine", [Symbol]> {
  let summary = "Names a kernel or a run-time routine that tiles have linked";
  let description = [{
    A kernel has a label, by which reports know it.

    ```mlir
    c600.routine @runtime.start
    c600.routine @gemm_f16_0 "gemm_f16"
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, OptionalAttr<StrAttr>:$label);
  let builders = [OpBuilder<(ins "const ::tile::RoutineInfo &":$routine)>];
  let assemblyFormat = "$sym_name ($label^)? attr-dict";
}

def C600_BindingOp : C600_PackageOp<"binding"> {
  let summary = "Where the bytes of a host tensor go, or come from";
  let description = [{
    The host applies the view to its tensor, narrows it and packs it by the
    device type's layout, giving one file. Each line maps a range of that file
    to a physical tile. Arguments and results have a `position`; a constant has
    its `value` instead, unless it was elided, and state its initial one.
    A parameter over which a repeat
    iterates has several `members`. An unused argument has no lines.
    `index_bound` and `fan_in` guide `tile-run --random-inputs`. `numbers`,
    `finite` and `rounded` are as for `exchange.bind`.

    ```mlir
    c600.binding parameter "w" : f32, #mid.view<[32, 16]>
        -> tensor<32x16xf16, #layout> position 1 {
      1024 bytes from 0 on tile 0 at 0x64000
    }
    ```
  }];
  let arguments = (ins
    C600_Role:$role, StrAttr:$name, TypeAttrOf<AnyType>:$host_type,
    Mid_ViewAttr:$view, TypeAttrOf<AnyRankedTensor>:$device_type,
    OptionalAttr<C600_Number>:$position,
    OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$members,
    OptionalAttr<SI32Attr>:$fp8_scale,
    OptionalAttr<I64Attr>:$index_bound,
    OptionalAttr<I64Attr>:$fan_in,
    OptionalAttr<StrAttr>:$numbers,
    UnitAttr:$finite,
    UnitAttr:$rounded,
    OptionalAttr<ElementsAttr>:$value,
    C600_Table<"std::vector<::tile::Slice>", "slices">:$slices);
  let builders = [
    // The optional attributes have setters.
    OpBuilder<(ins "Role":$role, "::llvm::StringRef":$name, "::mlir::Type":$hostType,
                   "::tile::mid::ViewAttr":$view, "::mlir::Type":$deviceType,
                   "std::vector<::tile::Slice>":$slices)>];
  let assemblyFormat = [{
    $role $name `:` $host_type `,` qualified($view) `->` $device_type
    oilist(`position` $position | `members` $members | `fp8_scale` $fp8_scale
           | `index_bound` $index_bound | `fan_in` $fan_in
           | `numbers` $numbers | `finite` $finite | `rounded` $rounded
           | `value` $value)
    attr-dict-with-keyword custom<Slices>($slices)
  }];
  let hasVerifier = 1;
}

def C600_StepOp : C600_PackageOp<"step"> {
  let summary = "One step of all tiles, and the source op that it comes from";
  let description = [{
    Steps are numbered from 0 in program order. Profiles use them to charge
    cycles to the model's ops. A step whose kernels may fail the call has the
    message that it `fails` with. `uses` and `grids` are as for `exchange.call`.

    ```mlir
    c600.step 1 "mid.gemm" from "mlp.mlir:4:8" uses ["x", "w"] grids [0]
    ```
  }];
  let arguments = (ins C600_Number:$number, StrAttr:$source_op,
                       StrAttr:$source_location, OptionalAttr<StrAttr>:$fault,
                       OptionalAttr<StrArrayAttr>:$tensors,
                       OptionalAttr<DenseI64ArrayAttr>:$grids);
  let builders = [OpBuilder<(ins "uint32_t":$number, "const ::tile::StepInfo &":$step)>];
  let extraClassDeclaration = "StepInfo getInfo();";
  let assemblyFormat = [{
    $number $source_op `from` $source_location (`uses` $tensors^)? (`grids` $grids^)?
    (`fails` $fault^)? attr-dict
  }];
  let hasVerifier = 1;
}

def C600_PhaseOp : C600_PackageOp<"phase", [Symbol]> {
  let summary = "Names an exchange phase";
  let description = [{
    Phases appear in program order, those of a repeat once.

    ```mlir
    c600.phase @phase_1 "reduce" step 2
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, StrAttr:$title,
                       C600_Number:$step);
  let builders = [
    // Names the op after `number`, since titles need not differ.
    OpBuilder<(ins "size_t":$number, "const ::tile::PhaseInfo &":$phase)>];
  let assemblyFormat = "$sym_name $title `step` $step attr-dict";
}

def C600_BufferOp : C600_PackageOp<"buffer"> {
  let summary = "Where a buffer lies, and in which steps it is live";
  let description = [{
    This serves profiles only, so its tile numbers are logical.

    ```mlir
    c600.buffer "w" from "mlp.mlir:2:3" steps 0 to 2 {
      1024 bytes on tiles 0 to 3 at 0x64000
    }
    ```
  }];
  let arguments = (ins
    StrAttr:$name, StrAttr:$source_location, C600_Number:$first_step,
    C600_Number:$last_step, OptionalAttr<StrAttr>:$layout,
    C600_Table<"std::vector<::tile::BufferExtent>", "extents">:$extents);
  let builders = [OpBuilder<(ins "const ::tile::BufferInfo &":$buffer)>];
  let assemblyFormat = [{
    $name `from` $source_location `steps` $first_step `to` $last_step
    (`layout` $layout^)? attr-dict-with-keyword custom<Extents>($extents)
  }];
  let hasVerifier = 1;
}

def C600_AmpFlagsOp : C600_PackageOp<"amp_flags"> {
  let summary = "The phase flags that the AMP instructions of linked code have";
  let description = [{
    Without this op they are the [assumed ones](../processor.md#the-amp-flags).

    ```mlir
    c600.amp_flags f16 [3, 7, 11, 15] f8 [12, 13, 14, 15]
        f32 [24, 25, 26, 27, 28, 29, 30, 31]
    ```
  }];
  let arguments = (ins DenseI32ArrayAttr:$f16, DenseI32ArrayAttr:$f8,
                       DenseI32ArrayAttr:$f32);
  let assemblyFormat = "`f16` $f16 `f8` $f8 `f32` $f32 attr-dict";
  let hasVerifier = 1;
}

def C600_GridOp : C600_PackageOp<"grid"> {
  let summary = "The grid of the next GEMM, as `--grid` takes it";
  let description = [{
    ```mlir
    c600.grid "4x92x4/4x1"
    ```
  }];
  let arguments = (ins StrAttr:$grid);
  let assemblyFormat = "$grid attr-dict";
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

def C600_TileOp : C600_PackageOp<"tile", [
    IsolatedFromAbove, NoRegionArguments, NoTerminator, SingleBlock]> {
  let summary = "The memory image of one physical tile";
  let description = [{
    The supervisor starts at `entry`. In a linked tile, `steps` gives the
    `c600.step` of each kernel call, in address order. If its kernels may fail the
    call, the host finds its [`status`](../faults.md) at the given address.

    ```mlir
    c600.tile 2 entry 0x4C010 steps [1, 3] { ... }
    ```
  }];
  let arguments = (ins C600_Number:$number, I32Prop:$entry,
                       OptionalAttr<DenseI32ArrayAttr>:$steps,
                       DefaultValuedProp<I32Prop, "0">:$status);
  let regions = (region SizedRegion<1>:$region);
  let builders = [OpBuilder<(ins "uint32_t":$number, "uint32_t":$entry)>];
  let skipDefaultBuilders = 1;
  let assemblyFormat = [{
    $number `entry` custom<Address>($entry) (`steps` $steps^)?
    (`status` custom<Address>($status)^)? attr-dict-with-keyword $region
  }];
  let hasVerifier = 1;
}

def C600_SegmentOp : C600_TileContentOp<"segment"> {
  let summary = "A range of memory, zero beyond the words given";
  let description = [{
    This reserves room for buffers or the runtime's state, or holds work tables.
    A `rows` segment with words is a patch table.

    ```mlir
    c600.segment data at 0x64000 size 1024
    c600.segment rows at 0x5C020 size 8 {
      0x0005C004 0x0005C010
    }
    ```
  }];
  let arguments = (ins C600_Use:$use, I32Prop:$address, I32Prop:$size,
                       C600_Words:$words);
  let assemblyFormat = [{
    $use `at` custom<Address>($address) `size` $size attr-dict-with-keyword
    `` custom<Words>($words)
  }];
  let hasVerifier = 1;
}

def C600_ProgramOp : C600_TileContentOp<"program", [
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "The calls and phases of a tile, before linking";
  let description = [{
    A `call` lists the operands of a `worker.kernel`, and its work table as in
    `exchange.call`. An `exchange` gives `m6` if its row has a moving base; a
    tile without a row sits the phase out. The `record` of a `repeat` starts at
    the given address and moves by the given stride after each iteration, and a
    line sees only that of the innermost. With `while ADDRESS` a repeat ends as
    soon as the byte there is zero before an iteration. `case N`, which is in no
    other block, runs only in calls of entry point N.

    ```mlir
    c600.program {
      call @fill(0x68000) work [16] step 0
      repeat 27 record 0x90000 by 1024 {
        exchange @phase_0 m6 record + 0x200
        call @add(0x68000, record + 0x0) work [(0, 8, 16, 24, 32, 40), 1] step 2
      }
    }
    ```
  }];
  let arguments = (ins
    FlatSymbolRefArrayAttr:$symbols,
    C600_Table<"std::vector<::tile::c600::Command>", "commands">:$commands);
  let assemblyFormat =
      "attr-dict-with-keyword custom<Commands>($symbols, $commands)";
  let extraClassDeclaration = [{
    /// The kernel of a call, or the phase of an exchange.
    ::mlir::FlatSymbolRefAttr getSymbol(const Command &command) {
      return ::llvm::cast<::mlir::FlatSymbolRefAttr>(getSymbols()[command.symbol]);
    }
  }];
  let hasVerifier = 1;
}

def C600_TimedRowOp : C600_TileContentOp<"timed_row", [
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "What a tile does in a phase, as timed events";
  let description = [{
    Times are cycles from the start of the row. The events are messages, writes
    of the outgoing base and of the four receive registers, and the return.

    ```mlir
    c600.timed_row @phase_1 {
      at 1: mux 2
      at 28: send 32 from 0x88080, direction 1
      at 33: mux neutral
      at 53: pointer 0x68000
      at 90: return
    }
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$phase,
                       C600_Table<"::tile::TimedRow", "timed events">:$events);
  let assemblyFormat = "$phase attr-dict-with-keyword custom<Events>($events)";
  let extraClassDeclaration = [{
    /// Checks a `row` that `op` holds.
    static ::llvm::LogicalResult verifyEvents(::mlir::Operation *op,
                                              const ::tile::TimedRow &row);
  }];
  let hasVerifier = 1;
}

def C600_EncodedRowOp : C600_TileContentOp<"encoded_row", [
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "What a tile does in a phase, as instructions";
  let description = [{
    The lines are those of `c600.row`, which it becomes once it has an address.

    ```mlir
    c600.encoded_row @phase_1 {
      delay 28                                  // [0, 28)
      send 32 from 0x88080, direction 1         // [28, 60)
      return
    }
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$phase, C600_Words:$words);
  let assemblyFormat = "$phase attr-dict-with-keyword custom<Row>($words)";
  let hasVerifier = 1;
}

def C600_CodeOp : C600_TileContentOp<"code", [
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "The machine code of a routine, or of one of a tile's programs";
  let description = [{
    Each line is an instruction in quotes, a `bundle` of two, or a word as a
    number. In a program, which has no symbol, a comment names what a call
    reaches. The `host` program starts with its rows.

    ```mlir
    c600.code at 0x4C130 {
      "setzi $m2, 0x68000"
      "setzi $m1, 0x58740"
      "call $m10, 0x4c0e8"                      // fill
      "bri 0x4c090"                             // runtime.stop
    }
    c600.code @fill at 0x4C0E8 { ... }
    ```
  }];
  let arguments = (ins OptionalAttr<FlatSymbolRefAttr>:$routine,
                       I32Prop:$address, C600_Words:$words, UnitAttr:$host);
  let assemblyFormat = [{
    (`host` $host^)? ($routine^)? `at` custom<Address>($address) attr-dict-with-keyword
    custom<Code>($words)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Says why there can be no such op, if there cannot.
    static ::llvm::Error check(uint32_t address, ArrayRef<uint32_t> words);
  }];
}

def C600_RowOp : C600_TileContentOp<"row"> {
  let summary = "The instructions of an exchange row";
  let description = [{
    Each line is one instruction with its duration, and a comment gives its
    interval. A send address is relative to the outgoing base; one that lies
    below SRAM can only be meant for a moving base, and prints as `m6 + ...`.
    The row's segment is padded to a multiple of 8 bytes.

    ```mlir
    c600.row at 0x5C000 {
      delayxpic 1, mux 2                        // [0, 1)
      delay 27                                  // [1, 28)
      send 4 from 0x88080, direction 1          // [28, 32)
      sendpic 20, mux neutral                   // [32, 52)
      sendpic 8, pointer 0x68000                // [52, 60)
      delay 30                                  // [60, 90)
      return
    }
    ```
  }];
  let arguments = (ins I32Prop:$address, C600_Words:$words);
  let assemblyFormat =
      "`at` custom<Address>($address) attr-dict-with-keyword custom<Row>($words)";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Says why there can be no such op, if there cannot.
    static ::llvm::Error check(uint32_t address, ArrayRef<uint32_t> words);
    /// The bytes that a row of `numWords` takes, padding included.
    static uint32_t getSize(size_t numWords);
  }];
}

include "C600/HostOps.td"
