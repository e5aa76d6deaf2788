//===- ExchangeDialect.cpp - The exchange dialect and its attributes ------===//

#include "TableFormats.h"

#include "tile/Placement/Mapping.h"
#include "tile/Target/Supervisor/MemoryMap.h"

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

LogicalResult ExchangeDialect::verifyOperationAttribute(Operation *op,
                                                        NamedAttribute named) {
  StringAttr name = named.getName();
  auto complain = [&] { return emitError(op->getLoc()) << name << " "; };
  if (name == getFinalistsAttrHelper().getName()) {
    auto finalists = dyn_cast<ArrayAttr>(named.getValue());
    if (!finalists || !llvm::all_of(finalists, llvm::IsaPred<FinalistAttr>))
      return complain() << "must be an array of #exchange.finalist";
    return success();
  }
  if (!isa<func::FuncOp>(op))
    return complain() << "belongs on a function";

  if (name == getMappingAttrHelper().getName()) {
    auto mapping = dyn_cast<DenseI32ArrayAttr>(named.getValue());
    if (!mapping)
      return complain() << "must be an array<i32>";
    if (llvm::Error error = verifyMapping(
            SmallVector<int64_t>(mapping.asArrayRef()), mid::getNumTiles(op)))
      return complain() << llvm::toString(std::move(error));
    return success();
  }
  bool isSupportEnd = name == getSupportEndAttrHelper().getName();
  if (!isSupportEnd && name != getModelledCyclesAttrHelper().getName())
    return complain() << "is not an attribute of the exchange dialect";
  auto number = dyn_cast<IntegerAttr>(named.getValue());
  if (!number || !number.getType().isSignlessInteger(64))
    return complain() << "must be an i64";
  int64_t end = number.getInt();
  if (isSupportEnd && (end < kStacksEnd || end > kLoadableEnd ||
                       end % kExecutableElementBytes != 0))
    return complain() << "must be a multiple of 16 KiB, from the end of the "
                         "stacks' element to that of SRAM";
  return success();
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
