//===- CallFiles.h - Writes recorded kernel calls to a folder ---*- C++ -*-===//

#ifndef TILE_RUNTIME_CALLFILES_H
#define TILE_RUNTIME_CALLFILES_H

#include "tile/Simulator/Processor/Case.h"

namespace tile {

/// Writes each case to a .json file that is named after its note. The folder is
/// made if need be, and its other files stay.
llvm::Error writeCallFiles(StringRef folder, ArrayRef<processor::Case> calls);

} // namespace tile

#endif // TILE_RUNTIME_CALLFILES_H
