//===- StartingState.h - Loads and offsets from .npy files ------*- C++ -*-===//
//
// Once a file is read, its option becomes "npy:" and the digest of its values.
// The run stores the values, and never needs the user's file again.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_UNIVERSE_RUN_STARTINGSTATE_H
#define TILE_LIB_UNIVERSE_RUN_STARTINGSTATE_H

#include "tile/Universe/RunDirectory.h"

namespace tile::universe {

class FileSink;

constexpr llvm::StringLiteral kInitialLoadsFile = "initial_loads.npy";
constexpr llvm::StringLiteral kInitialOffsetsFile = "initial_offsets.npy";

/// Returns whether the value of --prep or --offsets is the path of a file.
inline bool isNpyPath(StringRef text) {
  return text.ends_with_insensitive(".npy");
}
/// Returns whether it is that, or stands for a file that was read.
bool isGivenByFile(StringRef text);

using FileReader =
    function_ref<llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>(
        StringRef)>;

/// Reads the files that a user's options name.
llvm::Error readStartingState(Config &config, FileReader read);

/// Turns each path in the `options` of a resume into what `stored` would have
/// for that file.
llvm::Error digestStartingFiles(Json &options, Config stored);

/// Reads what a run has stored of them.
llvm::Error readStoredStartingState(Config &config, const RunDirectory &run);

/// Returns the files in which a run stores them, and writes those.
std::vector<std::string> getStartingFiles(const Config &config);
void writeStartingState(const Config &config, FileSink &sink);

/// Writes the offsets of all seams at the start, whether given or not.
void writeInitialOffsets(const Config &config, FileSink &sink);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_RUN_STARTINGSTATE_H
