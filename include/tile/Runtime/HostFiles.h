//===- HostFiles.h - The packed files that a loader takes -------*- C++ -*-===//
//
// For running a package on a card, under the peer's `host-run`, and for
// standing in for that.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_HOSTFILES_H
#define TILE_RUNTIME_HOSTFILES_H

#include "tile/Runtime/LoadedProgram.h"

namespace tile {

/// Writes to `folder` the package, and the input file of each host call that a
/// run of the selected entry point needs. All inputs must be set. The commands
/// that use the files go to `log`. The folder is made if need be, and its other
/// files stay; none of `sources` may be replaced.
llvm::Error writeHostFiles(LoadedProgram &program, StringRef folder,
                           ArrayRef<std::string> sources,
                           llvm::raw_ostream &log);

/// Gives `program` its results from a loader's output files: that of
/// the run for each pass, and then perhaps that of `read_status` for each. A
/// fault that they report is an error.
llvm::Error readHostFiles(LoadedProgram &program, ArrayRef<std::string> paths);

/// A command line of `host-run`.
struct HostRun {
  /// The names of the calls to make, in order.
  std::vector<std::string> calls;
  /// Each is `CALL=PATH`.
  std::vector<std::string> inputs, outputs;
};

/// Does on a simulated card what `host-run` does on a real one, and returns the
/// sum of all calls. The files are written only if every call succeeds.
llvm::Expected<Report> runHostCalls(const Package &package, const HostRun &run);

/// The path in `CALL=PATH`.
inline StringRef getHostFilePath(StringRef argument) {
  return argument.split('=').second;
}

} // namespace tile

#endif // TILE_RUNTIME_HOSTFILES_H
