//===- Locations.h - Where an op was written, as text -----------*- C++ -*-===//

#ifndef TILE_SUPPORT_IR_LOCATIONS_H
#define TILE_SUPPORT_IR_LOCATIONS_H

#include "mlir/IR/Location.h"

namespace tile {

/// "FILE:LINE:COLUMN" for the first place that `location` names, if any.
std::optional<std::string> describePlace(mlir::Location location);

/// `message`, after that place and a colon.
std::string addPlace(mlir::Location location, const llvm::Twine &message);

} // namespace tile

#endif // TILE_SUPPORT_IR_LOCATIONS_H
