//===- Program.h - Calls a compiled model from C ------------------*- C -*-===//

#ifndef TILE_C_PROGRAM_H
#define TILE_C_PROGRAM_H

#include "tile-c/Support.h"

#ifdef __cplusplus
extern "C" {
#endif

/// A model on its simulated cards. One thread may use it at a time.
typedef struct TileProgram TileProgram;

/// Loads an .ipuexe file.
TileError *tileProgramLoad(const char *path, TileProgram **program);
/// Writes an .ipuexe file. It holds the model's constants, but no inputs.
TileError *tileProgramSave(const TileProgram *program, const char *path);
void tileProgramDestroy(TileProgram *program);

/// The entry points of a model that was compiled with several; otherwise 0.
size_t tileProgramGetNumEntries(const TileProgram *program);
/// The name lasts as long as the program. It is NULL for an index out of range.
const char *tileProgramGetEntryName(const TileProgram *program, size_t index);
/// From now on, the functions below speak of this entry point, instead of the
/// first. Parameters of one name, and elided constants, are set for all at
/// once.
TileError *tileProgramSelectEntry(TileProgram *program, const char *name);

/// An input, a result or state. Its pointers last as long as the program.
typedef struct TileTensorInfo {
  const char *name;
  /// Its place among the arguments or results; -1 for an elided constant, and
  /// for state.
  int64_t position;
  /// Whether it stays on the card between calls, as a weight does.
  bool isParameter;
  TileElementType type;
  size_t rank;
  const int64_t *shape;
} TileTensorInfo;

/// The inputs are the arguments in order, and then the elided constants.
size_t tileProgramGetNumInputs(const TileProgram *program);
size_t tileProgramGetNumResults(const TileProgram *program);
TileError *tileProgramDescribeInput(const TileProgram *program, size_t index,
                                    TileTensorInfo *info);
TileError *tileProgramDescribeResult(const TileProgram *program, size_t index,
                                     TileTensorInfo *info);

/// Copies in the value that an input has in all later calls. It may be of any
/// type whose values the model's type can hold.
TileError *tileProgramSetInput(TileProgram *program, size_t index,
                               const TileTensor *value);

/// Runs the model once. With `timingOnly` it counts cycles, but needs no inputs
/// and gives no results. `report`, unless NULL, gets the JSON that
/// `tile-run --report` writes.
TileError *tileProgramCall(TileProgram *program, bool timingOnly,
                           char **report);

/// Converts a result of the last call to `type`, and copies it to `data`, which
/// must have exactly the `size` in bytes that this takes.
TileError *tileProgramGetResult(const TileProgram *program, size_t index,
                                TileElementType type, void *data, size_t size);

/// State is what a model keeps on the card between calls. After a call that has
/// failed, each tensor of it must be set or reset before it is used again.
size_t tileProgramGetNumStates(const TileProgram *program);
TileError *tileProgramDescribeState(const TileProgram *program, size_t index,
                                    TileTensorInfo *info);
/// As tileProgramGetResult and tileProgramSetInput.
TileError *tileProgramGetState(TileProgram *program, size_t index,
                               TileElementType type, void *data, size_t size);
TileError *tileProgramSetState(TileProgram *program, size_t index,
                               const TileTensor *value);
/// Gives all state its initial values again.
void tileProgramResetState(TileProgram *program);

/// Makes a timing-only call, and writes its profile to `path`: a page (.html),
/// samples (.capnp) or a trace (.json). `baseline`, unless NULL, is a .capnp
/// profile to compare with. `notes`, unless NULL, gets what has changed since
/// then, and says if the profile is summarised.
TileError *tileProgramProfile(TileProgram *program, const char *path,
                              const char *baseline, char **notes);

#ifdef __cplusplus
}
#endif

#endif // TILE_C_PROGRAM_H
