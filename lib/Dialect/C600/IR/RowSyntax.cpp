//===- RowSyntax.cpp - Prints and parses rows, timed and encoded ----------===//

#include "Syntax.h"

#include <limits>

using namespace mlir;
using namespace tile;
using namespace tile::c600;

/// Indexed by ReceiveRegister.
static constexpr StringLiteral kRegisterNames[] = {"mux", "pair_mux", "pointer",
                                                   "format"};
constexpr uint8_t kBothDirections = 3;

static uint32_t getItemBytes(const Instruction &instruction) {
  return instruction.paired ? 8 : 4;
}

//===----------------------------------------------------------------------===//
// Printing
//===----------------------------------------------------------------------===//

static void printControl(raw_ostream &os, Control control) {
  os << kRegisterNames[static_cast<int>(control.target)] << ' ';
  if (control.target == ReceiveRegister::Pointer)
    os << Hex(4 * control.value);
  else if (isXpic(control.target) && control.value == kNeutralMux)
    os << "neutral";
  else
    os << control.value;
}

static void printInstruction(raw_ostream &os, const Instruction &instruction) {
  switch (instruction.opcode) {
  case Opcode::Return:
    os << "return";
    return;
  case Opcode::BaseFromM6:
    os << "base m6";
    return;
  case Opcode::BaseFromZero:
    os << "base zero";
    return;
  default:
    os << getMnemonic(instruction.opcode) << ' ' << instruction.cycles;
  }
  if (instruction.opcode == Opcode::SendOff) {
    if (instruction.address != 0)
      os << ", delta " << instruction.address;
  } else if (instruction.directions != 0 || instruction.address != 0) {
    uint32_t bytes = instruction.address * getItemBytes(instruction);
    os << (bytes < kSramBegin ? " from m6 + " : " from ") << Hex(bytes);
  }
  if (instruction.directions == kBothDirections)
    os << ", direction both";
  else if (instruction.directions != 0)
    os << ", direction " << int(instruction.directions);
  if (instruction.paired)
    os << ", paired";
  for (const std::optional<Control> &control :
       {instruction.xpic, instruction.pic})
    if (control)
      printControl(os << ", ", *control);
}

void c600::printRow(OpAsmPrinter &printer, Operation *,
                    const Shared<Words> &table) {
  if (isDryRun(printer))
    return;
  LinePrinter lines(printer);
  uint64_t time = 0;
  ArrayRef<uint32_t> words = *table;
  while (std::optional<Instruction> instruction = decode(words)) {
    words = words.drop_front(instruction->getNumWords());
    printInstruction(lines.startLine(), *instruction);
    if (instruction->opcode == Opcode::Return)
      break;
    lines.startComment() << '[' << time << ", " << time + instruction->cycles
                         << ')';
    time += instruction->cycles;
  }
}

void c600::printEvents(OpAsmPrinter &printer, Operation *,
                       const Shared<TimedRow> &table) {
  if (isDryRun(printer))
    return;
  LinePrinter lines(printer);
  auto startEvent = [&](int64_t time) -> raw_ostream & {
    return lines.startLine() << "at " << time << ": ";
  };
  constexpr int64_t kNever = std::numeric_limits<int64_t>::max();
  ArrayRef<TimedMessage> messages = table->messages;
  ArrayRef<TimedBaseWrite> writes = table->baseWrites;
  ArrayRef<TimedControl> controls = table->controls;
  while (!messages.empty() || !writes.empty() || !controls.empty()) {
    int64_t messageTime = messages.empty() ? kNever : messages.front().start;
    int64_t writeTime = writes.empty() ? kNever : writes.front().start;
    int64_t controlTime = controls.empty() ? kNever : controls.front().time;
    if (controlTime <= std::min(messageTime, writeTime)) {
      printControl(startEvent(controlTime), controls.consume_front().control);
    } else if (writeTime < messageTime) {
      startEvent(writeTime)
          << (writes.consume_front().fromM6 ? "base m6" : "base zero");
    } else {
      const TimedMessage &message = messages.consume_front();
      printInstruction(
          startEvent(messageTime),
          {.opcode = Opcode::Send,
           .directions = message.directions,
           .paired = message.paired,
           .cycles = message.items,
           .address = message.address.first / message.getItemBytes()});
    }
  }
  startEvent(table->duration) << "return";
}

//===----------------------------------------------------------------------===//
// Parsing
//===----------------------------------------------------------------------===//

static std::optional<ReceiveRegister> getRegister(StringRef name) {
  const StringLiteral *found = llvm::find(kRegisterNames, name);
  if (found == std::end(kRegisterNames))
    return std::nullopt;
  return static_cast<ReceiveRegister>(found - kRegisterNames);
}

/// Turns a byte address into a number of `unit`s.
static ParseResult divideAddress(OpAsmParser &parser, SMLoc location,
                                 uint32_t &address, uint32_t unit) {
  if (address % unit != 0)
    return parser.emitError(location)
           << "the address must be a multiple of " << unit;
  address /= unit;
  return success();
}

static ParseResult parseControlValue(OpAsmParser &parser, Control &control) {
  SMLoc location = parser.getCurrentLocation();
  if (isXpic(control.target) && !parser.parseOptionalKeyword("neutral")) {
    control.value = kNeutralMux;
    return success();
  }
  return failure(parser.parseInteger(control.value) ||
                 (control.target == ReceiveRegister::Pointer &&
                  divideAddress(parser, location, control.value, 4)));
}

static ParseResult parseDirection(OpAsmParser &parser, uint8_t &directions) {
  directions = kBothDirections;
  return failure(parser.parseOptionalKeyword("both") &&
                 parser.parseInteger(directions));
}

static ParseResult parseClause(OpAsmParser &parser, Instruction &instruction) {
  SMLoc location = parser.getCurrentLocation();
  StringRef keyword;
  if (parser.parseKeyword(&keyword))
    return failure();
  if (keyword == "direction")
    return parseDirection(parser, instruction.directions);
  if (keyword == "delta" && instruction.opcode == Opcode::SendOff)
    return parser.parseInteger(instruction.address);
  if (keyword == "paired") {
    instruction.paired = true;
    return success();
  }
  if (std::optional<ReceiveRegister> target = getRegister(keyword)) {
    std::optional<Control> &control =
        isXpic(*target) ? instruction.xpic : instruction.pic;
    if (!control)
      return parseControlValue(parser, control.emplace(*target));
  }
  return parser.emitError(location) << "unexpected '" << keyword << "'";
}

/// Parses what follows the mnemonic of an instruction that has a duration.
static ParseResult parseFields(OpAsmParser &parser, Instruction &instruction) {
  if (parser.parseInteger(instruction.cycles))
    return failure();
  SMLoc location = parser.getCurrentLocation();
  bool hasSource = instruction.opcode != Opcode::SendOff &&
                   !parser.parseOptionalKeyword("from");
  if (hasSource &&
      ((!parser.parseOptionalKeyword("m6") && parser.parsePlus()) ||
       parser.parseInteger(instruction.address)))
    return failure();
  while (!parser.parseOptionalComma())
    if (parseClause(parser, instruction))
      return failure();
  return failure(hasSource &&
                 divideAddress(parser, location, instruction.address,
                               getItemBytes(instruction)));
}

static ParseResult parseBaseSource(OpAsmParser &parser, bool &fromM6) {
  fromM6 = !parser.parseOptionalKeyword("m6");
  return failure(!fromM6 && parser.parseKeyword("zero", " or 'm6'"));
}

static ParseResult parseInstruction(OpAsmParser &parser,
                                    Instruction &instruction) {
  using enum Opcode;
  SMLoc location = parser.getCurrentLocation();
  StringRef mnemonic;
  if (parser.parseKeyword(&mnemonic))
    return failure();
  for (Opcode opcode :
       {DelayXpic, DelayPic, Delay, Send, SendPic, SendOff, SendPicP}) {
    instruction.opcode = opcode;
    if (mnemonic == getMnemonic(opcode))
      return parseFields(parser, instruction);
  }
  if (mnemonic == "return") {
    instruction.opcode = Return;
    return success();
  }
  if (mnemonic != "base")
    return parser.emitError(location)
           << "'" << mnemonic << "' is not an instruction of a row";
  bool fromM6 = false;
  ParseResult result = parseBaseSource(parser, fromM6);
  instruction.opcode = fromM6 ? BaseFromM6 : BaseFromZero;
  instruction.cycles = kBaseWriteCycles;
  return result;
}

static ParseResult parseEncoded(OpAsmParser &parser, Words &words) {
  SMLoc location = parser.getCurrentLocation();
  Instruction instruction;
  if (parseInstruction(parser, instruction))
    return failure();
  if (llvm::Error error = verify(instruction))
    return parser.emitError(location, toString(std::move(error)));
  encode(instruction, words);
  return success();
}

ParseResult c600::parseRow(OpAsmParser &parser, Shared<Words> &table) {
  return parseTable(parser, table, parseEncoded);
}

static ParseResult parseEvent(OpAsmParser &parser, TimedRow &row) {
  SMLoc location = parser.getCurrentLocation();
  int32_t time = 0;
  StringRef keyword;
  if (parser.parseKeyword("at") || parser.parseInteger(time) ||
      parser.parseColon() || parser.parseKeyword(&keyword))
    return failure();
  if (std::optional<ReceiveRegister> target = getRegister(keyword))
    return parseControlValue(
        parser, row.controls.emplace_back(time, Control{*target}).control);
  if (keyword == "base")
    return parseBaseSource(parser, row.baseWrites.emplace_back(time).fromM6);
  if (keyword == "return" && row.duration == 0) {
    row.duration = time;
    return success();
  }
  if (keyword != "send")
    return parser.emitError(location) << "unexpected '" << keyword << "'";

  Instruction send{Opcode::Send};
  if (parseFields(parser, send))
    return failure();
  if (send.xpic || send.pic)
    return parser.emitError(location, "a control is an event of its own");
  row.messages.push_back({.start = time,
                          .items = send.cycles,
                          .address = {send.address * getItemBytes(send)},
                          .directions = send.directions,
                          .paired = send.paired});
  return success();
}

ParseResult c600::parseEvents(OpAsmParser &parser, Shared<TimedRow> &table) {
  return parseTable(parser, table, parseEvent);
}
