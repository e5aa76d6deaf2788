//===- C600ToPackage.h - Between encoded c600 IR and packages ---*- C++ -*-===//

#ifndef TILE_CONVERSION_C600TOPACKAGE_C600TOPACKAGE_H
#define TILE_CONVERSION_C600TOPACKAGE_C600TOPACKAGE_H

#include "tile/Package/Pipeline.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace tile::c600 {

/// Returns the verified package that an encoded module describes, or emits a
/// diagnostic.
mlir::FailureOr<Package> translateToPackage(mlir::ModuleOp module);
/// The same for a module that may hold one for each of several cards.
mlir::FailureOr<Pipeline> translateToPipeline(mlir::ModuleOp module);

/// Returns a module that translates to `package` again, or null after a
/// diagnostic. `package` must verify. Every op gets `location`.
mlir::OwningOpRef<mlir::ModuleOp> translateFromPackage(const Package &package,
                                                       mlir::Location location);

} // namespace tile::c600

#endif // TILE_CONVERSION_C600TOPACKAGE_C600TOPACKAGE_H
