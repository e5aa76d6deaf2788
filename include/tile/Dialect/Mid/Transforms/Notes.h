//===- Notes.h - What the report tells of a compilation ---------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_NOTES_H
#define TILE_DIALECT_MID_TRANSFORMS_NOTES_H

#include "mlir/IR/BuiltinOps.h"

namespace tile::mid {

/// Appends to the module's `mid.notes`.
inline void addNote(mlir::ModuleOp module, const llvm::Twine &note) {
  llvm::SmallVector<mlir::Attribute> notes;
  if (auto earlier = module->getAttrOfType<mlir::ArrayAttr>("mid.notes"))
    llvm::append_range(notes, earlier);
  notes.push_back(mlir::StringAttr::get(module.getContext(), note));
  module->setAttr("mid.notes",
                  mlir::ArrayAttr::get(module.getContext(), notes));
}

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_NOTES_H
