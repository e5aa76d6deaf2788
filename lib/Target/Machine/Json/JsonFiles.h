//===- JsonFiles.h - What the PROBLEM and ROWS files share ------*- C++ -*-===//

#ifndef TILE_LIB_TARGET_MACHINE_JSON_JSONFILES_H
#define TILE_LIB_TARGET_MACHINE_JSON_JSONFILES_H

#include "tile/Support/Error.h"
#include "tile/Support/File.h"
#include "tile/Support/Gzip.h"
#include "tile/Target/Machine/Machine.h"

#include "llvm/ADT/STLExtras.h"

namespace tile {

inline llvm::Error checkTile(uint32_t tile) {
  if (tile >= kNumTiles)
    return makeError("tile {0} does not exist; the tiles are 0 to {1}", tile,
                     kNumTiles - 1);
  return llvm::Error::success();
}

inline void printList(ArrayRef<uint32_t> values, llvm::raw_ostream &os) {
  os << '[';
  llvm::interleave(values, os, ",");
  os << ']';
}

inline llvm::Error writeJson(StringRef path,
                             function_ref<void(llvm::raw_ostream &)> print) {
  if (!path.ends_with(".gz"))
    return writeFile(path, print);
  std::string text;
  llvm::raw_string_ostream textStream(text);
  print(textStream);
  return writeFile(path, [&](llvm::raw_ostream &os) { gzip(text, os); });
}

} // namespace tile

#endif // TILE_LIB_TARGET_MACHINE_JSON_JSONFILES_H
