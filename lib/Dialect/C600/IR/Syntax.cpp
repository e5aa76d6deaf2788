//===- Syntax.cpp - Tables of lines: words, slices and extents ------------===//

#include "Syntax.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/NativeFormatting.h"

using namespace mlir;
using namespace tile;
using namespace tile::c600;

raw_ostream &c600::operator<<(raw_ostream &os, Hex hex) {
  llvm::write_hex(os, hex.value, llvm::HexPrintStyle::PrefixUpper);
  return os;
}

LinePrinter::LinePrinter(OpAsmPrinter &printer) : printer(printer) {
  printer << '{';
  printer.increaseIndent();
}

LinePrinter::~LinePrinter() {
  printer.decreaseIndent();
  printer.printNewline();
  printer << '}';
}

raw_ostream &LinePrinter::startLine() {
  printer.printNewline();
  lineStart = printer.getStream().tell();
  return printer.getStream();
}

raw_ostream &LinePrinter::startComment() {
  constexpr uint64_t kColumn = 41;
  raw_ostream &os = printer.getStream();
  return os.indent(kColumn - std::min(kColumn, os.tell() - lineStart))
         << " // ";
}

ParseResult c600::parseAddress(OpAsmParser &parser, int32_t &address) {
  return parser.parseInteger(address);
}

void c600::printAddress(OpAsmPrinter &printer, Operation *, int32_t address) {
  printer.getStream() << Hex(address);
}

ParseResult c600::parseWords(OpAsmParser &parser, Shared<Words> &table) {
  if (parser.parseOptionalLBrace())
    return success();
  Words words;
  while (parser.parseOptionalRBrace())
    if (parser.parseInteger(words.emplace_back()))
      return failure();
  table = std::move(words);
  return success();
}

void c600::printWords(OpAsmPrinter &printer, Operation *,
                      const Shared<Words> &table) {
  constexpr size_t kWordsPerLine = 6;
  if (table->empty())
    return;
  printer << ' ';
  LinePrinter lines(printer);
  for (auto [index, word] : llvm::enumerate(*table))
    (index % kWordsPerLine ? printer.getStream() << ' ' : lines.startLine())
        << llvm::format_hex(word, 10, /*Upper=*/true);
}

static ParseResult parseSlice(OpAsmParser &parser, std::vector<Slice> &slices) {
  Slice &slice = slices.emplace_back();
  return failure(parser.parseInteger(slice.size) ||
                 parseAfter(parser, {"bytes", "from"}, slice.fileOffset) ||
                 parseAfter(parser, {"on", "tile"}, slice.physicalTile) ||
                 parseAfter(parser, {"at"}, slice.address));
}

ParseResult c600::parseSlices(OpAsmParser &parser,
                              Shared<std::vector<Slice>> &table) {
  return parseTable(parser, table, parseSlice);
}

void c600::printSlices(OpAsmPrinter &printer, Operation *,
                       const Shared<std::vector<Slice>> &table) {
  LinePrinter lines(printer);
  for (const Slice &slice : *table)
    lines.startLine() << slice.size << " bytes from " << slice.fileOffset
                      << " on tile " << slice.physicalTile << " at "
                      << Hex(slice.address);
}

static ParseResult parseExtent(OpAsmParser &parser,
                               std::vector<BufferExtent> &extents) {
  SMLoc location = parser.getCurrentLocation();
  BufferExtent &extent = extents.emplace_back();
  int last = 0;
  if (parser.parseInteger(extent.size) ||
      parseAfter(parser, {"bytes", "on", "tiles"}, extent.firstTile) ||
      parseAfter(parser, {"to"}, last) ||
      parseAfter(parser, {"at"}, extent.address))
    return failure();
  if (extent.firstTile < 0 || last < extent.firstTile || last >= kNumTiles)
    return parser.emitError(location)
           << "expected ascending tiles from 0 to " << kNumTiles - 1;
  extent.numTiles = last - extent.firstTile + 1;
  return success();
}

ParseResult c600::parseExtents(OpAsmParser &parser,
                               Shared<std::vector<BufferExtent>> &table) {
  return parseTable(parser, table, parseExtent);
}

void c600::printExtents(OpAsmPrinter &printer, Operation *,
                        const Shared<std::vector<BufferExtent>> &table) {
  LinePrinter lines(printer);
  for (const BufferExtent &extent : *table)
    lines.startLine() << extent.size << " bytes on tiles " << extent.firstTile
                      << " to " << extent.firstTile + extent.numTiles - 1
                      << " at " << Hex(extent.address);
}
