//===- FileNames.h - Files that are named after a package's text -*- C++ -*-==//

#ifndef TILE_LIB_RUNTIME_FILENAMES_H
#define TILE_LIB_RUNTIME_FILENAMES_H

#include "tile/Support/LLVM.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <algorithm>

namespace tile {

/// A name comes from a package, so it may hold anything. The stem is plain, and
/// not yet `taken`.
inline std::string makeStem(StringRef name, llvm::StringSet<> &taken) {
  constexpr size_t kLongestStem = 100;
  std::string plain = name.take_front(kLongestStem).lower();
  std::ranges::replace_if(plain, std::not_fn(llvm::isAlnum), '_');
  std::string stem = plain;
  for (int number = 2; !taken.insert(stem).second; ++number)
    stem = plain + "-" + llvm::itostr(number);
  return stem;
}

} // namespace tile

#endif // TILE_LIB_RUNTIME_FILENAMES_H
