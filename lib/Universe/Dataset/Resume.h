//===- Resume.h - Where a run starts, and what it takes over ----*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DATASET_RESUME_H
#define TILE_LIB_UNIVERSE_DATASET_RESUME_H

#include "Checkpoint.h"
#include "RunWriter.h"
#include "tile/Universe/Universe.h"

namespace tile::universe {

/// A request, checked and resolved.
struct Start {
  static llvm::Expected<Start> find(const RunRequest &request);

  /// Returns whether the request asks for nothing that is not there already.
  bool isFinished() const { return isInPlace && !continues; }

  /// Checks that the checkpoint and the files that it lists are as they were
  /// written.
  llvm::Error checkFiles() const;

  /// Records the plan, and leaves exactly the files of `contents` and of the
  /// checkpoint in the output.
  llvm::Error takeOver(const Contents &contents, RunWriter &writer) const;

  RunPlan plan;
  std::string out;
  /// The run to resume, if any.
  std::optional<RunDirectory> source;
  /// Without a checkpoint, the run starts from its preparation.
  std::optional<Checkpoint> checkpoint;
  bool isInPlace = false;
  bool continues = true;
  /// A resume in place holds its directory from before it reads it.
  std::unique_ptr<RunWriter> writer;
  /// The source records no options, so that those given may be wrong.
  bool isUnrecorded = false;

private:
  /// Returns the files that the run takes over.
  std::vector<std::string> listFiles(const Contents &contents) const;
};

void removeCheckpoint(const Checkpoint &checkpoint, RunWriter &writer);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_DATASET_RESUME_H
