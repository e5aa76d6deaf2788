//===- AmpWork.h - The work table of a GEMM ---------------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_WORKER_TRANSFORMS_AMP_AMPWORK_H
#define TILE_LIB_DIALECT_WORKER_TRANSFORMS_AMP_AMPWORK_H

#include "tile/Dialect/Worker/Transforms/AmpKernels.h"

namespace tile::worker::amp {

/// What one load or store moves.
constexpr int kWordBytes = 8;
constexpr int kMostStrideRegisters = 3;

/// Counts are one less than the trips.
enum Word {
  kRows,
  kLeftOffset,
  kResultOffset,
  /// From 16 columns of the result to the next.
  kResultStep,
  /// From where a pass leaves the left pointer to the start of the same panel,
  /// and of the next.
  kLeftRewind,
  kLeftJump,
  kColumnPanels,
  kPanelPairs,
  /// A convolution has these in place of the jump and the pairs. It counts the
  /// planes after the first.
  kPlaneStep = kLeftJump,
  kPlanes = kPanelPairs,
  kFirstStrides,
  /// The offsets of a convolution's taps follow, from the last to the first.
  kTapOffsets = kFirstStrides + kMostStrideRegisters
};

inline int getNumWords(GemmKind kind) { return kTapOffsets + kind.numTaps; }

/// How a pace instruction moves a pointer.
enum class Stride {
  NextWord,
  Stay,
  /// To the start of a row of 4 words, from its end.
  Wrap,
  /// From the last word of a row to the first of the worker's next.
  NextLeftRow,
  NextRow,
  NextRotatedRow,
  /// From the second word of a left row to the third.
  NextHalf,
  /// The left pointer reaches the next panel by one Jump, after as many of the
  /// other as it takes.
  PartOfJump,
  Jump
};

/// The three fields of a stride register. NextWord needs none.
using StrideFields = std::array<Stride, 3>;

/// The strides that any one instruction needs share one of these.
SmallVector<StrideFields, kMostStrideRegisters>
getStrideRegisters(GemmKind kind);

/// The AMP's flags for each phase of a row.
ArrayRef<int> getPhaseFlags(GemmKind kind);
/// What one panel has of a row, and the distance to the next row.
int getResultRowBytes(GemmKind kind);
int getResultPitch(GemmKind kind);
/// The most that loads run past the end of the left operand.
int getLeftOverRead(GemmKind kind);

/// With F16 operands and F32 sums only half of the AMP's units work, so a panel
/// takes two passes over the left rows, each for 8 of its columns.
int getNumPasses(GemmKind kind);

/// Whether every other panel leaves the rows of the result rotated by a word.
bool rotates(GemmKind kind);

/// The rows from one of a worker's to its next. Workers take turns, unless that
/// would make their way back through the left operand long.
int getRowStep(GemmKind kind);

/// The strides that move the left pointer to the next panel, or 0 if an `add`
/// has to.
int countJumps(GemmKind kind);

} // namespace tile::worker::amp

#endif // TILE_LIB_DIALECT_WORKER_TRANSFORMS_AMP_AMPWORK_H
