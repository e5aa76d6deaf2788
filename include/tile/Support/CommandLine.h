//===- CommandLine.h - Options that take several files ----------*- C++ -*-===//

#ifndef TILE_SUPPORT_COMMANDLINE_H
#define TILE_SUPPORT_COMMANDLINE_H

#include "tile/Support/LLVM.h"

namespace tile {

/// Rewrites `--option a.npy b.npy`, as a shell's wildcard gives it, to the
/// `--option a.npy --option b.npy` that llvm::cl takes. This applies to the
/// `options`, spelled with their dashes, and to files with the `extensions`.
SmallVector<const char *> repeatListOptions(ArrayRef<const char *> arguments,
                                            ArrayRef<const char *> options,
                                            ArrayRef<StringRef> extensions);

} // namespace tile

#endif // TILE_SUPPORT_COMMANDLINE_H
