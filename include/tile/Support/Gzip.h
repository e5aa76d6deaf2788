//===- Gzip.h - Data in the gzip format -------------------------*- C++ -*-===//

#ifndef TILE_SUPPORT_GZIP_H
#define TILE_SUPPORT_GZIP_H

#include "tile/Support/LLVM.h"

#include "llvm/Support/Error.h"

#include <string>

namespace tile {

bool isGzip(StringRef bytes);

void gzip(StringRef data, llvm::raw_ostream &os);

/// Fails on data that is cut short or corrupt, or that holds more than 1 GiB.
llvm::Expected<std::string> gunzip(StringRef compressed);

} // namespace tile

#endif // TILE_SUPPORT_GZIP_H
