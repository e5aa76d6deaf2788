//===- HostSyntax.cpp - Prints and parses files and ranges ----------------===//

#include "Syntax.h"

using namespace mlir;
using namespace tile;
using namespace tile::c600;

/// In the order of FilePart::Kind.
constexpr StringRef kPartNames[] = {"number", "input",  "output",     "weight",
                                    "state",  "status", "fault_flags"};

static bool isBinding(const FilePart &part) {
  using enum FilePart::Kind;
  return llvm::is_contained({Input, Output, Weight, State}, part.kind);
}

static ParseResult parsePart(OpAsmParser &parser, HostFile &file) {
  FilePart part{.offset = file.getSize()};
  StringRef name;
  if (parser.parseInteger(part.size) || parser.parseKeyword("bytes") ||
      parser.parseKeyword("of"))
    return failure();
  if (parser.parseOptionalKeyword(&name, kPartNames))
    return parser.emitError(parser.getCurrentLocation(), "expected one of ")
           << llvm::join(ArrayRef(kPartNames), ", ");
  part.kind = FilePart::Kind(llvm::find(kPartNames, name) - kPartNames);
  if (isBinding(part) && parser.parseInteger(part.index))
    return failure();
  file.parts.push_back(part);
  return success();
}

static ParseResult parseFileLine(OpAsmParser &parser, HostFile &file) {
  if (parser.parseOptionalKeyword("batch"))
    return parsePart(parser, file);
  ParseResult result = parseLines(parser, [&] {
    HostSlice &slice = file.slices.emplace_back();
    return failure(parser.parseInteger(slice.size) ||
                   parseAfter(parser, {"bytes", "from"}, slice.fileOffset) ||
                   parseAfter(parser, {"in", "page"}, slice.page) ||
                   parseAfter(parser, {"at"}, slice.pageOffset));
  });
  file.batchEnds.push_back(file.slices.size());
  return result;
}

ParseResult c600::parseHostFile(OpAsmParser &parser, Shared<HostFile> &table) {
  return parseTable(parser, table, parseFileLine);
}

void c600::printHostFile(OpAsmPrinter &printer, Operation *,
                         const Shared<HostFile> &table) {
  if (isDryRun(printer))
    return;
  LinePrinter lines(printer);
  for (const FilePart &part : table->parts) {
    lines.startLine() << part.size << " bytes of "
                      << kPartNames[llvm::to_underlying(part.kind)];
    if (isBinding(part))
      printer << ' ' << part.index;
  }
  uint32_t begin = 0;
  for (uint32_t end : table->batchEnds) {
    lines.startLine() << "batch ";
    LinePrinter batch(printer);
    for (; begin < end; ++begin) {
      const HostSlice &slice = table->slices[begin];
      batch.startLine() << slice.size << " bytes from " << slice.fileOffset
                        << " in page " << slice.page << " at "
                        << slice.pageOffset;
    }
  }
}

ParseResult c600::parseRanges(OpAsmParser &parser,
                              Shared<std::vector<host::Range>> &table) {
  std::vector<host::Range> ranges;
  ParseResult result =
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        host::Range &range = ranges.emplace_back();
        return failure(parser.parseInteger(range.bytes) ||
                       parseAfter(parser, {"at"}, range.address));
      });
  table = std::move(ranges);
  return result;
}

void c600::printRanges(OpAsmPrinter &printer, Operation *,
                       const Shared<std::vector<host::Range>> &table) {
  raw_ostream &os = printer.getStream();
  os << '[';
  llvm::interleaveComma(*table, os, [&](host::Range range) {
    os << range.bytes << " at " << Hex(range.address);
  });
  os << ']';
}

ParseResult c600::parseOptionalEvents(OpAsmParser &parser,
                                      Shared<TimedRow> &table) {
  if (!parser.parseOptionalKeyword("idle"))
    return success();
  return parseEvents(parser, table);
}

void c600::printOptionalEvents(OpAsmPrinter &printer, Operation *op,
                               const Shared<TimedRow> &table) {
  if (table->isActive())
    printEvents(printer, op, table);
  else
    printer << "idle";
}
