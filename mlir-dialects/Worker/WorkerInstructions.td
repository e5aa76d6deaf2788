//===- WorkerInstructions.td - One op for each mnemonic ----*- tablegen -*-===//

include "Worker/InstructionSet.td"
include "Worker/WorkerBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Worker_Issue : Property<"::tile::worker::Issue", "form and immediates"> {
  let convertToAttribute = "return $_storage.toAttribute($_ctxt);";
  let convertFromAttribute = "return $_storage.fromAttribute($_attr, $_diag);";
  let writeToMlirBytecode = "$_writer.writeAttribute($_storage.toAttribute($_ctxt));";
  let readFromMlirBytecode = [{
    if (::mlir::failed($_storage.read($_reader)))
      return ::mlir::failure();
  }];
}

// Accumulators, weights and control registers count as memory.
class Worker_Effects<string name> {
  list<Trait> traits = !cond(
      !match(name, "^st|st64|acc$|mac$|aop$|gina$|mix$|axpy$|amp$|put|get$"):
          [MemoryEffects<[MemRead, MemWrite]>],
      !match(name, "^ld"): [MemoryEffects<[MemRead]>],
      true: [NoMemoryEffect]);
}

class Worker_InstructionOp<Mnemonic mnemonic>
    : Op<Worker_Dialect, mnemonic.name,
         [Worker_Instruction] # Worker_Effects<mnemonic.name>.traits> {
  let summary = mnemonic.summary;
  let arguments = (ins Variadic<AnyType>:$inputs, Worker_Issue:$issue);
  let results = (outs Variadic<AnyType>:$outputs);
  let skipDefaultBuilders = 1;
  // An empty body would only declare the builder.
  let builders = [OpBuilder<(ins), ";">];
  let extraClassDeclaration = [{
    static constexpr auto kOpcode = ::tile::ipu::Opcode::}] # mnemonic.className # [{;
    static ::mlir::ParseResult parse(::mlir::OpAsmParser &parser,
                                     ::mlir::OperationState &state) {
      return parseInstruction(parser, state, kOpcode,
                              state.getOrAddProperties<Properties>().issue);
    }
    void print(::mlir::OpAsmPrinter &printer) { printInstruction(printer, *this); }
    ::llvm::LogicalResult verify() { return verifyInstruction(*this); }
  }];
}

// Regions stand for control, and the exchange is no kernel's business.
defvar Worker_NoOps = "^(br|call|rpt|exit|run|sync|sans|trap)";

foreach mnemonic = !instances<Mnemonic>() in
  if !not(!or(mnemonic.forbidden, !match(mnemonic.name, Worker_NoOps))) then
    def Worker_ # mnemonic.className # Op : Worker_InstructionOp<mnemonic>;
