//===- MidDialect.cpp - The mid dialect's generated code ------------------===//

#include "NestSyntax.h"
#include "ValueSyntax.h"

#include "tile/Dialect/Mid/IR/MidAttentionOps.h"
#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidFlatOps.h"
#include "tile/Dialect/Mid/IR/MidLayerOps.h"
#include "tile/Dialect/Mid/IR/MidOrderingOps.h"
#include "tile/Dialect/Mid/IR/MidRecipeOps.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Frontend/MixedOps.h"
#include "tile/Support/IR/Syntax.h"
#include "tile/Target/Layout/Limits.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile::mid;

#include "tile/Dialect/Mid/IR/MidDialect.cpp.inc"

void tile::mid::printConstantValue(OpAsmPrinter &printer, Operation *,
                                   ElementsAttr value, Type type) {
  if (value)
    printer << "= " << value;
  else
    printer << ": " << type;
}

ParseResult tile::mid::parseConstantValue(OpAsmParser &parser,
                                          ElementsAttr &value, Type &type) {
  if (failed(parser.parseOptionalEqual()))
    return parser.parseColonType(type);
  if (parser.parseAttribute(value))
    return failure();
  type = value.getType();
  return success();
}

#define GET_OP_CLASSES
#include "tile/Dialect/Mid/IR/MidOps.cpp.inc"

namespace {
/// Layouts are long and much repeated, so they print once, as aliases.
struct MidAsmInterface : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attribute, raw_ostream &os) const override {
    if (!isa<LayoutAttr>(attribute))
      return AliasResult::NoAlias;
    os << "layout";
    return AliasResult::FinalAlias;
  }
};

struct MidMixedOpsInterface : tile::frontend::MixedOpsInterface {
  using MixedOpsInterface::MixedOpsInterface;

  Role getRole(Operation *op) const override {
    return isa<LoadOp>(op)     ? Role::Load
           : isa<StoreOp>(op)  ? Role::Store
           : isa<AssertOp>(op) ? Role::Assertion
           : isa<RepeatOp>(op) ? Role::Loop
                               : Role::Other;
  }

  Value createLoad(OpBuilder &builder, Operation *op) const override {
    auto store = cast<StoreOp>(op);
    return LoadOp::create(builder, store.getLoc(), store.getHeldType(),
                          store.getGlobals());
  }

  StringAttr getTensorName(Operation *op) const override {
    auto constant = dyn_cast<ConstantOp>(op);
    return constant ? constant.getNameAttr() : nullptr;
  }
};
} // namespace

void MidDialect::initialize() {
  registerAttributes();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Mid/IR/MidOps.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Mid/IR/MidEntryOps.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Mid/IR/MidFlatOps.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Mid/IR/MidOrderingOps.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Mid/IR/MidAttentionOps.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Mid/IR/MidRecipeOps.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Mid/IR/MidWindowOps.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Mid/IR/MidLayerOps.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Mid/IR/MidStateOps.cpp.inc"
      >();
  addInterfaces<MidAsmInterface, MidMixedOpsInterface>();
}

Operation *MidDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                           Type type, Location location) {
  return arith::ConstantOp::materialize(builder, value, type, location);
}
