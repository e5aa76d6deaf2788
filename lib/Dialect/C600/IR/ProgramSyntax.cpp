//===- ProgramSyntax.cpp - Prints and parses supervisor programs ----------===//

#include "Syntax.h"

#include "llvm/ADT/MapVector.h"

#include <deque>

using namespace mlir;
using namespace tile;
using namespace tile::c600;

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
  std::deque<LinePrinter> blocks;
  blocks.emplace_back(printer);
  for (const Command &command : *table) {
    LinePrinter &lines = blocks.back();
    switch (command.kind) {
    case Command::Kind::Call:
      lines.startLine() << "call ";
      printSymbol(command);
      os << '(';
      llvm::interleaveComma(command.pointers, os, [&](Pointer pointer) {
        printPointer(os, pointer);
      });
      os << ')';
      exchange::printWorkTable(os, *command.work);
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
      if (command.condition != 0)
        os << "while " << Hex(command.condition) << ' ';
      blocks.emplace_back(printer);
      break;
    case Command::Kind::Case:
      lines.startLine() << "case " << command.count << ' ';
      blocks.emplace_back(printer);
      break;
    case Command::Kind::EndRepeat:
    case Command::Kind::EndCase:
      blocks.pop_back();
      break;
    }
  }
}

namespace {
struct CommandParser {
  OpAsmParser &parser;
  llvm::MapVector<Attribute, uint32_t> symbols;
  std::vector<Command> commands;

  ParseResult parseBlock(bool isOutermost) {
    return parseLines(parser, [&]() -> ParseResult {
      if (!parser.parseOptionalKeyword("call"))
        return parseCall(commands.emplace_back(Command::Kind::Call));
      if (!parser.parseOptionalKeyword("exchange"))
        return parseExchange(commands.emplace_back(Command::Kind::Exchange));
      if (!parser.parseOptionalKeyword("repeat"))
        return parseRepeat(commands.emplace_back(Command::Kind::Repeat));
      if (isOutermost && !parser.parseOptionalKeyword("case"))
        return parseCase(commands.emplace_back(Command::Kind::Case));
      return parser.emitError(parser.getCurrentLocation(),
                              "expected a call, an exchange, a repeat or, in "
                              "no other block, a case");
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
    WorkTable work;
    if (parseSymbol(command) ||
        parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren,
                                       [&] { return parsePointer(command); }) ||
        exchange::parseWorkTable(parser, work))
      return failure();
    command.work = std::move(work);
    return failure(parser.parseKeyword("step") ||
                   parser.parseInteger(command.step));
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
    if (!parser.parseOptionalKeyword("while") &&
        parser.parseInteger(command.condition))
      return failure();
    if (parseBlock(/*isOutermost=*/false))
      return failure();
    commands.emplace_back(Command::Kind::EndRepeat);
    return success();
  }

  ParseResult parseCase(Command &command) {
    if (parser.parseInteger(command.count) || parseBlock(/*isOutermost=*/false))
      return failure();
    commands.emplace_back(Command::Kind::EndCase);
    return success();
  }
};
} // namespace

ParseResult c600::parseCommands(OpAsmParser &parser, ArrayAttr &symbols,
                                Shared<std::vector<Command>> &table) {
  CommandParser program{parser};
  if (program.parseBlock(/*isOutermost=*/true))
    return failure();
  symbols =
      parser.getBuilder().getArrayAttr(llvm::to_vector(program.symbols.keys()));
  table = std::move(program.commands);
  return success();
}
