//===- CodeSyntax.cpp - Prints and parses machine code --------------------===//

#include "Syntax.h"

#include "tile/Target/ISA/InstructionSet.h"

#include "llvm/Support/Format.h"

using namespace mlir;
using namespace tile;
using namespace tile::c600;

/// The instruction in `word`, if its text says which word it is. A few texts
/// suit two forms, and stand for the first.
static std::optional<ipu::Instruction> decodeExactly(uint32_t word) {
  std::optional<ipu::Instruction> instruction = ipu::decode(word);
  if (!instruction)
    return std::nullopt;
  SmallVector<ipu::Argument, ipu::kMaxOperands> arguments;
  for (auto [operand, value] :
       llvm::zip(instruction->form->getOperands(), instruction->values))
    arguments.push_back(isRegister(operand.kind)
                            ? ipu::Argument(operand.kind, value)
                        : operand.kind == ipu::OperandKind::Signed
                            ? ipu::Argument(value)
                            : ipu::Argument(uint32_t(value)));
  instruction = ipu::select(instruction->getOpcode(), arguments);
  if (!instruction || ipu::encode(*instruction) != (word & ~ipu::kBundleBit))
    return std::nullopt;
  return instruction;
}

/// Names what the program of `tile` may call.
static DenseMap<uint32_t, StringRef> getCallees(Block &tile) {
  DenseMap<uint32_t, StringRef> names;
  for (RowOp row : tile.getOps<RowOp>())
    names.try_emplace(row.getAddress(), "row");
  for (CodeOp code : tile.getOps<CodeOp>())
    if (std::optional<StringRef> routine = code.getRoutine())
      names.try_emplace(code.getAddress(), *routine);
  return names;
}

static StringRef getCallee(const ipu::Instruction &instruction,
                           const DenseMap<uint32_t, StringRef> &callees) {
  for (auto [operand, value] :
       llvm::zip(instruction.form->getOperands(), instruction.values))
    if (operand.kind == ipu::OperandKind::Pc)
      return callees.lookup(value);
  return {};
}

static void printQuoted(raw_ostream &os, const ipu::Instruction &instruction) {
  os << '"' << ipu::disassemble(instruction) << '"';
}

/// Prints a line for the first one or two of `words`, and returns how many.
static size_t printLine(LinePrinter &lines, ArrayRef<uint32_t> words,
                        const DenseMap<uint32_t, StringRef> &callees,
                        bool hasRows) {
  raw_ostream &os = lines.startLine();
  std::optional<ipu::Instruction> first = decodeExactly(words[0]);
  if (first && !(words[0] & ipu::kBundleBit)) {
    printQuoted(os, *first);
    if (StringRef callee = getCallee(*first, callees); !callee.empty())
      lines.startComment().write_escaped(callee);
    return 1;
  }
  if (first && first->form->lane == ipu::Lane::Main && words.size() > 1 &&
      (words[1] & ipu::kBundleBit))
    if (std::optional<ipu::Instruction> second = decodeExactly(words[1])) {
      printQuoted(os << "bundle ", *first);
      printQuoted(os << ", ", *second);
      return 2;
    }
  os << llvm::format_hex(words[0], 10, /*Upper=*/true);
  if (ipu::decode(words[0]))
    lines.startComment() << ipu::disassemble(words[0]);
  else if (std::optional<Instruction> inRow = decode(words.take_front());
           inRow && hasRows)
    lines.startComment() << getMnemonic(inRow->opcode) << ' ' << inRow->cycles;
  return 1;
}

void c600::printCode(OpAsmPrinter &printer, Operation *op,
                     const Shared<Words> &table) {
  if (isDryRun(printer))
    return;
  DenseMap<uint32_t, StringRef> callees;
  auto code = dyn_cast<CodeOp>(op);
  if (code && !code.getRoutine())
    callees = getCallees(*op->getBlock());
  LinePrinter lines(printer);
  for (ArrayRef<uint32_t> words = *table; !words.empty();)
    words = words.drop_front(
        printLine(lines, words, callees, code && code.getHost()));
}

static ParseResult parseInstruction(OpAsmParser &parser, Words &words,
                                    uint32_t bundleBit) {
  SMLoc location = parser.getCurrentLocation();
  std::string text;
  if (parser.parseString(&text))
    return failure();
  llvm::Expected<ipu::Instruction> instruction = ipu::parse(text);
  if (!instruction)
    return parser.emitError(location, toString(instruction.takeError()));
  words.push_back(ipu::encode(*instruction) | bundleBit);
  return success();
}

static ParseResult parseLine(OpAsmParser &parser, Words &words) {
  uint32_t word = 0;
  if (OptionalParseResult number = parser.parseOptionalInteger(word);
      number.has_value()) {
    words.push_back(word);
    return *number;
  }
  if (failed(parser.parseOptionalKeyword("bundle")))
    return parseInstruction(parser, words, /*bundleBit=*/0);
  return failure(parseInstruction(parser, words, ipu::kBundleBit) ||
                 parser.parseComma() ||
                 parseInstruction(parser, words, ipu::kBundleBit));
}

ParseResult c600::parseCode(OpAsmParser &parser, Shared<Words> &table) {
  return parseTable(parser, table, parseLine);
}
