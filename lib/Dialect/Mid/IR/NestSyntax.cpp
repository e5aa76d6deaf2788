//===- NestSyntax.cpp - The custom syntax of mid.nest ---------------------===//

#include "NestSyntax.h"

#include "tile/Dialect/Mid/IR/MidAttributes.h"

using namespace mlir;
using namespace tile::mid;

static void printNumber(AsmPrinter &printer, int64_t number) {
  if (ShapedType::isDynamic(number))
    printer << '?';
  else
    printer << number;
}

static ParseResult parseNumber(AsmParser &parser, int64_t &number) {
  number = ShapedType::kDynamic;
  if (succeeded(parser.parseOptionalQuestion()))
    return success();
  return parser.parseInteger(number);
}

static void printNumbers(AsmPrinter &printer, ArrayRef<int64_t> numbers) {
  printer << '[';
  llvm::interleaveComma(numbers, printer,
                        [&](int64_t number) { printNumber(printer, number); });
  printer << ']';
}

static ParseResult parseNumbers(AsmParser &parser,
                                SmallVectorImpl<int64_t> &numbers) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    return parseNumber(parser, numbers.emplace_back());
  });
}

void tile::mid::printTrips(OpAsmPrinter &printer, Operation *,
                           DenseI64ArrayAttr trips) {
  printNumbers(printer, trips);
}

ParseResult tile::mid::parseTrips(OpAsmParser &parser,
                                  DenseI64ArrayAttr &trips) {
  SmallVector<int64_t> numbers;
  if (parseNumbers(parser, numbers))
    return failure();
  trips = parser.getBuilder().getDenseI64ArrayAttr(numbers);
  return success();
}

void StreamAttr::print(AsmPrinter &printer) const {
  printer << "<at ";
  printNumber(printer, getStart());
  printer << " by ";
  printNumbers(printer, getSteps());
  if (getGranule())
    printer << " granule " << getGranule();
  if (getGathered())
    printer << " gathered";
  printer << '>';
}

Attribute StreamAttr::parse(AsmParser &parser, Type) {
  int64_t start = 0;
  SmallVector<int64_t> steps;
  unsigned granule = 0;
  if (parser.parseLess() || parser.parseKeyword("at") ||
      parseNumber(parser, start) || parser.parseKeyword("by") ||
      parseNumbers(parser, steps) ||
      (succeeded(parser.parseOptionalKeyword("granule")) &&
       parser.parseInteger(granule)))
    return {};
  bool gathered = succeeded(parser.parseOptionalKeyword("gathered"));
  if (parser.parseGreater())
    return {};
  return get(parser.getContext(), start, steps, granule, gathered);
}
