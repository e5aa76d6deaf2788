//===- ProgramSyntax.cpp - Prints and parses supervisor programs ----------===//

#include "Syntax.h"

#include "tile/Target/Supervisor.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/InterleavedRange.h"

using namespace mlir;
using namespace tile;
using namespace tile::c600;

//===----------------------------------------------------------------------===//
// Commands
//===----------------------------------------------------------------------===//

static void printPointer(raw_ostream &os, Pointer pointer) {
  os << (pointer.inRecord ? "record + " : "") << Hex(pointer.value);
}

void c600::printCommands(OpAsmPrinter &printer, Operation *, ArrayAttr symbols,
                         const Shared<std::vector<Command>> &table) {
  raw_ostream &os = printer.getStream();
  auto printSymbol = [&](const Command &command) {
    printer.printSymbolName(
        cast<FlatSymbolRefAttr>(symbols[command.symbol]).getValue());
  };
  LinePrinter lines(printer);
  std::optional<LinePrinter> body;
  for (const Command &command : *table) {
    switch (command.kind) {
    case Command::Kind::Call:
      lines.startLine() << "call ";
      printSymbol(command);
      os << '(';
      llvm::interleaveComma(command.pointers, os, [&](Pointer pointer) {
        printPointer(os, pointer);
      });
      os << ')';
      if (!command.scalars.empty())
        os << " scalars " << llvm::interleaved_array(command.scalars);
      os << " step " << command.step;
      break;
    case Command::Kind::Exchange:
      lines.startLine() << "exchange ";
      printSymbol(command);
      for (Pointer m6 : command.pointers)
        printPointer(os << " m6 ", m6);
      break;
    case Command::Kind::Repeat:
      lines.startLine() << "repeat " << command.count << ' ';
      for (Pointer record : command.pointers)
        os << "record " << Hex(record.value) << " by " << command.stride << ' ';
      body.emplace(printer);
      break;
    case Command::Kind::EndRepeat:
      body.reset();
      break;
    }
  }
}

namespace {
struct CommandParser {
  OpAsmParser &parser;
  llvm::MapVector<Attribute, uint32_t> symbols;
  std::vector<Command> commands;

  ParseResult parseBlock(bool inRepeat) {
    return parseLines(parser, [&]() -> ParseResult {
      if (!parser.parseOptionalKeyword("call"))
        return parseCall(commands.emplace_back(Command::Kind::Call));
      if (!parser.parseOptionalKeyword("exchange"))
        return parseExchange(commands.emplace_back(Command::Kind::Exchange));
      if (!inRepeat && !parser.parseOptionalKeyword("repeat"))
        return parseRepeat(commands.emplace_back(Command::Kind::Repeat));
      return parser.emitError(parser.getCurrentLocation(),
                              "expected a call, an exchange or, outside a "
                              "repeat, a repeat");
    });
  }

  ParseResult parseSymbol(Command &command) {
    StringAttr name;
    if (parser.parseSymbolName(name))
      return failure();
    command.symbol =
        symbols.insert({FlatSymbolRefAttr::get(name), symbols.size()})
            .first->second;
    return success();
  }

  ParseResult parsePointer(Command &command) {
    Pointer &pointer = command.pointers.emplace_back();
    pointer.inRecord = !parser.parseOptionalKeyword("record");
    return failure((pointer.inRecord && parser.parsePlus()) ||
                   parser.parseInteger(pointer.value));
  }

  ParseResult parseCall(Command &command) {
    auto parseScalar = [&] {
      return parser.parseInteger(command.scalars.emplace_back());
    };
    return failure(
        parseSymbol(command) ||
        parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren,
                                       [&] { return parsePointer(command); }) ||
        (!parser.parseOptionalKeyword("scalars") &&
         parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                        parseScalar)) ||
        parser.parseKeyword("step") || parser.parseInteger(command.step));
  }

  ParseResult parseExchange(Command &command) {
    return failure(
        parseSymbol(command) ||
        (!parser.parseOptionalKeyword("m6") && parsePointer(command)));
  }

  ParseResult parseRepeat(Command &command) {
    if (parser.parseInteger(command.count))
      return failure();
    if (!parser.parseOptionalKeyword("record") &&
        (parser.parseInteger(command.pointers.emplace_back().value) ||
         parser.parseKeyword("by") || parser.parseInteger(command.stride)))
      return failure();
    if (parseBlock(/*inRepeat=*/true))
      return failure();
    commands.emplace_back(Command::Kind::EndRepeat);
    return success();
  }
};
} // namespace

ParseResult c600::parseCommands(OpAsmParser &parser, ArrayAttr &symbols,
                                Shared<std::vector<Command>> &table) {
  CommandParser program{parser};
  if (program.parseBlock(/*inRepeat=*/false))
    return failure();
  symbols =
      parser.getBuilder().getArrayAttr(llvm::to_vector(program.symbols.keys()));
  table = std::move(program.commands);
  return success();
}

//===----------------------------------------------------------------------===//
// Instructions
//===----------------------------------------------------------------------===//

namespace {
struct InstructionFormat {
  StringLiteral mnemonic;
  /// One letter per operand: the registers `r`, `s`ource and `d`elta, or the
  /// value as a `n`umber or in he`x`adecimal.
  StringLiteral operands;
};
} // namespace

/// Indexed by supervisor::Opcode.
static constexpr InstructionFormat kFormats[] = {
    {"setzi", "rx"},  {"add", "rsn"}, {"shl", "rsn"}, {"ld32", "rsdn"},
    {"st32", "rsdn"}, {"call", "rx"}, {"br", "r"},    {"brz", "rx"},
    {"put", "xr"},    {"sync", "n"},  {"sans", ""}};

static int &getRegister(supervisor::Instruction &instruction, char operand) {
  if (operand == 'r')
    return instruction.reg;
  return operand == 's' ? instruction.source : instruction.delta;
}

static void printInstruction(raw_ostream &os,
                             supervisor::Instruction instruction) {
  const InstructionFormat &format =
      kFormats[static_cast<int>(instruction.opcode)];
  os << format.mnemonic;
  for (auto [index, operand] : llvm::enumerate(format.operands)) {
    os << (index == 0 ? " " : ", ");
    if (operand == 'x')
      os << Hex(instruction.value);
    else if (operand == 'n')
      os << instruction.value;
    else
      os << 'm' << getRegister(instruction, operand);
  }
}

/// Names what the code of `tile` may call, and the registers that it may put.
static DenseMap<uint32_t, StringRef> getNames(Operation *tile) {
  using namespace supervisor;
  DenseMap<uint32_t, StringRef> names = {{kWorkerBarrier, "worker barrier"},
                                         {kPatchRoutine, "patch"},
                                         {kExitRoutine, "exit"},
                                         {kIncomingBase, "incoming base"},
                                         {kOutgoingBase, "outgoing base"},
                                         {kIncomingCount, "incoming count"}};
  for (RowOp row : tile->getRegion(0).getOps<RowOp>())
    names.try_emplace(row.getAddress(), "row");
  // Kernels come first, and a search through all tiles would be quadratic.
  for (Operation &op : *tile->getBlock()) {
    if (isa<TileOp>(op))
      break;
    if (auto kernel = dyn_cast<KernelOp>(op))
      names.try_emplace(kernel.getAddress(), kernel.getSymName());
  }
  return names;
}

void c600::printCode(OpAsmPrinter &printer, Operation *op,
                     const Shared<Words> &table) {
  using enum supervisor::Opcode;
  DenseMap<uint32_t, StringRef> names = getNames(op->getParentOp());
  LinePrinter lines(printer);
  for (uint32_t word : *table) {
    supervisor::Instruction instruction = *supervisor::decode(word);
    printInstruction(lines.startLine(), instruction);
    if (instruction.opcode != Call && instruction.opcode != Put)
      continue;
    if (StringRef name = names.lookup(instruction.value); !name.empty())
      lines.startComment().write_escaped(name);
  }
}

static ParseResult parseRegister(OpAsmParser &parser, int &number) {
  SMLoc location = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseOptionalKeyword(&name) || !name.consume_front("m") ||
      name.getAsInteger(10, number) || number >= supervisor::kNumRegisters)
    return parser.emitError(location, "expected a register from m0 to m15");
  return success();
}

static ParseResult parseInstruction(OpAsmParser &parser, Words &words) {
  SMLoc location = parser.getCurrentLocation();
  StringRef mnemonic;
  if (parser.parseKeyword(&mnemonic))
    return failure();
  const InstructionFormat *format =
      llvm::find_if(kFormats, [&](const InstructionFormat &format) {
        return format.mnemonic == mnemonic;
      });
  if (format == std::end(kFormats))
    return parser.emitError(location)
           << "'" << mnemonic << "' is not a supervisor instruction";

  supervisor::Instruction instruction{
      static_cast<supervisor::Opcode>(format - kFormats)};
  for (auto [index, operand] : llvm::enumerate(format->operands)) {
    if (index > 0 && parser.parseComma())
      return failure();
    if (operand == 'x' || operand == 'n'
            ? parser.parseInteger(instruction.value)
            : parseRegister(parser, getRegister(instruction, operand)))
      return failure();
  }
  if (!supervisor::isEncodable(instruction))
    return parser.emitError(location)
           << "'" << mnemonic << "' cannot encode " << instruction.value;
  words.push_back(supervisor::encode(instruction));
  return success();
}

ParseResult c600::parseCode(OpAsmParser &parser, Shared<Words> &table) {
  return parseTable(parser, table, parseInstruction);
}
