//===- EmptyResults.h - Results without elements ----------------*- C++ -*-===//

#ifndef TILE_FRONTEND_EMPTYRESULTS_H
#define TILE_FRONTEND_EMPTYRESULTS_H

#include "llvm/ADT/StringRef.h"

namespace tile::frontend {

/// On a result that only keeps the place of a tensor without elements, the type
/// of that tensor.
constexpr llvm::StringLiteral kEmptyAttrName = "tile.empty";

} // namespace tile::frontend

#endif // TILE_FRONTEND_EMPTYRESULTS_H
