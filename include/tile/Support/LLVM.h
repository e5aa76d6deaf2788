//===- LLVM.h - The LLVM names that Tilestack uses unqualified --*- C++ -*-===//

#ifndef TILE_SUPPORT_LLVM_H
#define TILE_SUPPORT_LLVM_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace tile {

using llvm::ArrayRef;
using llvm::function_ref;
using llvm::MutableArrayRef;
using llvm::SmallVector;
using llvm::SmallVectorImpl;
using llvm::StringRef;

} // namespace tile

#endif // TILE_SUPPORT_LLVM_H
