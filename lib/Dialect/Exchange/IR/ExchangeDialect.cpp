//===- ExchangeDialect.cpp - The exchange dialect's generated code --------===//

#include "TableFormats.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile;
using namespace tile::exchange;

static ParseResult parsePosition(OpAsmParser &parser, IntegerAttr &position) {
  int32_t value;
  OptionalParseResult result = parser.parseOptionalInteger(value);
  if (!result.has_value())
    return success();
  if (succeeded(*result))
    position = parser.getBuilder().getI32IntegerAttr(value);
  return *result;
}

static void printPosition(OpAsmPrinter &printer, Operation *,
                          IntegerAttr position) {
  if (position)
    printer << ' ' << position.getInt();
}

#include "tile/Dialect/Exchange/IR/ExchangeDialect.cpp.inc"
#include "tile/Dialect/Exchange/IR/ExchangeEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "tile/Dialect/Exchange/IR/ExchangeAttributes.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/Exchange/IR/ExchangeTypes.cpp.inc"

#define GET_OP_CLASSES
#include "tile/Dialect/Exchange/IR/ExchangeOps.cpp.inc"

Attribute KernelAttr::parse(AsmParser &parser, Type) {
  Kernel kernel;
  if (parser.parseLess() || parseKernel(parser, kernel) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), kernel);
}

void KernelAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printKernel(printer, getValue());
  printer << '>';
}

void ExchangeDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "tile/Dialect/Exchange/IR/ExchangeAttributes.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "tile/Dialect/Exchange/IR/ExchangeTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Exchange/IR/ExchangeOps.cpp.inc"
      >();
}
