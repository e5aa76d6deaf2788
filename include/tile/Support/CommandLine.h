//===- CommandLine.h - What the main of every tool does ---------*- C++ -*-===//

#ifndef TILE_SUPPORT_COMMANDLINE_H
#define TILE_SUPPORT_COMMANDLINE_H

#include "tile/Support/LLVM.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace tile {

constexpr unsigned kMostThreads = 256;

struct Tool {
  /// What --help starts with: the tool's purpose, and examples.
  StringRef overview;
  /// The options that --help lists. The others are left to --help-hidden.
  llvm::cl::OptionCategory &category;
  /// The names of LLVM's and MLIR's options that it lists with them.
  std::vector<StringRef> borrowedOptions;
  /// Whether to add --threads, which sets llvm::parallel::strategy.
  bool hasThreads = true;
  /// Options, spelled with their dashes, that several files with these
  /// extensions may follow, as a shell's wildcard gives them.
  std::vector<const char *> listOptions;
  std::vector<StringRef> listExtensions;
};

/// Parses the command line, calls `run`, prints its error and returns the exit
/// status. A full disk and a lack of memory are errors too, not signals.
int runTool(int argc, char **argv, const Tool &tool,
            function_ref<llvm::Error()> run);

/// An error that `runTool` does not print, as diagnostics have said it all.
llvm::Error makeDiagnosedError();

/// Fails with "--name `reason`" if one of `options` was given.
llvm::Error refuseOptions(ArrayRef<const llvm::cl::Option *> options,
                          const llvm::Twine &reason);

} // namespace tile

#endif // TILE_SUPPORT_COMMANDLINE_H
