//===- OPHDialect.cpp - The oph dialect and its syntax --------------------===//

#include "tile/Dialect/OPH/IR/OPHOps.h"
#include "tile/Support/IR/Syntax.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile::oph;

using UnresolvedOperand = OpAsmParser::UnresolvedOperand;

static ParseResult parseLayerBody(OpAsmParser &parser, Region &region) {
  SmallVector<OpAsmParser::Argument> arguments;
  return failure(parser.parseArgumentList(arguments,
                                          AsmParser::Delimiter::Paren,
                                          /*allowType=*/true) ||
                 parser.parseRegion(region, arguments));
}

static void printLayerBody(OpAsmPrinter &printer, Operation *, Region &region) {
  printer << '(';
  llvm::interleaveComma(
      region.getArguments(), printer,
      [&](BlockArgument argument) { printer.printRegionArgument(argument); });
  printer << ") ";
  printer.printRegion(region, /*printEntryBlockArgs=*/false);
}

static ParseResult parseColumns(OpAsmParser &parser, ArrayAttr &columns,
                                SmallVectorImpl<UnresolvedOperand> &values,
                                SmallVectorImpl<Type> &types) {
  SmallVector<StringRef> names;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, [&] {
        return failure(parser.parseKeyword(&names.emplace_back()) ||
                       parser.parseEqual() ||
                       parser.parseOperand(values.emplace_back()) ||
                       parser.parseColonType(types.emplace_back()));
      }))
    return failure();
  columns = parser.getBuilder().getStrArrayAttr(names);
  return success();
}

static void printColumns(OpAsmPrinter &printer, Operation *, ArrayAttr columns,
                         OperandRange values, TypeRange) {
  printer << '(';
  llvm::interleaveComma(
      llvm::zip(columns.getAsValueRange<StringAttr>(), values), printer,
      [&](auto column) {
        auto [name, value] = column;
        printer << name << " = " << value << " : " << value.getType();
      });
  printer << ')';
}

#include "tile/Dialect/OPH/IR/OPHDialect.cpp.inc"
#include "tile/Dialect/OPH/IR/OPHEnums.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/OPH/IR/OPHTypes.cpp.inc"
#define GET_OP_CLASSES
#include "tile/Dialect/OPH/IR/OPHOps.cpp.inc"

void OPHDialect::initialize() {
  addTypes<SiteType>();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/OPH/IR/OPHOps.cpp.inc"
      >();
}

Operation *OPHDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                           Type type, Location location) {
  return arith::ConstantOp::materialize(builder, value, type, location);
}
