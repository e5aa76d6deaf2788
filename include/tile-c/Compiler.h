//===- Compiler.h - Compiles a model from C -----------------------*- C -*-===//

#ifndef TILE_C_COMPILER_H
#define TILE_C_COMPILER_H

#include "tile-c/Program.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum TilePrecision TILE_ENUM_BASE {
  /// The model's own types.
  TilePrecisionKeep,
  TilePrecisionF16,
  /// FP8 GEMMs, all at `fp8Scale`.
  TilePrecisionFp8,
  /// FP8 GEMMs, at the scales that suit `samples`.
  TilePrecisionFp8Calibrated,
  /// The model's own types, but F32 for f64, which F16 and FP8 imply too.
  TilePrecisionF32
} TilePrecision;

/// The value of a `dense_resource` whose bytes the model's text leaves out.
typedef struct TileConstant {
  const char *key;
  TileTensor value;
} TileConstant;

/// The options of `tile-compile`. Any pointer may be NULL.
typedef struct TileCompileOptions {
  /// What messages and profiles call the model's text.
  const char *sourceName;
  /// The function to compile, if several are public; or entry points, as "a,b".
  const char *entry;
  /// Arguments to treat as parameters, as in "1-7,9".
  const char *parameters;
  /// These become part of the package. Those that no op uses are ignored.
  const TileConstant *constants;
  size_t numConstants;

  TilePrecision precision;
  int fp8Scale;
  /// Paths of .npz or safetensors files, each with the arguments of one call.
  const char *const *samples;
  size_t numSamples;
  /// The path of a file with the parameters that the samples leave out.
  const char *sampleWeights;
  /// How far FP8 may move the samples' results, in relative L2 norm.
  double fp8Tolerance;

  int tiles;
  /// A call fails if a `while` loop needs more trips. 0 stands for the default.
  int maxTrips;
  /// For each GEMM in program order, a grid such as "4x92x4/4x1", or "auto".
  const char *const *grids;
  size_t numGrids;
  bool hostReplicatesInputs;
  double autotuneSeconds;
  /// The paths of a plan to build instead of searching, and of one to write.
  const char *plan;
  const char *savePlan;
  /// The path of the matrix unit's phase flags, as found on a card.
  const char *ampFlags;
  /// The cards to cut the model over. 0 stands for 1.
  int cards;
} TileCompileOptions;

TileCompileOptions tileGetDefaultCompileOptions(void);

/// Compiles `size` bytes of MLIR. An error holds all the diagnostics. `report`,
/// unless NULL, gets the JSON that `tile-compile --report` writes, with any
/// warnings as text under "diagnostics".
TileError *tileCompile(const char *source, size_t size,
                       const TileCompileOptions *options, TileProgram **program,
                       char **report);

#ifdef __cplusplus
}
#endif

#endif // TILE_C_COMPILER_H
