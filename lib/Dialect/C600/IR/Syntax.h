//===- Syntax.h - The custom directives of c600 ops -------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_C600_IR_SYNTAX_H
#define TILE_LIB_DIALECT_C600_IR_SYNTAX_H

#include "tile/Dialect/C600/IR/C600Ops.h"
#include "tile/Support/IR/Syntax.h"

namespace tile::c600 {

using mlir::OpAsmParser;
using mlir::OpAsmPrinter;
using mlir::Operation;
using mlir::ParseResult;

/// An address, which streams in hexadecimal.
struct Hex {
  uint32_t value;
};
llvm::raw_ostream &operator<<(llvm::raw_ostream &os, Hex hex);

/// MLIR first prints a module into nothing, to collect attributes for aliases.
/// Rows and code hold none, and are nearly all of the text.
inline bool isDryRun(OpAsmPrinter &printer) {
  return dynamic_cast<llvm::raw_null_ostream *>(&printer.getStream());
}

/// Prints braces, and indented lines between them.
class LinePrinter {
public:
  explicit LinePrinter(OpAsmPrinter &printer);
  ~LinePrinter();

  llvm::raw_ostream &startLine();
  /// Starts a comment, in a column with those of the other lines.
  llvm::raw_ostream &startComment();

private:
  OpAsmPrinter &printer;
  uint64_t lineStart = 0;
};

/// Parses braces, and lines between them that each add to `table`.
template <typename T, typename ParseLine>
ParseResult parseTable(OpAsmParser &parser, Shared<T> &table,
                       ParseLine parseLine) {
  T parsed;
  ParseResult result = parseLines(
      parser, [&]() -> ParseResult { return parseLine(parser, parsed); });
  // A copy has no spare capacity, and a module may hold a million tables.
  table = T(parsed);
  return result;
}

/// Parses `keywords` and then an integer.
template <typename T>
ParseResult parseAfter(OpAsmParser &parser,
                       std::initializer_list<StringRef> keywords, T &value) {
  for (StringRef keyword : keywords)
    if (parser.parseKeyword(keyword))
      return mlir::failure();
  return parser.parseInteger(value);
}

ParseResult parseAddress(OpAsmParser &parser, int32_t &address);
void printAddress(OpAsmPrinter &printer, Operation *, int32_t address);

ParseResult parseWords(OpAsmParser &parser, Shared<Words> &table);
void printWords(OpAsmPrinter &printer, Operation *, const Shared<Words> &table);

ParseResult parseSlices(OpAsmParser &parser, Shared<std::vector<Slice>> &table);
void printSlices(OpAsmPrinter &printer, Operation *,
                 const Shared<std::vector<Slice>> &table);

ParseResult parseExtents(OpAsmParser &parser,
                         Shared<std::vector<BufferExtent>> &table);
void printExtents(OpAsmPrinter &printer, Operation *,
                  const Shared<std::vector<BufferExtent>> &table);

ParseResult parseCommands(OpAsmParser &parser, mlir::ArrayAttr &symbols,
                          Shared<std::vector<Command>> &table);
void printCommands(OpAsmPrinter &printer, Operation *, mlir::ArrayAttr symbols,
                   const Shared<std::vector<Command>> &table);

ParseResult parseCode(OpAsmParser &parser, Shared<Words> &table);
void printCode(OpAsmPrinter &printer, Operation *op,
               const Shared<Words> &table);

ParseResult parseEvents(OpAsmParser &parser, Shared<TimedRow> &table);
void printEvents(OpAsmPrinter &printer, Operation *,
                 const Shared<TimedRow> &table);

ParseResult parseRow(OpAsmParser &parser, Shared<Words> &table);
void printRow(OpAsmPrinter &printer, Operation *, const Shared<Words> &table);

ParseResult parseHostFile(OpAsmParser &parser, Shared<HostFile> &table);
void printHostFile(OpAsmPrinter &printer, Operation *,
                   const Shared<HostFile> &table);

ParseResult parseRanges(OpAsmParser &parser,
                        Shared<std::vector<host::Range>> &table);
void printRanges(OpAsmPrinter &printer, Operation *,
                 const Shared<std::vector<host::Range>> &table);

ParseResult parseOptionalEvents(OpAsmParser &parser, Shared<TimedRow> &table);
void printOptionalEvents(OpAsmPrinter &printer, Operation *op,
                         const Shared<TimedRow> &table);

} // namespace tile::c600

#endif // TILE_LIB_DIALECT_C600_IR_SYNTAX_H
