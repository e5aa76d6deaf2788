//===- Support.h - Errors, strings and tensors of the C API -------*- C -*-===//
//
// A function that can fail returns a TileError, or NULL on success. It sets its
// outputs only on success. Pointers must not be NULL unless a comment allows
// it.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_C_SUPPORT_H
#define TILE_C_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A caller in C may put any number in an enum. Without a base type, C++ could
// not even read that number to refuse it.
#ifdef __cplusplus
#define TILE_ENUM_BASE : unsigned
#else
#define TILE_ENUM_BASE
#endif

#ifdef __cplusplus
extern "C" {
#endif

/// The library's version, such as "0.1.0".
const char *tileGetVersion(void);

/// Limits the threads of the whole library; 0, the default, gives one for each
/// core. Call it before any other function. Results never depend on it.
void tileSetThreads(unsigned count);

/// While this thread waits in any function, the library calls `check` on it
/// some 20 times a second. If that gives true, the function fails with
/// TileErrorInterrupted. NULL, the default, is never called.
void tileSetInterruptCheck(bool (*check)(void *data), void *data);

typedef struct TileError TileError;

/// After any of these, the library and its programs can be used as before.
typedef enum TileErrorKind TILE_ENUM_BASE {
  TileErrorOther,
  TileErrorOutOfMemory,
  TileErrorInterrupted
} TileErrorKind;

TileErrorKind tileErrorGetKind(const TileError *error);

/// Says what went wrong. The text lasts as long as the error.
const char *tileErrorGetMessage(const TileError *error);
void tileErrorDestroy(TileError *error);

/// Fails if no file could be written at `path`, as by `tileProgramSave`. Ask
/// before long work. It leaves nothing behind.
TileError *tileCheckOutputPath(const char *path);

/// Frees a `char *` that the library gave out. Like every function that
/// destroys something, it accepts NULL.
void tileStringDestroy(char *string);

typedef enum TileElementType TILE_ENUM_BASE {
  /// One byte, 0 or 1.
  TileBool,
  TileI8,
  TileI16,
  TileI32,
  TileI64,
  /// MLIR's f8E4M3FNUZ.
  TileF8,
  TileF16,
  TileBF16,
  TileF32,
  TileF64,
  /// A model's integers without a sign count as signed, but take these too.
  TileU8,
  TileU16,
  TileU32,
  TileU64,
  /// The other kinds of FP8, by their names in MLIR.
  TileF8E4M3FN,
  TileF8E4M3B11FNUZ,
  TileF8E5M2,
  TileF8E5M2FNUZ,
  /// Complex numbers, as pairs of F32 or of F64 with the real part first.
  TileC64,
  TileC128
} TileElementType;

/// A view of elements in row-major order, which need not be aligned.
typedef struct TileTensor {
  TileElementType type;
  size_t rank;
  const int64_t *shape;
  const void *data;
} TileTensor;

#ifdef __cplusplus
}
#endif

#endif // TILE_C_SUPPORT_H
