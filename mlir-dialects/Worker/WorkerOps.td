//===- WorkerOps.td - Kernels, their control and memory ----*- tablegen -*-===//

#ifndef TILE_WORKER_OPS_TD
#define TILE_WORKER_OPS_TD

include "Worker/WorkerBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Worker_Op<string mnemonic, list<Trait> traits = []>
    : Op<Worker_Dialect, mnemonic, traits>;

def Worker_Number : ConfinedAttr<I32Attr, [IntNonNegative]>;

//===----------------------------------------------------------------------===//
// Structure
//===----------------------------------------------------------------------===//

def Worker_KernelOp : Worker_Op<"kernel", [
    IsolatedFromAbove, NoTerminator, SingleBlock, Symbol]> {
  let summary = "What the supervisor runs for one call";
  let description = [{
    A kernel serves every size. A call gives it the addresses of its `operands`,
    and a work table with a block of so many `words` for each worker. Reports
    know the kernel by its label. F16 results that overflow saturate, unless it
    has `overflow_to_nan`. What it `checks` for [fails the call](../faults.md):

    | `checks` | Fails if |
    |---|---|
    | `overflow_flag` | any instruction overflows |
    | `overflow` | it stores a value that an overflow of F16 has spoilt |
    | `upward_overflow` | the same, unless the overflow was towards −∞ |
    | `truth` | it stores an integer that is zero |

    Once instructions are selected, the block's arguments are the registers that
    hold the addresses of the work table and of the operands.

    ```mlir
    worker.kernel @gelu_0 "gelu_f16" words 3
        operands [<written, align 8>, <read, align 8, in_place>] {
      worker.launch { ... }
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, StrAttr:$label, Worker_Number:$words,
      TypedArrayAttrBase<Worker_OperandAttr, "operand rules">:$rules,
      UnitAttr:$overflow_to_nan,
      DefaultValuedProp<EnumProp<Worker_Check>, "::tile::worker::Check::None">:$check);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  // Makes an empty block.
  let builders = [OpBuilder<(ins "::llvm::StringRef":$name, "::llvm::StringRef":$label,
      "int":$words, "::llvm::ArrayRef<::tile::OperandRule>":$rules,
      CArg<"bool", "false">:$overflowToNan)>];
  let assemblyFormat = [{
    $sym_name $label `words` $words `operands` custom<Rules>($rules)
    (`overflow_to_nan` $overflow_to_nan^)? (`checks` $check^)?
    attr-dict-with-keyword $region
  }];
  let extraClassDeclaration = [{
    ::llvm::SmallVector<::tile::OperandRule, 4> getOperandRules();
  }];
  let hasVerifier = 1;
}

def Worker_LaunchOp : Worker_Op<"launch", [
    HasParent<"KernelOp">, NoRegionArguments, NoTerminator, SingleBlock]> {
  let summary = "Has all six workers run a region, and waits for them";
  let description = [{
    Instruction selection turns it into a `worker.routine` and a `worker.run`.
  }];
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  // Makes an empty block.
  let builders = [OpBuilder<(ins), [{ $_state.addRegion()->emplaceBlock(); }]>];
  let assemblyFormat = "attr-dict-with-keyword $region";
}

def Worker_RoutineOp : Worker_Op<"routine", [
    HasParent<"KernelOp">, IsolatedFromAbove, SingleBlock]> {
  let summary = "Code for workers, whose address is the result";
  let description = [{
    Workers keep their `m` registers from one run to the next. The block's
    arguments and what it yields name those that it counts on, by number. A
    routine with arguments takes its trip counts from them, since m13 may now hold
    another worker's block.

    ```mlir
    %entry = worker.routine : !worker.m { worker.yield }
    ```
  }];
  let results = (outs Worker_RegisterType:$address);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "attr-dict `:` qualified(type($address)) $region";
  let hasRegionVerifier = 1;
}

def Worker_RunOp : Worker_Op<"run"> {
  let summary = "Starts all six workers in a routine, and waits for them";
  let description = [{
    Each finds the address of its block of the work table in m13.

    ```mlir
    worker.run %entry, %table : !worker.m, !worker.m<1>
    ```
  }];
  let arguments = (ins Worker_RegisterType:$entry, Worker_RegisterType:$table);
  let assemblyFormat =
      "$entry `,` $table attr-dict `:` qualified(type($entry)) `,` qualified(type($table))";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Control
//===----------------------------------------------------------------------===//

class Worker_ControlOp<string mnemonic>
    : Worker_Op<mnemonic, [Worker_Control, RecursiveMemoryEffects, SingleBlock]> {
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def Worker_LoopOp : Worker_ControlOp<"loop"> {
  let summary = "A loop that runs at least once";
  let description = [{
    It is cheapest if the word is one less than the trips. Once instructions are
    selected, it carries its counter, and yields it again after `while`.

    ```mlir
    %end = worker.loop <word 2 + 1> (%pointer = %start : i32) {
      %next = worker.store %zeros, %pointer, %one, %one operand 0 bytes 8 granule 8
          : vector<2xf32>
      worker.yield %next : i32
    }
    ```
  }];
  let arguments = (ins Worker_TripsAttr:$trips, Variadic<AnyType>:$inits);
  // Makes the block with its arguments, but without a terminator.
  let builders = [OpBuilder<(ins "::tile::Trips":$trips, "::mlir::ValueRange":$inits)>];
}

def Worker_WhenOp : Worker_ControlOp<"when"> {
  let summary = "Runs its block if a word of the work table says so";
  let description = [{
    Otherwise its results are its inits. It is cheapest to compare with 0. Once
    instructions are selected, a register holds the word less the constant.

    ```mlir
    %end = worker.when <word 3 at_least 0> (%pointer = %start : i32) { ... }
    ```
  }];
  let arguments = (ins Worker_TripsAttr:$trips, Variadic<AnyType>:$inits,
                       Optional<Worker_RegisterType>:$condition);
  let traits = [Worker_Control, RecursiveMemoryEffects, SingleBlock, AttrSizedOperandSegments];
  // Makes the block with its arguments, but without a terminator.
  let builders = [OpBuilder<(ins "::tile::Trips":$trips, "::mlir::ValueRange":$inits,
                                 CArg<"::mlir::Value", "{}">:$condition)>];
}

def Worker_RepeatOp : Worker_ControlOp<"rpt"> {
  let summary = "The hardware's loop, which costs nothing per trip";
  let description = [{
    It runs from 0 to 65,535 times. The body holds at most 256 bundles, and no
    control or system instruction. A lone instruction gets a `nop` or an `fnop`.

    ```mlir
    %end = worker.rpt <word 2 + 0> by %count : m (%pointer = %start : !worker.m) { ... }
    ```
  }];
  let arguments = (ins Worker_TripsAttr:$trips, Variadic<AnyType>:$inits,
                       Worker_RegisterType:$count);
  // Makes the block with its arguments, but without a terminator.
  let builders = [OpBuilder<(ins "::tile::Trips":$trips, "::mlir::ValueRange":$inits,
                                 "::mlir::Value":$count)>];
}

def Worker_YieldOp : Worker_Op<"yield", [
    AttrSizedOperandSegments, Pure, Terminator,
    ParentOneOf<["LoopOp", "WhenOp", "RepeatOp", "RoutineOp"]>]> {
  let summary = "Ends a block, and gives its values";
  let description = [{
    A `worker.loop` goes round again `while` a register is not negative.
  }];
  let arguments = (ins Variadic<AnyType>:$values, Optional<Worker_RegisterType>:$condition);
  let builders = [OpBuilder<(ins CArg<"::mlir::ValueRange", "{}">:$values), [{
    build($_builder, $_state, values, ::mlir::Value());
  }]>];
  let assemblyFormat = [{
    attr-dict ($values^ `:` type($values))? (`while` $condition^ `:` qualified(type($condition)))?
  }];
}

//===----------------------------------------------------------------------===//
// Before instructions are selected
//===----------------------------------------------------------------------===//

defvar Worker_Scalars = [I32, F32, F16, F8E4M3FNUZ];
def Worker_Data : AnyTypeOf<
    !listconcat(Worker_Scalars,
                [FixedVectorOfLengthAndType<[2, 4, 8, 16], Worker_Scalars>]),
    "i32, f32, f16 or FP8, or a vector of 2, 4, 8 or 16 of them">;

def Worker_AddressOp : Worker_Op<"address", [Pure]> {
  let summary = "The address that the call gives for an operand";
  let description = [{
    ```mlir
    %x = worker.address 1
    ```
  }];
  let arguments = (ins Worker_Number:$number);
  let results = (outs I32:$result);
  let assemblyFormat = "$number attr-dict";
  let hasVerifier = 1;
}

def Worker_WordOp : Worker_Op<"word", [Pure]> {
  let summary = "A word of this worker's block of the work table";
  let description = [{
    An `f16` is the word's low half.

    ```mlir
    %epsilon = worker.word 4 : f32
    ```
  }];
  let arguments = (ins Worker_Number:$number);
  let results = (outs AnyTypeOf<[I32, F32, F16]>:$result);
  let assemblyFormat = "$number attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Worker_LoadOp : Worker_Op<"load", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads elements of an operand, and moves the pointer on";
  let description = [{
    It reads `bytes` in all, in aligned accesses of `granule` bytes that hold
    whole elements. The pointer moves by `stride` granules after each access but
    the last, and by `step` granules after that one. Integers may take one or two
    bytes in memory, and are extended with zeros. A granule of 16 needs an
    interleaved operand.

    ```mlir
    %column, %next = worker.load %pointer, %width, %back operand 1 bytes 8 granule 2
        : vector<4xf16>
    ```
  }];
  let arguments = (ins I32:$pointer, I32:$stride, I32:$step, Worker_Number:$number,
                       Worker_Number:$bytes, Worker_Number:$granule);
  let results = (outs Worker_Data:$value, I32:$next);
  let assemblyFormat = [{
    $pointer `,` $stride `,` $step `operand` $number `bytes` $bytes `granule` $granule
    attr-dict `:` type($value)
  }];
  let hasVerifier = 1;
}

def Worker_StoreOp : Worker_Op<"store", [MemoryEffects<[MemWrite]>]> {
  let summary = "Writes elements of an operand, and moves the pointer on";
  let description = [{
    The accesses are those of `worker.load`, and integers are truncated. The
    hardware stores 4 or 8 bytes. A lesser granule reads and writes the word
    around it, so no other worker may store to that word.

    ```mlir
    %next = worker.store %y, %pointer, %one, %one operand 0 bytes 8 granule 8 : vector<4xf16>
    ```
  }];
  let arguments = (ins Worker_Data:$value, I32:$pointer, I32:$stride, I32:$step,
                       Worker_Number:$number, Worker_Number:$bytes, Worker_Number:$granule);
  let results = (outs I32:$next);
  let assemblyFormat = [{
    $value `,` $pointer `,` $stride `,` $step `operand` $number `bytes` $bytes
    `granule` $granule attr-dict `:` type($value)
  }];
  let hasVerifier = 1;
}

def Worker_FaultOp : Worker_Op<"fault", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fails the call if a condition holds in any lane";
  let description = [{
    It writes the tile's status, and the kernel runs on.

    ```mlir
    worker.fault %overflows : vector<4xi1>
    ```
  }];
  let arguments = (ins AnyTypeOf<[I1, FixedVectorOfRankAndType<[1], [I1]>]>:$condition);
  let assemblyFormat = "$condition attr-dict `:` type($condition)";
}

def Worker_AccumulateOp : Worker_Op<"accumulate", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Adds a vector, or the product of two, to the F32 accumulators";
  let description = [{
    Instruction selection finds the sums that the hardware can keep, and writes
    them so on its way to instructions.

    ```mlir
    worker.accumulate %x : vector<8xf16>
    worker.accumulate %y, %y : vector<4xf32>, vector<4xf32>
    ```
  }];
  let arguments = (ins Variadic<FixedVectorOfLengthAndType<[2, 4, 8], [F16, F32]>>:$factors);
  let assemblyFormat = "$factors attr-dict `:` type($factors)";
}

def Worker_DrainOp : Worker_Op<"drain", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Takes the sums out of the accumulators, and leaves zeros";
  let description = [{
    ```mlir
    %sums = worker.drain : vector<8xf16>
    ```
  }];
  let results = (outs FixedVectorOfLengthAndType<[2, 4, 8], [F16, F32]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

//===----------------------------------------------------------------------===//
// Registers
//===----------------------------------------------------------------------===//

def Worker_FixedOp : Worker_Op<"fixed", [Pure]> {
  let summary = "A read-only register";
  let description = [{
    m15, a14 and a15 hold zero, m13 the address of the worker's block of the work
    table, and m12 that of its frame. The supervisor has its link in m10 and its
    stack in m11.

    ```mlir
    %zeros = worker.fixed : !worker.a2<14>
    ```
  }];
  let results = (outs Worker_RegisterType:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Worker_JoinOp : Worker_Op<"join", [Pure]> {
  let summary = "Two adjacent registers or pairs as one value";
  let description = [{
    It costs nothing. The allocator puts the halves side by side, or copies them.

    ```mlir
    %pair = worker.join %low, %high : a, a -> a2
    ```
  }];
  let arguments = (ins Worker_RegisterType:$low, Worker_RegisterType:$high);
  let results = (outs Worker_RegisterType:$result);
  let assemblyFormat = [{
    $low `,` $high attr-dict `:` custom<Bare>(type($low)) `,` custom<Bare>(type($high))
    `->` custom<Bare>(type($result))
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Worker_SplitOp : Worker_Op<"split", [Pure]> {
  let summary = "The halves of a pair or a quad of registers";
  let description = [{
    ```mlir
    %low, %high = worker.split %pair : a2 -> a, a
    ```
  }];
  let arguments = (ins Worker_RegisterType:$whole);
  let results = (outs Worker_RegisterType:$low, Worker_RegisterType:$high);
  let assemblyFormat = [{
    $whole attr-dict `:` custom<Bare>(type($whole))
    `->` custom<Bare>(type($low)) `,` custom<Bare>(type($high))
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Worker_MoveOp : Worker_Op<"move", [Pure]> {
  let summary = "Copies a register or a pair, perhaps to or from a spill slot";
  let description = [{
    It takes one instruction, which its types decide. A value gets from an `m`
    to an `a` register by way of a slot. It may be `bundled`, as an instruction is.

    ```mlir
    %spilled = worker.move %x : a2 -> s2
    ```
  }];
  let arguments = (ins Worker_RegisterType:$source, UnitAttr:$bundled);
  let results = (outs Worker_RegisterType:$result);
  let assemblyFormat = [{
    $source (`bundled` $bundled^)? attr-dict
    `:` custom<Bare>(type($source)) `->` custom<Bare>(type($result))
  }];
  let hasVerifier = 1;
}

#endif // TILE_WORKER_OPS_TD
