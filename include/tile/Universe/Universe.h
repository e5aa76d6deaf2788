//===- Universe.h - Runs, replays and verifies OPH universes ----*- C++ -*-===//
//
// These calls keep no global state, install no signal handler and print only to
// the stream they are given. They use a second core unless
// llvm::parallel::strategy allows one thread; results never depend on that.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_UNIVERSE_UNIVERSE_H
#define TILE_UNIVERSE_UNIVERSE_H

#include "tile/Support/JsonFwd.h"
#include "tile/Support/LLVM.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/JSON.h"

#include <atomic>

namespace tile::universe {

struct RunRequest {
  /// The options to set, under their keys in the `config` of run.json, as in
  /// `{{"level", 5}, {"track_intra", false}}`. The others take their defaults
  /// or, on a resume, the values that the run began with.
  llvm::json::Object options{};
  /// The directory to write: new or empty. A resume defaults to its own.
  std::string out;
  /// A run directory, or a checkpoint in one, to go on from.
  std::string resume;
  /// A law to run in place of the shipped one.
  std::string lawFile;
  /// Once this is true, the run saves itself after its sweep and returns.
  const std::atomic<bool> *stop = nullptr;
  /// Shows a progress bar, if it is a terminal.
  llvm::raw_ostream *progress = &llvm::nulls();

  /// `options`, as the kind of JSON that the rest of Tilestack uses.
  Json getOptions() const;
  void setOptions(const Json &object);
};

struct RunResult {
  std::string directory;
  /// The sweeps that the directory now holds, and those it is to hold.
  int64_t sweeps = 0, plannedSweeps = 0;
  /// The attempts made by this call, and their time in the compiled loop and in
  /// keeping cuts, identities, tapes and records.
  int64_t attempts = 0;
  double attemptSeconds = 0;

  bool isFinished() const { return sweeps == plannedSweeps; }
};

/// Starts or resumes a run, and writes its dataset.
llvm::Expected<RunResult> run(const RunRequest &request);

struct BatchResult {
  std::string directory;
  /// The finished runs that the directory now holds, and those it is to hold.
  int64_t runs = 0, plannedRuns = 0;

  bool isFinished() const { return runs == plannedRuns; }
};

/// Starts or resumes a matrix of pinned-dipole runs. The options have the keys
/// of the `config` in matrix.json. A resume is always in place.
llvm::Expected<BatchResult> runDipoles(const RunRequest &request);

/// The same for an ensemble, with the keys of the `config` in ensemble.json.
llvm::Expected<BatchResult> runEnsemble(const RunRequest &request);

/// Writes the record files of the sweeps `range`, given as "A:B", of the run in
/// `directory` to `out`/records.
llvm::Error replay(StringRef directory, StringRef range, StringRef out,
                   llvm::raw_ostream &progress = llvm::nulls());

struct Verdict {
  /// Each names a file and, where it has them, a field.
  std::vector<std::string> failures;
  int64_t files = 0, records = 0, cuts = 0, checkpoints = 0, tapes = 0;
  /// A matrix or an ensemble counts only its files and these.
  int64_t runs = 0;
};

/// Checks a finished run, matrix or ensemble against its manifest and by
/// executing it again.
llvm::Expected<Verdict> verify(StringRef directory,
                               llvm::raw_ostream &progress = llvm::nulls());

} // namespace tile::universe

#endif // TILE_UNIVERSE_UNIVERSE_H
