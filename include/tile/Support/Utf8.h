//===- Utf8.h - Text that need not be UTF-8 ---------------------*- C++ -*-===//

#ifndef TILE_SUPPORT_UTF8_H
#define TILE_SUPPORT_UTF8_H

#include "tile/Support/LLVM.h"

#include <string>

namespace tile {

bool isUtf8(StringRef text);

/// Puts U+FFFD in the place of each sequence that is not UTF-8.
std::string repairUtf8(StringRef text);

} // namespace tile

#endif // TILE_SUPPORT_UTF8_H
