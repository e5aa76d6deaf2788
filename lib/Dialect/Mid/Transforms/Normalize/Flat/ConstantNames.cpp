//===- ConstantNames.cpp - Fresh names for constants ----------------------===//

#include "tile/Dialect/Mid/Transforms/ConstantNames.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

ConstantNames::ConstantNames(func::FuncOp function, StringRef prefix)
    : prefix(prefix) {
  enter(function);
}

void ConstantNames::enter(func::FuncOp other) {
  function = other;
  for (unsigned number : llvm::seq(function.getNumArguments()))
    if (auto name = function.getArgAttrOfType<StringAttr>(
            number, MidDialect::NameAttrHelper::getNameStr()))
      reserve(name);
  function.walk([&](ConstantOp constant) { reserve(constant.getName()); });
}

std::string ConstantNames::take() {
  std::string name;
  do
    name = (prefix + Twine(next++)).str();
  while (used.contains(name));
  return name;
}

Value ConstantNames::create(OpBuilder &builder, Location location,
                            ElementsAttr value) {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(&function.front());
  return ConstantOp::create(builder, location, value.getType(), take(), value);
}
