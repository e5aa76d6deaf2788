//===- HostOps.td - The ops for calls of the host ----------*- tablegen -*-===//
//
// C600.td includes this.
//
//===----------------------------------------------------------------------===//

// In the order of tile::HostCall::Kind.
def C600_CallKind : I32EnumAttr<"CallKind", "what a call of the host does", [
    I32EnumAttrCase<"Run", 0, "run">,
    I32EnumAttrCase<"Initialize", 1, "initialize">,
    I32EnumAttrCase<"WriteState", 2, "write_state">,
    I32EnumAttrCase<"ReadState", 3, "read_state">,
    I32EnumAttrCase<"ReadStatus", 4, "read_status">]> {
  let cppNamespace = "::tile::c600";
}

// In the order of tile::host::Direction.
def C600_Direction : I32EnumAttr<"Direction", "which way a tile moves data", [
    I32EnumAttrCase<"Read", 0, "read">,
    I32EnumAttrCase<"Write", 1, "write">]> {
  let cppNamespace = "::tile::c600";
}

def C600_HostFile : C600_Table<"::tile::HostFile", "parts and batches">;

//===----------------------------------------------------------------------===//
// The host's side
//===----------------------------------------------------------------------===//

def C600_HostPagesOp : C600_PackageOp<"host_pages"> {
  let summary = "The pages of host memory that tiles reach";
  let description = [{
    They have the given sizes, and are numbered and attached in that order. The
    loader writes the `mark` to start the tiles, and its command word at the
    start of the first page.

    ```mlir
    c600.host_pages [4096, 16384] mark 23
    ```
  }];
  let arguments = (ins
    ConfinedAttr<DenseI64ArrayAttr,
                 [DenseArrayNonNegative<DenseI64ArrayAttr>]>:$sizes,
    C600_Number:$mark);
  let builders = [OpBuilder<(ins "const ::tile::HostExchange &":$exchange)>];
  let assemblyFormat = "$sizes `mark` $mark attr-dict";
  let extraClassDeclaration = [{
    /// Sets all of `exchange` but its calls.
    void describe(::tile::HostExchange &exchange);
  }];
}

def C600_HostCallOp : C600_PackageOp<"host_call"> {
  let summary = "A call that the host may make";
  let description = [{
    The tiles tell the call by its number, and the host takes two `steps` for
    each batch. A file lists its parts, which lie back to back, and then what
    the host copies between it and the pages in each batch. A part that is a
    binding gives its index among those of its kind.

    ```mlir
    c600.host_call "run" run 0 steps 4 input {
      4 bytes of number
      64 bytes of input 0
      batch {
        4 bytes from 0 in page 1 at 0
        64 bytes from 4 in page 1 at 4
      }
    } output {
      64 bytes of output 0
      batch {
        64 bytes from 0 in page 1 at 0
      }
    }
    ```
  }];
  let arguments = (ins StrAttr:$title, C600_CallKind:$kind, C600_Number:$number,
                       C600_Number:$steps, C600_HostFile:$input,
                       C600_HostFile:$output);
  let builders = [OpBuilder<(ins "::tile::HostCall":$call)>];
  let assemblyFormat = [{
    $title $kind $number `steps` $steps attr-dict-with-keyword
    `input` custom<HostFile>($input) `output` custom<HostFile>($output)
  }];
  let extraClassDeclaration = [{
    ::tile::HostCall getCall();
  }];
  let hasVerifier = 1;
}

def C600_IdleCodeOp : C600_PackageOp<"idle_code"> {
  let summary = "The whole image of each tile that has no `c600.tile`";
  let description = [{
    It lies at the entry point. Its lines are those of `c600.code`.

    ```mlir
    c600.idle_code {
      ...
      "sans 0"
      "sync 1"
      "bri 0x4c0a0"
    }
    ```
  }];
  let arguments = (ins C600_Words:$words);
  let assemblyFormat = "attr-dict-with-keyword custom<Code>($words)";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// A tile's side
//===----------------------------------------------------------------------===//

defvar C600_PlainRegion = [NoRegionArguments, NoTerminator, SingleBlock];

class C600_HostStepOp<string mnemonic, list<Trait> traits = []>
    : C600_Op<mnemonic, traits # [ParentOneOf<["HostProgramOp", "HostCaseOp"]>]>;

def C600_HostProgramOp : C600_TileContentOp<"host_program", C600_PlainRegion> {
  let summary = "What a tile does in each call of the host, before linking";
  let description = [{
    After start-up, the tile runs these ops again and again. Its pieces pass
    through one `slot` of the host's pages. Exactly one op is `c600.host_run`.

    ```mlir
    c600.host_program slot 0 {
      c600.host_transfer read [4 at 0x58714, 64 at 0x60000] {
        c600.host_phases 1 moving 68 for [0]
      }
      c600.host_case 0 to 0 {
        c600.host_run
        c600.host_transfer write [64 at 0x60040] {
          c600.host_phases 1 moving 64 for [0]
        }
      }
    }
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<1471>]>:$slot);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "`slot` $slot attr-dict-with-keyword $region";
  let hasRegionVerifier = 1;
}

def C600_HostCaseOp : C600_HostStepOp<"host_case", C600_PlainRegion> {
  let summary = "Runs its ops if the call's number is in a range";
  let description = [{
    The number is the word at 0x58714, which the tile has read or received.

    ```mlir
    c600.host_case 0 to 2 { ... }
    ```
  }];
  let arguments = (ins C600_Number:$first,
                       ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<4095>]>:$last);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$first `to` $last attr-dict-with-keyword $region";
  let hasVerifier = 1;
}

def C600_HostTransferOp : C600_HostStepOp<"host_transfer", C600_PlainRegion> {
  let summary = "Moves ranges of a tile's memory from the host, or to it";
  let description = [{
    The ranges, each a size at an address, form one stream. The host phases
    inside the op move that stream piece by piece, through the staging area.

    ```mlir
    c600.host_transfer read [9000 at 0x60000, 200 at 0x80000] {
      c600.host_phases 2 moving 4096
      c600.host_phases 1 moving 1008
    }
    ```
  }];
  let arguments = (ins C600_Direction:$direction,
                       C600_Table<"std::vector<::tile::host::Range>", "ranges">:$ranges);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat =
      "$direction custom<Ranges>($ranges) attr-dict-with-keyword $region";
  let hasRegionVerifier = 1;
}

def C600_HostPhasesOp : C600_Op<"host_phases", [HasParent<"HostTransferOp">]> {
  let summary = "Consecutive host phases in which a tile does the same";
  let description = [{
    In each it is `moving` so many bytes, and asks the host to serve the tiles
    that it owns and that move any. A tile that does neither waives the two
    barriers.

    ```mlir
    c600.host_phases 37 moving 4096 for [0, 2, 64]
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntPositive]>:$count,
                       C600_Number:$bytes, OptionalAttr<DenseI32ArrayAttr>:$targets);
  let assemblyFormat = "$count `moving` $bytes (`for` $targets^)? attr-dict";
  let hasVerifier = 1;
}

def C600_HostExchangeOp : C600_HostStepOp<"host_exchange"> {
  let summary = "A phase of the fabric that serves a call of the host";
  let description = [{
    One such phase spreads the call's number, and one gathers the flags of
    faults. The events are those of `c600.timed_row`. A tile that is `idle`
    sits the phase out.

    ```mlir
    c600.host_exchange {
      at 78: send 1 from 0x58714, direction both
      at 79: return
    }
    ```
  }];
  let arguments = (ins C600_Table<"::tile::TimedRow", "timed events">:$events);
  let assemblyFormat = "attr-dict-with-keyword custom<OptionalEvents>($events)";
  let hasVerifier = 1;
}

def C600_HostMergeOp : C600_HostStepOp<"host_merge"> {
  let summary = "Stores the bitwise or of some words";
  let description = [{
    ```mlir
    c600.host_merge 5 words at 0x58728 into 0x54000
    ```
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntPositive]>:$count,
                       I32Prop:$source, I32Prop:$destination);
  let assemblyFormat = [{
    $count `words` `at` custom<Address>($source)
    `into` custom<Address>($destination) attr-dict
  }];
  let hasVerifier = 1;
}

def C600_HostRunOp : C600_HostStepOp<"host_run"> {
  let summary = "Clears the tile's status and runs its `c600.program`";
  let description = [{
    ```mlir
    c600.host_run
    ```
  }];
  let assemblyFormat = "attr-dict";
}
