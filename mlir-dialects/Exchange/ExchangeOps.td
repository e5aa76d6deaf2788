//===- ExchangeOps.td - The exchange dialect's ops ---------*- tablegen -*-===//

#ifndef TILE_EXCHANGE_OPS_TD
#define TILE_EXCHANGE_OPS_TD

include "Exchange/ExchangeBase.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"

class Exchange_Op<string mnemonic, list<Trait> traits = []>
    : Op<Exchange_Dialect, mnemonic, traits>;

defvar InProgram = ParentOneOf<["::mlir::func::FuncOp", "CaseOp", "RepeatOp"]>;

// An immutable table that the op's clones share.
class Exchange_Table<string type, string desc>
    : Property<"::tile::exchange::Shared<" # type # ">", desc,
               "const ::tile::exchange::Shared<" # type # "> &"> {
  let convertToAttribute = "return encodeTable($_ctxt, $_storage);";
  let convertFromAttribute = "return decodeTable($_storage, $_attr, $_diag);";
  let writeToMlirBytecode =
      "$_writer.writeAttribute(encodeTable($_ctxt, $_storage));";
  let readFromMlirBytecode = [{
    if (::mlir::failed(readTable($_reader, $_storage)))
      return ::mlir::failure();
  }];
}

def Exchange_ViewAttr : Attr<CPred<"::llvm::isa<::tile::mid::ViewAttr>($_self)">, "view"> {
  let storageType = "::tile::mid::ViewAttr";
  let returnType = storageType;
  let convertFromStorage = "$_self";
}

def Exchange_BufferOp : Exchange_Op<"buffer", [
    InProgram, DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "Reserves bytes on each of a set of tiles";
  let description = [{
    A `temporary` lives from its first use to its last, and through the whole of
    a repeat if it is used both inside and outside it. An
    `input` lives from the start, an `output` to the end, and a `parameter`
    or `state` always. In a case, those are the start and the end of the case. Nothing may
    write to a parameter.

    An `interleaved` buffer lies in the interleaved region. Any but a
    temporary may have `members`. It is then a sequence, and lives always: each member has
    the given size, and iteration `i` of a repeat sees member `i`. No phase writes to one.

    Placement adds each tile's address, and a sequence's stride. For profiles, a
    buffer may say which type of tensor it `holds`.

    ```mlir
    %parts = exchange.buffer temporary interleaved { tiles 0-3: 256 bytes }
    %w = exchange.buffer parameter members 27 {
      tiles 0, 2: 1024 bytes at 0x90000 stride 4096
      tiles 1, 3: 512 bytes at 0x90000 stride 2048
    }
    ```
  }];
  let arguments = (ins
    Exchange_BufferKindAttr:$kind,
    UnitAttr:$interleaved,
    OptionalAttr<ConfinedAttr<I32Attr, [IntPositive]>>:$members,
    Exchange_Table<"::tile::AllocationTable", "sizes and addresses">:$allocations,
    OptionalAttr<TypeAttrOf<AnyStaticShapeTensor>>:$tensor_type);
  let results = (outs Exchange_BufferType:$result);
  let builders = [
    OpBuilder<(ins "BufferKind":$kind, "::tile::AllocationTable":$allocations,
                   CArg<"bool", "false">:$interleaved,
                   CArg<"std::optional<uint32_t>", "std::nullopt">:$members)>];
  let skipDefaultBuilders = 1;
  let assemblyFormat = [{
    `` $kind (`interleaved` $interleaved^)? (`members` $members^)?
    custom<Allocations>($allocations) (`holds` $tensor_type^)? attr-dict-with-keyword
  }];
  let hasVerifier = 1;
}

def Exchange_BindOp : Exchange_Op<"bind", [ParentOneOf<["::mlir::func::FuncOp", "CaseOp"]>]> {
  let summary = "Ties a buffer to a tensor of the host";
  let description = [{
    An `input` or `parameter` with a position is that argument of the model, and
    an `output` is that result. A `parameter` without one is a constant, whose
    `value` is absent if the model elides it. So is the initial `value` of
    `state`, which has no position. A tensor may have several
    bindings, and an unused argument or an empty result has one without a buffer.

    The host applies the view, converts the elements (to FP8 under `fp8_scale`)
    and packs them. Each piece of the device type's layout lies at the start of
    the buffer on its tile. Integers that index a table are below `index_bound`.
    `numbers` says that the caller takes the host tensor for "unsigned" or
    "complex" ones, the latter in pairs along its last dimension. The host refuses
    an infinity in a `finite` tensor. In a `rounded` one, which the model itself
    narrows to F16, it takes a mask to minus infinity, rather than saturating it.

    A binding of a sequence fills `count` members from `first` on, with
    consecutive equal parts of the viewed tensor.

    ```mlir
    exchange.bind input 0 "x" : tensor<8x60xf32> to %x : tensor<8x60xf16, #x>
    exchange.bind parameter 1 "w" : tensor<27x32x32xf16>
        to %w : tensor<32x32xf16, #home> first 0 count 27
    exchange.bind input 2 "unused" : tensor<4xf16>
    ```
  }];
  let arguments = (ins
    Exchange_BufferKindAttr:$kind,
    OptionalAttr<ConfinedAttr<I32Attr, [IntNonNegative]>>:$position,
    StrAttr:$name,
    TypeAttrOf<AnyStaticShapeTensor>:$host_type,
    Optional<Exchange_BufferType>:$buffer,
    OptionalAttr<TypeAttrOf<AnyStaticShapeTensor>>:$device_type,
    OptionalAttr<Exchange_ViewAttr>:$view,
    OptionalAttr<ElementsAttr>:$value,
    OptionalAttr<SI32Attr>:$fp8_scale,
    OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$index_bound,
    OptionalAttr<StrAttr>:$numbers,
    UnitAttr:$finite,
    UnitAttr:$rounded,
    OptionalAttr<ConfinedAttr<I32Attr, [IntNonNegative]>>:$first_member,
    OptionalAttr<ConfinedAttr<I32Attr, [IntPositive]>>:$member_count);
  let builders = [
    // The remaining attributes have setters.
    OpBuilder<(ins "BufferKind":$kind, "std::optional<uint32_t>":$position,
                   "::llvm::StringRef":$name, "::mlir::Type":$hostType,
                   CArg<"::mlir::Value", "{}">:$buffer,
                   CArg<"::mlir::Type", "{}">:$deviceType)>];
  let skipDefaultBuilders = 1;
  let assemblyFormat = [{
    `` $kind `` custom<Position>($position) $name `:` $host_type
    oilist(`through` qualified($view) | `value` $value | `fp8_scale` $fp8_scale
           | `index_bound` $index_bound | `numbers` $numbers | `finite` $finite
           | `rounded` $rounded)
    (`to` $buffer^ `:` $device_type)? (`first` $first_member^ `count` $member_count)?
    attr-dict-with-keyword
  }];
  let hasVerifier = 1;
}

def Exchange_PhaseOp : Exchange_Op<"phase", [InProgram]> {
  let summary = "Moves words between tiles";
  let description = [{
    All tiles meet, exchange and leave together. The transfers take effect as if
    they ran one at a time, in order. A sender may be among a transfer's
    destinations, but not the only one.

    ```mlir
    exchange.phase "weights" {
      256 words from 0 %w to 0, 2 %staged
      256 words from 2 %w to 0, 2 %staged + 1024, 3 %other
    }
    ```

    Scheduling adds the messages that carry out the transfers, and the size of
    each row. A message is a run of one transfer's words, from a word `offset`
    on, to all its destinations or `only` to those at some positions. With
    `via`, the destination at that position sends them on. Base
    writes and rows name logical tiles, after the mapping. A schedule holds no
    address, and is checked against the addresses whenever it is used. If some
    tiles have to share rows in order to fit, `patches` says how much of its row
    each rewrites first.

    ```mlir
    exchange.phase "reduce" { 32 words from 0 %parts + 128 to 1 %inbox }
    scheduled <horizon = 92, bound = 32, resource = "send", tile = 0> {
      at 28: 32 words of transfer 0
    } rows { tiles 0, 1: 16 bytes }
    ```
  }];
  let arguments = (ins
    StrAttr:$name,
    Variadic<Exchange_BufferType>:$buffers,
    Exchange_Table<"::tile::TransferTable", "transfers">:$transfers,
    OptionalAttr<Exchange_TimingAttr>:$timing,
    Exchange_Table<"::tile::Schedule", "messages and base writes">:$schedule,
    Exchange_Table<"::tile::AllocationTable", "sizes of rows">:$rows,
    Exchange_Table<"::tile::AllocationTable", "sizes of patches">:$patches);
  let builders = [
    OpBuilder<(ins "::llvm::StringRef":$name, "::mlir::ValueRange":$buffers,
                   "Shared<::tile::TransferTable>":$transfers)>];
  let skipDefaultBuilders = 1;
  let assemblyFormat = [{
    $name custom<Transfers>($buffers, $transfers)
    (`scheduled` $timing^ custom<Schedule>($schedule)
     `rows` custom<Allocations>($rows) `` custom<Patches>($patches))?
    attr-dict-with-keyword
  }];
  let hasVerifier = 1;
}

def Exchange_CallOp : Exchange_Op<"call", [
    InProgram, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs kernels on tiles";
  let description = [{
    Each tile makes the calls that list it, in order, and waits for no other
    tile. A call names a `worker.kernel`, gives for each operand the bytes that
    the kernel may touch, and ends with its work table. A word of that is one
    number if all six workers agree, and otherwise lists theirs. `asserts` gives
    the message of the assertion that the kernels check.

    For profiles, `uses` names the inputs, parameters and state that the kernels work
    on, wherever those have been moved. `grids` gives the places, in the plan's list,
    of the products that they compute.

    ```mlir
    exchange.call {
      tiles 0, 2: @add(%y size 128, %parts size 128) work [(0, 24, 48, 72, 96, 120), 3]
      tiles 1, 3: @add(%y size 128, %parts + 128 size 128) work [(0, 24, 48, 72, 96, 120), 3]
    }
    ```
  }];
  let arguments = (ins
    Variadic<Exchange_BufferType>:$buffers,
    FlatSymbolRefArrayAttr:$kernels,
    Exchange_Table<"::tile::CallTable", "calls">:$calls,
    OptionalAttr<StrAttr>:$assertion,
    OptionalAttr<StrArrayAttr>:$tensors,
    OptionalAttr<DenseI64ArrayAttr>:$grids);
  let assemblyFormat = [{
    (`asserts` $assertion^)? custom<Calls>($buffers, $kernels, $calls)
    (`uses` $tensors^)? (`grids` $grids^)? attr-dict-with-keyword
  }];
  let extraClassDeclaration = [{
    /// The op behind each of `kernels`, or null where there is none.
    SmallVector<worker::KernelOp> getKernelOps(::mlir::SymbolTableCollection &tables);
  }];
  let hasVerifier = 1;
}

def Exchange_RepeatOp : Exchange_Op<"repeat", [
    InProgram, NoRegionArguments, NoTerminator, SingleBlock]> {
  let summary = "Runs its body a number of times";
  let description = [{
    Iteration `i` sees member `i` of each sequence. A carried value is a buffer
    from outside that the body overwrites. Repeats may nest, and a step then sees
    only the sequences of the innermost.

    With `while`, each tile reads the first byte of that buffer before each
    iteration, and leaves if it is zero. All tiles must read the same. Such a
    repeat has no sequences, and is counted as one iteration in all estimates.

    ```mlir
    exchange.repeat 27 {
      exchange.call { tiles 0-3: @add(%h size 128, %biases size 128) work [16] }
    }
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntPositive]>:$count,
                       Optional<Exchange_BufferType>:$condition);
  let regions = (region SizedRegion<1>:$region);
  let builders = [OpBuilder<(ins "uint32_t":$count, CArg<"::mlir::Value", "{}">:$condition)>];
  let skipDefaultBuilders = 1;
  let extraClassDeclaration = [{
    /// How many iterations estimates count.
    uint32_t getExecutions() { return getCondition() ? 1 : getCount(); }
  }];
  let assemblyFormat = "$count (`while` $condition^)? $region attr-dict-with-keyword";
  let hasVerifier = 1;
}

def Exchange_CaseOp : Exchange_Op<"case", [
    HasParent<"::mlir::func::FuncOp">, NoRegionArguments, NoTerminator, SingleBlock]> {
  let summary = "Runs its body in the calls of one entry point";
  let description = [{
    Each tile skips the body unless the host has sent the case's number with the
    call. The body holds the buffers and bindings of the entry point's inputs and
    outputs, so those of two cases may share memory. A function with cases has no
    step outside them.

    ```mlir
    exchange.case 1 {
      %x = exchange.buffer input { tiles 0-3: 128 bytes }
      exchange.call { tiles 0-3: @add(%x size 128, %biases size 128) work [16] }
    }
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<255>]>:$number);
  let regions = (region SizedRegion<1>:$region);
  let builders = [OpBuilder<(ins "uint32_t":$number), [{
    $_state.getOrAddProperties<Properties>().number = $_builder.getI32IntegerAttr(number);
    $_state.addRegion()->emplaceBlock();
  }]>];
  let skipDefaultBuilders = 1;
  let assemblyFormat = "$number $region attr-dict-with-keyword";
  let hasVerifier = 1;
}

#endif // TILE_EXCHANGE_OPS_TD
