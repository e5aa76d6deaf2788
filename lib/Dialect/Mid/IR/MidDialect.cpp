//===- MidDialect.cpp - The mid dialect's generated code ------------------===//

#include "tile/Dialect/Mid/IR/MidOps.h"

using namespace mlir;
using namespace tile::mid;

#include "tile/Dialect/Mid/IR/MidDialect.cpp.inc"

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
} // namespace

void MidDialect::initialize() {
  registerAttributes();
  addOperations<
#define GET_OP_LIST
#include "tile/Dialect/Mid/IR/MidOps.cpp.inc"
      >();
  addInterfaces<MidAsmInterface>();
}
