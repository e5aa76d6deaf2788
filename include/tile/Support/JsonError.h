//===- JsonError.h - What the JSON library throws, as an error --*- C++ -*-===//

#ifndef TILE_SUPPORT_JSONERROR_H
#define TILE_SUPPORT_JSONERROR_H

#include "tile/Support/Error.h"

#include <exception>

namespace tile {

/// Leaves out the library's own code, with which the message starts.
inline llvm::Error makeJsonError(const std::exception &exception) {
  return makeError("{0}", StringRef(exception.what()).split("] ").second);
}

} // namespace tile

#endif // TILE_SUPPORT_JSONERROR_H
