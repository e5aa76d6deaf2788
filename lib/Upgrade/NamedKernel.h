//===- NamedKernel.h - A kernel as version 1001 names it --------*- C++ -*-===//

#ifndef TILE_LIB_UPGRADE_NAMEDKERNEL_H
#define TILE_LIB_UPGRADE_NAMEDKERNEL_H

#include "tile/Support/LLVM.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

#include <map>

namespace tile::upgrade {

/// A text such as `gemm_f16<rows 4, inner 32, columns 32>`.
struct NamedKernel {
  std::string name;
  /// Without their quotes.
  llvm::StringMap<std::string> arguments;

  /// Empty for an argument that is left out.
  StringRef operator[](StringRef argument) const {
    auto found = arguments.find(argument);
    return found == arguments.end() ? StringRef() : StringRef(found->second);
  }
};

/// By the address that programs call.
using KernelTable = std::map<uint32_t, NamedKernel>;

/// `bytes` are a file that `readPackageFields` has accepted.
llvm::Expected<KernelTable> readKernelTable(StringRef bytes);

} // namespace tile::upgrade

#endif // TILE_LIB_UPGRADE_NAMEDKERNEL_H
