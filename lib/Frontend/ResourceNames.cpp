//===- ResourceNames.cpp - The names of a model's resources ---------------===//

#include "tile/Frontend/ResourceNames.h"

#include "tile/Frontend/MixedOps.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace tile;
using namespace tile::frontend;

/// Adds the names that `op` gives to arguments, to a global or to a constant.
static void addTensorNames(Operation *op, llvm::StringSet<> &names) {
  auto add = [&](Attribute attribute) {
    if (auto name = dyn_cast_if_present<StringAttr>(attribute))
      names.insert(name);
  };
  if (auto function = dyn_cast<FunctionOpInterface>(op)) {
    for (unsigned number : llvm::seq(function.getNumArguments()))
      add(function.getArgAttr(number, "mid.name"));
  } else if (auto global = dyn_cast<SymbolOpInterface>(op);
             global && !isa<ModuleOp>(op)) {
    add(global.getNameAttr());
  } else if (const auto *mixed = MixedOpsInterface::find(op)) {
    add(mixed->getTensorName(op));
  }
}

std::vector<NamedResource> frontend::listResources(ModuleOp module) {
  std::vector<NamedResource> resources;
  llvm::StringSet<> used;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    addTensorNames(op, used);
    DenseResourceElementsAttr value;
    if (op->getNumResults() != 1 || !matchPattern(op, m_Constant(&value)))
      return;
    resources.push_back({op, value, value.getRawHandle().getKey().str()});
    used.insert(resources.back().name);
  });

  int next = 0;
  for (NamedResource &resource : resources) {
    // A context that has read several files numbers the keys that they share.
    if (!StringRef(resource.name).starts_with("__elided__"))
      continue;
    do
      resource.name = "const" + std::to_string(next++);
    while (used.contains(resource.name));
  }
  return resources;
}
