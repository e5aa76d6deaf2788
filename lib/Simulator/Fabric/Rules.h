//===- Rules.h - Checking tiles and reporting broken rules ------*- C++ -*-===//
//
// Inside the simulator tile numbers are physical. Messages print logical ones.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SIMULATOR_FABRIC_RULES_H
#define TILE_LIB_SIMULATOR_FABRIC_RULES_H

#include "tile/Support/Error.h"
#include "tile/Support/LLVM.h"

namespace tile::sim {

using llvm::Error;
using llvm::Expected;

/// Returns "[rule] tile 3: what".
Error breach(StringRef rule, int tile, const llvm::Twine &what);
/// Returns "[rule] tile 3, time 7: what", for a time in the tile's row.
Error breach(StringRef rule, int tile, int64_t time, const llvm::Twine &what);

/// How many indices in a row one thread of `forEach` takes.
size_t getBatchSize(size_t count);
/// Runs `body` on 0 to `count` - 1 in parallel.
void forEach(size_t count, function_ref<void(size_t)> body);
/// The same for a body that can fail. Returns the error of the lowest index
/// that does, which no thread count changes.
Error checkEach(size_t count, function_ref<Error(size_t)> body);

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_FABRIC_RULES_H
