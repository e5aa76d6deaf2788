//===- TableSyntax.cpp - Tables as readable lines -------------------------===//

#include "TableFormats.h"

#include "tile/Support/IR/Syntax.h"
#include "tile/Target/Machine/Machine.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/InterleavedRange.h"

#include <map>

using namespace mlir;
using namespace tile;
using namespace tile::exchange;

//===----------------------------------------------------------------------===//
// Parts that all tables share
//===----------------------------------------------------------------------===//

/// A table of one line stays on the op's own.
template <typename Range, typename PrintLine>
static void printLines(OpAsmPrinter &printer, const Range &lines,
                       PrintLine printLine) {
  auto separate = [&] {
    if (lines.size() > 1)
      printer.printNewline();
    else
      printer << ' ';
  };
  printer << '{';
  printer.increaseIndent();
  for (const auto &line : lines) {
    separate();
    printLine(line);
  }
  printer.decreaseIndent();
  separate();
  printer << '}';
}

static ParseResult parseNumber(AsmParser &parser, uint32_t &number,
                               StringRef what, int64_t low = 0,
                               int64_t high = INT32_MAX) {
  SMLoc location = parser.getCurrentLocation();
  int64_t value;
  if (parser.parseInteger(value))
    return failure();
  if (value < low || value > high)
    return parser.emitError(location)
           << "expected " << what << " from " << low << " to " << high;
  number = value;
  return success();
}

static ParseResult parseTile(AsmParser &parser, uint32_t &tile) {
  return parseNumber(parser, tile, "a tile", 0, kNumTiles - 1);
}

static ParseResult parseTiles(AsmParser &parser,
                              std::vector<TileNumber> &tiles) {
  return parser.parseCommaSeparatedList([&]() -> ParseResult {
    uint32_t first, step = 1;
    if (parseTile(parser, first))
      return failure();
    uint32_t last = first;
    if (succeeded(parser.parseOptionalMinus()) &&
        (parseNumber(parser, last, "a tile", first, kNumTiles - 1) ||
         (succeeded(parser.parseOptionalKeyword("by")) &&
          parseNumber(parser, step, "a step", 1, kNumTiles))))
      return failure();
    for (uint32_t tile = first; tile <= last; tile += step)
      tiles.push_back(tile);
    return success();
  });
}

static void printTiles(raw_ostream &os, ArrayRef<TileNumber> tiles) {
  llvm::ListSeparator comma;
  while (!tiles.empty()) {
    size_t run = 1;
    int step = tiles.size() > 1 ? tiles[1] - tiles[0] : 0;
    while (step > 0 && run < tiles.size() &&
           tiles[run] - tiles[run - 1] == step)
      ++run;
    os << comma << tiles[0];
    if (run < 3) {
      run = 1;
    } else {
      os << '-' << tiles[run - 1];
      if (step > 1)
        os << " by " << step;
    }
    tiles = tiles.drop_front(run);
  }
}

/// Parses `%buffer + offset`, adding the buffer to `buffers` if it is new.
static ParseResult parseBufferRef(OpAsmParser &parser,
                                  UnresolvedBuffers &buffers,
                                  CallOperand &ref) {
  OpAsmParser::UnresolvedOperand operand;
  if (parser.parseOperand(operand))
    return failure();
  auto *known = llvm::find_if(buffers, [&](const auto &buffer) {
    return buffer.name == operand.name && buffer.number == operand.number;
  });
  ref = {static_cast<uint32_t>(known - buffers.begin()), 0};
  if (known == buffers.end())
    buffers.push_back(operand);
  if (succeeded(parser.parseOptionalPlus()))
    return parseNumber(parser, ref.offset, "an offset");
  return success();
}

static void printBufferRef(OpAsmPrinter &printer, Value buffer,
                           uint32_t offset) {
  printer << buffer;
  if (offset)
    printer << " + " << offset;
}

//===----------------------------------------------------------------------===//
// Allocations
//===----------------------------------------------------------------------===//

ParseResult exchange::parseAllocations(OpAsmParser &parser,
                                       Shared<AllocationTable> &table) {
  AllocationTable parsed;
  auto parseLine = [&]() -> ParseResult {
    SMLoc location = parser.getCurrentLocation();
    std::vector<TileNumber> tiles;
    Allocation allocation;
    if (parser.parseKeyword("tiles") || parseTiles(parser, tiles) ||
        parser.parseColon() ||
        parseNumber(parser, allocation.bytes, "a size", 1) ||
        parser.parseKeyword("bytes") ||
        (succeeded(parser.parseOptionalKeyword("at")) &&
         parseNumber(parser, allocation.address, "an address", 1)) ||
        (succeeded(parser.parseOptionalKeyword("stride")) &&
         parseNumber(parser, allocation.stride, "a stride", 1)))
      return failure();
    for (TileNumber tile : tiles) {
      if (parsed.lookup(tile).bytes)
        return parser.emitError(location)
               << "tile " << tile << " is listed twice";
      parsed.set(tile, allocation);
    }
    return success();
  };
  if (parseLines(parser, parseLine))
    return failure();
  table = std::move(parsed);
  return success();
}

void exchange::printAllocations(OpAsmPrinter &printer, Operation *,
                                const Shared<AllocationTable> &table) {
  llvm::MapVector<Allocation, std::vector<TileNumber>,
                  std::map<Allocation, unsigned>>
      groups;
  for (int tile = 0; tile < table->getTileLimit(); ++tile)
    if (Allocation allocation = table->lookup(tile); allocation.bytes)
      groups[allocation].push_back(tile);
  printLines(printer, groups, [&](const auto &group) {
    const auto &[allocation, tiles] = group;
    printer << "tiles ";
    printTiles(printer.getStream(), tiles);
    printer << ": " << allocation.bytes << " bytes";
    if (allocation.address)
      printer << " at 0x" << llvm::utohexstr(allocation.address);
    if (allocation.stride)
      printer << " stride " << allocation.stride;
  });
}

ParseResult exchange::parsePatches(OpAsmParser &parser,
                                   Shared<AllocationTable> &table) {
  return failure(succeeded(parser.parseOptionalKeyword("patches")) &&
                 parseAllocations(parser, table));
}

void exchange::printPatches(OpAsmPrinter &printer, Operation *op,
                            const Shared<AllocationTable> &table) {
  if (!table->empty())
    printAllocations(printer << " patches ", op, table);
}

//===----------------------------------------------------------------------===//
// Transfers
//===----------------------------------------------------------------------===//

ParseResult exchange::parseTransfers(OpAsmParser &parser,
                                     UnresolvedBuffers &buffers,
                                     Shared<TransferTable> &table) {
  TransferTable parsed;
  std::vector<TileNumber> tiles;
  std::vector<Endpoint> destinations;
  auto getEndpoint = [](TileNumber tile, CallOperand ref) {
    return Endpoint{tile, static_cast<uint16_t>(ref.buffer), ref.offset};
  };
  auto parseDestinations = [&]() -> ParseResult {
    tiles.clear();
    CallOperand ref;
    if (parseTiles(parser, tiles) || parseBufferRef(parser, buffers, ref))
      return failure();
    for (TileNumber tile : tiles)
      destinations.push_back(getEndpoint(tile, ref));
    return success();
  };
  auto parseLine = [&]() -> ParseResult {
    destinations.clear();
    uint32_t words, sender;
    CallOperand source;
    if (parseNumber(parser, words, "a word count", 1) ||
        parser.parseKeyword("words") || parser.parseKeyword("from") ||
        parseTile(parser, sender) || parseBufferRef(parser, buffers, source) ||
        parser.parseKeyword("to") ||
        parser.parseCommaSeparatedList(parseDestinations))
      return failure();
    parsed.add(words, getEndpoint(sender, source), destinations);
    return success();
  };
  if (parseLines(parser, parseLine))
    return failure();
  table = std::move(parsed);
  return success();
}

void exchange::printTransfers(OpAsmPrinter &printer, Operation *,
                              OperandRange buffers,
                              const Shared<TransferTable> &table) {
  std::vector<TileNumber> tiles;
  printLines(printer, *table, [&](const TransferTable::Entry &entry) {
    printer << entry.words << " words from " << entry.source.tile << ' ';
    printBufferRef(printer, buffers[entry.source.buffer], entry.source.offset);
    printer << " to ";
    llvm::ListSeparator comma;
    for (ArrayRef<Endpoint> rest = table->getDestinations(entry);
         !rest.empty();) {
      Endpoint first = rest.front();
      tiles.clear();
      while (!rest.empty() && rest.front().buffer == first.buffer &&
             rest.front().offset == first.offset)
        tiles.push_back(rest.consume_front().tile);
      printTiles(printer.getStream() << comma, tiles);
      printer << ' ';
      printBufferRef(printer, buffers[first.buffer], first.offset);
    }
  });
}

//===----------------------------------------------------------------------===//
// Schedules
//===----------------------------------------------------------------------===//

static ParseResult parseBaseWrite(AsmParser &parser,
                                  ScheduledBaseWrite &write) {
  uint32_t tile;
  if (parseTile(parser, tile) || parser.parseKeyword("base"))
    return failure();
  write.tile = tile;
  write.fromM6 = succeeded(parser.parseOptionalKeyword("m6"));
  return write.fromM6 ? success() : parser.parseKeyword("zero");
}

static ParseResult parseMessage(AsmParser &parser, ScheduledMessage &message) {
  if (parseNumber(parser, message.words, "a word count", 1) ||
      parser.parseKeyword("words") || parser.parseKeyword("of") ||
      parser.parseKeyword("transfer") ||
      parseNumber(parser, message.transfer, "a transfer") ||
      (succeeded(parser.parseOptionalKeyword("offset")) &&
       parseNumber(parser, message.offset, "an offset")))
    return failure();
  message.paired = succeeded(parser.parseOptionalKeyword("paired"));
  if (succeeded(parser.parseOptionalKeyword("via")) &&
      parseNumber(parser, message.relay.emplace(), "a position"))
    return failure();
  if (failed(parser.parseOptionalKeyword("only")))
    return success();
  std::vector<TileNumber> positions;
  if (parseTiles(parser, positions))
    return failure();
  llvm::append_range(message.receivers, positions);
  return success();
}

ParseResult exchange::parseSchedule(OpAsmParser &parser,
                                    Shared<Schedule> &schedule) {
  Schedule parsed;
  auto parseLine = [&]() -> ParseResult {
    uint32_t start;
    if (parser.parseKeyword("at") || parseNumber(parser, start, "a time") ||
        parser.parseColon())
      return failure();
    if (succeeded(parser.parseOptionalKeyword("tile"))) {
      parsed.baseWrites.emplace_back().start = start;
      return parseBaseWrite(parser, parsed.baseWrites.back());
    }
    parsed.messages.emplace_back().start = start;
    return parseMessage(parser, parsed.messages.back());
  };
  if (parseLines(parser, parseLine))
    return failure();
  schedule = std::move(parsed);
  return success();
}

static void printMessage(raw_ostream &os, const ScheduledMessage &message) {
  os << "at " << message.start << ": " << message.words << " words of transfer "
     << message.transfer;
  if (message.offset)
    os << " offset " << message.offset;
  if (message.paired)
    os << " paired";
  if (message.relay)
    os << " via " << *message.relay;
  if (!message.receivers.empty())
    printTiles(os << " only ",
               llvm::to_vector_of<TileNumber>(message.receivers));
}

void exchange::printSchedule(OpAsmPrinter &printer, Operation *,
                             const Shared<Schedule> &schedule) {
  size_t numMessages = schedule->messages.size();
  auto lines = llvm::seq(numMessages + schedule->baseWrites.size());
  printLines(printer, lines, [&](size_t line) {
    if (line < numMessages)
      return printMessage(printer.getStream(), schedule->messages[line]);
    auto [tile, start, fromM6] = schedule->baseWrites[line - numMessages];
    printer << "at " << start << ": tile " << tile << " base "
            << (fromM6 ? "m6" : "zero");
  });
}

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

ParseResult exchange::parseWorkTable(AsmParser &parser, WorkTable &work) {
  if (failed(parser.parseOptionalKeyword("work")))
    return success();
  SmallVector<std::array<int32_t, kNumWorkers>> words;
  auto parseWord = [&]() -> ParseResult {
    auto &ofWorker = words.emplace_back();
    if (failed(parser.parseOptionalLParen())) {
      int32_t common = 0;
      ParseResult result = parser.parseInteger(common);
      ofWorker.fill(common);
      return result;
    }
    for (auto [worker, value] : llvm::enumerate(ofWorker))
      if ((worker > 0 && parser.parseComma()) || parser.parseInteger(value))
        return failure();
    return parser.parseRParen();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseWord))
    return failure();
  for (int worker : llvm::seq(kNumWorkers))
    for (const auto &ofWorker : words)
      work.push_back(ofWorker[worker]);
  return success();
}

void exchange::printWorkTable(raw_ostream &os, ArrayRef<int32_t> work) {
  if (work.empty())
    return;
  size_t numWords = work.size() / kNumWorkers;
  os << " work [";
  llvm::interleaveComma(llvm::seq(numWords), os, [&](size_t word) {
    auto ofWorker = llvm::map_range(llvm::seq(kNumWorkers), [&](int worker) {
      return work[worker * numWords + word];
    });
    if (llvm::all_equal(ofWorker))
      os << work[word];
    else
      os << llvm::interleaved(ofWorker, ", ", "(", ")");
  });
  os << ']';
}

ParseResult exchange::parseCalls(OpAsmParser &parser,
                                 UnresolvedBuffers &buffers, ArrayAttr &kernels,
                                 Shared<CallTable> &table) {
  CallTable parsed;
  llvm::MapVector<Attribute, uint32_t> numbers;
  auto parseOperand = [&] {
    CallOperand &operand = parsed.back().operands.emplace_back();
    return failure(parseBufferRef(parser, buffers, operand) ||
                   parser.parseKeyword("size") ||
                   parseNumber(parser, operand.bytes, "a size"));
  };
  auto parseLine = [&]() -> ParseResult {
    CallGroup &group = parsed.emplace_back();
    StringAttr name;
    if (parser.parseKeyword("tiles") || parseTiles(parser, group.tiles) ||
        parser.parseColon() || parser.parseSymbolName(name))
      return failure();
    group.kernel =
        numbers.try_emplace(FlatSymbolRefAttr::get(name), numbers.size())
            .first->second;
    return failure(parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren,
                                                  parseOperand) ||
                   parseWorkTable(parser, group.work));
  };
  if (parseLines(parser, parseLine))
    return failure();
  kernels = parser.getBuilder().getArrayAttr(llvm::to_vector(numbers.keys()));
  table = std::move(parsed);
  return success();
}

void exchange::printCalls(OpAsmPrinter &printer, Operation *,
                          OperandRange buffers, ArrayAttr kernels,
                          const Shared<CallTable> &table) {
  printLines(printer, *table, [&](const CallGroup &group) {
    printer << "tiles ";
    printTiles(printer.getStream(), group.tiles);
    printer << ": " << kernels[group.kernel] << '(';
    llvm::interleaveComma(group.operands, printer, [&](CallOperand operand) {
      printBufferRef(printer, buffers[operand.buffer], operand.offset);
      printer << " size " << operand.bytes;
    });
    printer << ')';
    printWorkTable(printer.getStream(), group.work);
  });
}
