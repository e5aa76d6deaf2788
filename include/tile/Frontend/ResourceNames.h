//===- ResourceNames.h - The names of a model's resources -------*- C++ -*-===//

#ifndef TILE_FRONTEND_RESOURCENAMES_H
#define TILE_FRONTEND_RESOURCENAMES_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinOps.h"

#include <string>
#include <vector>

namespace tile::frontend {

/// A constant that holds a resource, and the name by which users give it.
struct NamedResource {
  mlir::Operation *op;
  mlir::DenseResourceElementsAttr value;
  std::string name;
};

/// Those of a module as it was parsed, in file order. A resource without a key
/// is the next `constN` that names no other tensor of the module.
std::vector<NamedResource> listResources(mlir::ModuleOp module);

} // namespace tile::frontend

#endif // TILE_FRONTEND_RESOURCENAMES_H
