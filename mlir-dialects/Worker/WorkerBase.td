//===- WorkerBase.td - The worker dialect ------------------*- tablegen -*-===//

#ifndef TILE_WORKER_BASE_TD
#define TILE_WORKER_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/Interfaces.td"
include "mlir/IR/OpBase.td"

def Worker_Dialect : Dialect {
  let name = "worker";
  let cppNamespace = "::tile::worker";
  let summary = "One kernel, from vectors down to bundled instructions";
  let description = [{
    A `worker.kernel` holds what one tile runs for one call. It starts as loops
    around `arith`, `math` and `vector` ops, and ends as instructions on real
    registers. It stays in SSA form throughout: allocation only puts register
    numbers into the types. See [the rationale](../worker.md).

    Besides the ops below there is one for each mnemonic of the instruction set,
    except those for control, which regions stand for. It takes the operands that
    the instruction reads, in assembly order, and returns those that it writes.
    `low`, `high` or `both` marks a broadcast. A `bundled` instruction issues
    together with the next. An `invariant` load reads memory that no kernel writes.

    ```mlir
    %x, %next = worker.ld64step %zero, %pointer, 1 bundled : m<15>, m -> a2, m
    %y = worker.f16v4mul low %half, %previous : a, a2 -> a2
    ```
  }];
  let useDefaultAttributePrinterParser = 1;
  let extraClassDeclaration = [{
    ::mlir::Type parseType(::mlir::DialectAsmParser &parser) const override;
    void printType(::mlir::Type type, ::mlir::DialectAsmPrinter &printer) const override;

  private:
    void registerInstructions();

  public:
  }];
}

def Worker_RegisterType : TypeDef<Worker_Dialect, "Register"> {
  let typeName = "worker.register";
  let summary = "register";
  let description = [{
    One, two or four adjacent registers of a file: `m` for integers and
    addresses, `a` for floats, or `s` for spill slots in the worker's frame.
    `!worker.a2` is any pair of `a` registers, and `!worker.a2<4>` is a4 and a5.
  }];
  let parameters = (ins "::tile::worker::File":$file, "int":$width,
                        DefaultValuedParameter<"int", "-1">:$number);
  let extraClassDeclaration = [{
    bool isAllocated() const { return getNumber() >= 0; }
    /// Whether it is read-only, and so not the allocator's to give out.
    bool isFixed() const { return getNumber() >= getNumAllocatable(getFile()); }
    RegisterType withNumber(int number) const {
      return get(getContext(), getFile(), getWidth(), number);
    }
    RegisterType getVirtual() const { return withNumber(-1); }

    static ::mlir::Type parseBare(::mlir::AsmParser &parser);
    void printBare(::mlir::AsmPrinter &printer) const;
  }];
}

def Worker_TripsAttr : AttrDef<Worker_Dialect, "Trips"> {
  let mnemonic = "trips";
  let summary = "How often a region runs";
  let description = [{
    A constant, as in `<4>`; a word of the worker's block of the work table plus
    a constant, as in `<word 2 + 1>`; or once if a word compares so, as in
    `<word 2 at_least 0>` and `<word 2 below 2>`.
  }];
  let parameters = (ins "::tile::Trips":$value);
  let hasCustomAssemblyFormat = 1;
}

def Worker_OperandAttr : AttrDef<Worker_Dialect, "Operand"> {
  let mnemonic = "operand";
  let summary = "What a kernel does with an operand, and where it must lie";
  let description = [{
    Any of `read`, `written`, `align N`, `interleaved`, `in_place` (it may start
    where operand 0 does), `apart_from N` (it shares no memory element with that
    operand) and `over_read N` (so many bytes past it are fetched and ignored).

    ```mlir
    #worker.operand<read, align 16, interleaved, apart_from 0>
    ```
  }];
  let parameters = (ins "::tile::OperandRule":$value);
  let hasCustomAssemblyFormat = 1;
}

def Worker_Check : I32Enum<"Check", "what makes a kernel fail the call", [
    I32EnumCase<"None", 0, "nothing">,
    I32EnumCase<"OverflowFlag", 1, "overflow_flag">,
    I32EnumCase<"Overflow", 2, "overflow">,
    I32EnumCase<"UpwardOverflow", 3, "upward_overflow">,
    I32EnumCase<"Truth", 4, "truth">,
    I32EnumCase<"OverflowOrInfinity", 5, "overflow_or_infinity">]> {
  let cppNamespace = "::tile::worker";
}

def Worker_Instruction : OpInterface<"Instruction"> {
  let cppNamespace = "::tile::worker";
  let description = [{ An op that stands for one instruction word. }];
  let methods = [
    InterfaceMethod<"", "::tile::ipu::Opcode", "getOpcode", (ins), [{
      return ConcreteOp::kOpcode;
    }]>,
    InterfaceMethod<"", "::tile::worker::Issue &", "getIssue", (ins), [{
      return $_op.getProperties().issue;
    }]>
  ];
  let extraClassDeclaration = [{
    const ::tile::ipu::Form &getForm() {
      return ::tile::ipu::getForms(getOpcode())[getIssue().form];
    }
    /// The operand whose register `result` overwrites, or null.
    ::mlir::OpOperand *getTiedOperand(::mlir::OpResult result);
  }];
}

def Worker_Control : OpInterface<"Control"> {
  let cppNamespace = "::tile::worker";
  let description = [{
    An op that runs its one block some number of times. Values pass from its
    inits to the block's arguments, from what the block yields to the next trip,
    and in the end to the results.
  }];
  let methods = [
    InterfaceMethod<"", "::tile::worker::TripsAttr", "getTrips">,
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getInitsMutable">,
    InterfaceMethod<"", "::mlir::Block *", "getBody", (ins), [{
      return &$_op->getRegion(0).front();
    }]>
  ];
}

#endif // TILE_WORKER_BASE_TD
