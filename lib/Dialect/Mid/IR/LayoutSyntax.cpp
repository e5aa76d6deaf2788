//===- LayoutSyntax.cpp - Prints and parses #mid.layout -------------------===//

#include "tile/Dialect/Mid/IR/MidAttributes.h"
#include "tile/Target/Machine/Machine.h"

#include "mlir/IR/DialectImplementation.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

using Delimiter = AsmParser::Delimiter;

/// Indexed by StorageOrder::Kind.
static constexpr StringLiteral kOrderNames[] = {"row_major", "left", "weight"};

//===----------------------------------------------------------------------===//
// Printing
//===----------------------------------------------------------------------===//

static void printExtents(AsmPrinter &printer, ArrayRef<int64_t> extents) {
  printer << '[';
  while (!extents.empty()) {
    size_t run = extents
                     .take_while([&](int64_t extent) {
                       return extent == extents.front();
                     })
                     .size();
    if (run > 1)
      printer << run << " * ";
    printer << extents.front();
    extents = extents.drop_front(run);
    printer << (extents.empty() ? "]" : ", ");
  }
}

/// Prints the stride of `tiles` after `prefix`, or the list if it has none.
static void printTiles(AsmPrinter &printer, const std::vector<int> &tiles,
                       const Twine &prefix = "") {
  int stride = tiles.size() > 1 ? tiles[1] : 0;
  if (tiles == getStridedTiles(tiles.size(), stride))
    printer << prefix << stride;
  else
    printer << '[' << ArrayRef(tiles) << ']';
}

void LayoutAttr::print(AsmPrinter &printer) const {
  const Layout &layout = getValue();
  auto printDims = [&](function_ref<void(const Partition &)> printDim) {
    printer << '[';
    llvm::interleaveComma(layout.dims, printer, printDim);
    printer << ']';
  };

  printer << '<';
  printDims([&](const Partition &dim) { printExtents(printer, dim.extents); });
  printer << ", " << (layout.order.transposed ? "transposed " : "")
          << kOrderNames[static_cast<int>(layout.order.kind)];
  if (layout.order.kind != StorageOrder::Kind::RowMajor)
    printer << ' ' << layout.order.grain;
  printer << ", tiles ";
  printDims([&](const Partition &dim) { printTiles(printer, dim.tiles); });
  if (layout.first != 0)
    printer << ", first " << layout.first;
  if (layout.zeroPadding ||
      llvm::any_of(layout.dims, [](auto &dim) { return dim.pad != 1; })) {
    printer << ", pad ";
    printDims([&](const Partition &dim) { printer << dim.pad; });
    printer << (layout.zeroPadding ? " zero" : " undefined");
  }
  if (layout.spread || layout.replicas != std::vector{0}) {
    printer << (layout.spread ? ", spread " : ", copies ");
    printTiles(printer, layout.replicas,
               Twine(layout.replicas.size()) + " by ");
  }
  printer << '>';
}

//===----------------------------------------------------------------------===//
// Parsing
//===----------------------------------------------------------------------===//

/// Bounds a count or a stride before anything is sized or multiplied by it.
static ParseResult checkCount(AsmParser &parser, int64_t count) {
  if (count < 0 || count > kNumTiles)
    return parser.emitError(parser.getCurrentLocation())
           << "expected a number from 0 to " << kNumTiles << ", got " << count;
  return success();
}

static ParseResult parseExtents(AsmParser &parser,
                                std::vector<int64_t> &extents) {
  return parser.parseCommaSeparatedList(Delimiter::Square, [&] {
    int64_t run = 1, extent = 0;
    if (parser.parseInteger(extent))
      return failure();
    if (succeeded(parser.parseOptionalStar())) {
      run = extent;
      if (checkCount(parser, run) || parser.parseInteger(extent))
        return failure();
    }
    extents.insert(extents.end(), run, extent);
    return success();
  });
}

/// Parses a list of tile offsets, or a stride for `count` of them. Without a
/// count, the stride comes as "count by stride".
static ParseResult parseTiles(AsmParser &parser, std::vector<int> &tiles,
                              std::optional<int64_t> count = std::nullopt) {
  tiles.clear();
  if (succeeded(parser.parseOptionalLSquare()))
    return failure(parser.parseCommaSeparatedList([&] {
      return parser.parseInteger(tiles.emplace_back());
    }) || parser.parseRSquare());
  int stride = 0;
  if (!count &&
      (parser.parseInteger(count.emplace()) || parser.parseKeyword("by")))
    return failure();
  if (checkCount(parser, *count) || parser.parseInteger(stride) ||
      checkCount(parser, stride))
    return failure();
  tiles = getStridedTiles(*count, stride);
  return success();
}

static ParseResult parseOrder(AsmParser &parser, StorageOrder &order) {
  order.transposed = succeeded(parser.parseOptionalKeyword("transposed"));
  for (auto [kind, name] : llvm::enumerate(kOrderNames)) {
    if (failed(parser.parseOptionalKeyword(name)))
      continue;
    order.kind = static_cast<StorageOrder::Kind>(kind);
    return failure(order.kind != StorageOrder::Kind::RowMajor &&
                   parser.parseInteger(order.grain));
  }
  return parser.emitError(parser.getCurrentLocation(),
                          "expected 'row_major', 'left' or 'weight'");
}

/// Parses a list with one entry for each dimension of `layout`.
static ParseResult
parsePerDim(AsmParser &parser, Layout &layout,
            llvm::function_ref<ParseResult(Partition &)> parse) {
  if (parser.parseLSquare())
    return failure();
  for (auto [number, dim] : llvm::enumerate(layout.dims))
    if ((number > 0 && parser.parseComma()) || parse(dim))
      return failure();
  return parser.parseRSquare();
}

static ParseResult parseClause(AsmParser &parser, Layout &layout) {
  if (succeeded(parser.parseOptionalKeyword("first")))
    return parser.parseInteger(layout.first);
  if (succeeded(parser.parseOptionalKeyword("pad"))) {
    if (parsePerDim(parser, layout, [&](Partition &dim) {
          return parser.parseInteger(dim.pad);
        }))
      return failure();
    layout.zeroPadding = succeeded(parser.parseOptionalKeyword("zero"));
    return failure(!layout.zeroPadding &&
                   parser.parseKeyword("undefined", " or 'zero'"));
  }
  layout.spread = succeeded(parser.parseOptionalKeyword("spread"));
  if (!layout.spread &&
      parser.parseKeyword("copies", ", 'spread', 'pad' or 'first'"))
    return failure();
  return parseTiles(parser, layout.replicas);
}

Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  SMLoc location = parser.getCurrentLocation();
  Layout layout;
  auto parseDim = [&] {
    return parseExtents(parser, layout.dims.emplace_back().extents);
  };
  auto parseDimTiles = [&](Partition &dim) {
    return parseTiles(parser, dim.tiles, dim.size());
  };
  if (parser.parseLess() ||
      parser.parseCommaSeparatedList(Delimiter::Square, parseDim) ||
      parser.parseComma() || parseOrder(parser, layout.order) ||
      parser.parseComma() || parser.parseKeyword("tiles") ||
      parsePerDim(parser, layout, parseDimTiles))
    return {};
  while (succeeded(parser.parseOptionalComma()))
    if (parseClause(parser, layout))
      return {};
  if (parser.parseGreater())
    return {};
  return parser.getChecked<LayoutAttr>(location, parser.getContext(), layout);
}
