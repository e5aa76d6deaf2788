//===- Convolution.h - How a convolution is dealt out -----------*- C++ -*-===//
//
// With its padded images strung into one sequence of pixels, a convolution is a
// matrix product whose rows overlap: each tap reads the same sequence from
// further on. A tile gets a stretch of it, and the halo that follows. Rows that
// begin in the padding are computed too, and dropped afterwards.
//
// In a Grid, `rows` counts the stretches, and `inner` the blocks of channels.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PLANNER_CONVOLUTION_H
#define TILE_PLANNER_CONVOLUTION_H

#include "tile/Planner/Grid.h"
#include "tile/Target/Layout/Window.h"

namespace tile::planner {

/// Images [batch, spatial..., groups * channels] and weights
/// [taps..., channels, groups * columns].
struct Convolution {
  Window window;
  int64_t batch, groups, channels, columns;
  /// As for a Product.
  ScalarType type, sumType;
  int fp8Scale = 0;
  std::optional<Arrival> weights;
  int64_t parameterBytes = 0;
};

/// How the pixels of all images are strung into one sequence.
struct Threading {
  /// The channels of a pixel that lie together. If they fill less than a panel,
  /// that takes in the next pixels too.
  int grain;
  /// A bit for each axis whose taps get a copy of the sequence each. That pays
  /// where a halo would be longer than the stretch that it is for.
  unsigned apart = 0;
};

/// That sequence, and the views that lead to it and back.
class PixelSequence {
public:
  PixelSequence(const Convolution &convolution, Threading threading);

  /// Those that the kernel can work on.
  static SmallVector<Threading> getThreadings(const Convolution &convolution);

  int getGrain() const { return threading.grain; }
  /// The rows of the product, up to the last that is an output.
  int64_t getNumRows() const;
  /// How many of the rows before `row` are outputs.
  int64_t countOutputs(int64_t row) const;
  /// The pixels from one row to the next.
  int64_t getStep() const { return axes.back().step; }
  /// The pixels of a stretch of so many rows, with its halo and all copies.
  int64_t countPixels(int64_t rows) const;
  /// Where each panel of a row begins in such a stretch, in elements.
  Index getOffsets(int64_t rows) const;
  /// The rows of the weights for one grain of channels.
  int64_t countTerms() const;

  /// [groups, stretches, pixels, channels] <- images
  View getStretches(int64_t stretches, int64_t rows) const;
  /// [groups, terms, columns] <- weights
  View getTerms() const;
  /// [slices, outputs, groups * columns] <- [slices, groups, rows, columns]
  View getOutputs(int64_t slices, int64_t rows) const;

private:
  struct Axis {
    /// The rows that a line of the axis takes, which may be more than its
    /// outputs, and the pixels that each of those takes.
    int64_t pitch, step;
    /// The copies of the sequence, and how far each is moved along the input.
    int64_t copies, shift;
    /// The pixels from one place along the axis to the next.
    int64_t place = 1;
  };

  /// The pixels that one panel takes in.
  int64_t getFold() const;
  /// The copy in which a tap finds its pixels, and how far on they are.
  std::pair<int64_t, int64_t> locate(size_t axis, int64_t tap) const;
  /// The pixels of one copy of a stretch.
  int64_t getLength(int64_t rows) const;

  const Convolution &convolution;
  Threading threading;
  SmallVector<Axis, 3> axes;
};

/// The forms of a convolution's operands and partial sums, as those views give
/// them, and the kernel's way through the first.
struct ConvolutionForms {
  Form input, weights, parts;
  int64_t step;
  Index offsets;

  /// `rows` has equal shards, and `channels` is cut in grains. Sets the padding
  /// of the partitions.
  static ConvolutionForms get(const Partition &groups, const Partition &rows,
                              int64_t pixels, Partition channels,
                              Partition columns, int grain, ScalarType type,
                              ScalarType sumType, int64_t step, Index offsets);

  /// Whether the kernel can take that way, and stays within the input.
  bool hasKernel(const KernelLibrary &library) const;

  /// The calls on the tile of one shard of `parts`, with buffers in the order
  /// parts, input, weights.
  Calls getCalls(KernelLibrary &library, int64_t shard, bool interleaved,
                 int fp8Scale) const;
};

/// Says why `grid` cannot compute `convolution` on `numTiles` tiles.
llvm::Error checkGrid(const Convolution &convolution, const Grid &grid,
                      int numTiles);

/// Candidates as for a product. Each has three views: those of its operands,
/// and that through which its partial sums are added. Its `numbers` are the
/// step and then the offsets.
std::vector<Candidate>
getConvolutionCandidates(const Convolution &convolution,
                         const std::optional<Grid> &pinned, Router &router);

} // namespace tile::planner

#endif // TILE_PLANNER_CONVOLUTION_H
