//===- Universe.h - Runs OPH universes from C ---------------------*- C -*-===//

#ifndef TILE_C_UNIVERSE_H
#define TILE_C_UNIVERSE_H

#include "tile-c/Support.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Lets another thread, or a signal handler, end a run early.
typedef struct TileStop TileStop;

/// Gives NULL for lack of memory.
TileStop *tileStopCreate(void);
/// Has the run save itself after its current sweep, and return.
void tileStopRequest(TileStop *stop);
void tileStopDestroy(TileStop *stop);

/// Any member may be NULL.
typedef struct TileUniverseRequest {
  /// A JSON object with keys of the `config` in run.json, as in
  /// `{"level": 5, "track_intra": false}`.
  const char *options;
  /// The directory to write: new or empty. A resume defaults to its own.
  const char *out;
  /// A run directory, or a checkpoint in one, to go on from.
  const char *resume;
  /// The path of a law to run in place of the shipped one.
  const char *law;
  const TileStop *stop;
} TileUniverseRequest;

/// Starts or resumes a run. `result`, unless NULL, gets a JSON object with its
/// "directory", the "sweeps" that this holds, and whether it is "finished".
TileError *tileUniverseRun(const TileUniverseRequest *request, char **result);

/// Starts or resumes a matrix of pinned-dipole runs. The options have the keys
/// of the `config` in matrix.json, as in `{"level": 3, "charges": [1, 2]}`.
/// `result`, unless NULL, gets a JSON object with the "directory", the "runs"
/// that this holds, and whether it is "finished".
TileError *tileUniverseRunDipoles(const TileUniverseRequest *request,
                                  char **result);

/// The same for an ensemble. The options are a run's, with "seeds" and perhaps
/// "vary" and "keep_runs", as in
/// `{"level": 3, "seeds": "0:20", "vary": {"kappa": [1, 5]}}`.
TileError *tileUniverseRunEnsemble(const TileUniverseRequest *request,
                                   char **result);

/// Checks a finished run, matrix or ensemble against its manifest and by
/// executing it again. An error lists the checks that fail.
TileError *tileUniverseVerify(const char *directory);

/// Writes every attempt of the sweeps from `begin` to `end` - 1 to
/// `out`/records.
TileError *tileUniverseReplay(const char *directory, int64_t begin, int64_t end,
                              const char *out);

/// Writes an HTML page that shows a finished run, or matrix of dipoles.
TileError *tileUniverseView(const char *directory, const char *page);

#ifdef __cplusplus
}
#endif

#endif // TILE_C_UNIVERSE_H
