//===- Nest.h - The loops of one tile's share of an op ----------*- C++ -*-===//

#ifndef TILE_PLANNER_NEST_H
#define TILE_PLANNER_NEST_H

#include "tile/Target/Layout/ScalarType.h"
#include "tile/Target/Layout/Shape.h"

#include <optional>

namespace tile::planner {

/// A byte offset into one of the buffers of the step at hand. Buffers start at
/// multiples of 8, and of more if a kernel asks for it.
struct Place {
  int buffer;
  int64_t offset = 0;
};

/// Names the step's scratch buffer, which is as long as its calls need.
constexpr int kScratchBuffer = -1;

/// How the loops walk over one operand.
struct Walk {
  ScalarType type;
  /// The element at which all indices are 0.
  Place place;
  /// In elements, one for each loop. They may be zero or negative. An output
  /// whose strides are zero in the reduction loops is stored after them.
  Index strides;
  /// For an operand that the computation reads at offsets of its own: they lie
  /// in [0, reach), and are multiples of `offsetMultiple`. Otherwise 0.
  int64_t reach = 0;
  int64_t offsetMultiple = 1;
  /// The bytes after the last element that belong to no other data, so that a
  /// vector may run into them.
  int64_t slack = 0;
};

/// An i32 that the computation is given: `start` plus each index times a step.
struct Counter {
  int64_t start = 0;
  Index steps;
};

struct Nest {
  /// Outermost first. The last `numReductions` loops are reductions.
  Shape extents;
  int numReductions = 0;
  /// If set, only this many points of the reduction loops count, in row-major
  /// order. Outputs get zeros at the others, which all lie in the last
  /// iteration of the outermost reduction loop.
  std::optional<int64_t> limit;
  SmallVector<Walk, 1> outputs;
  SmallVector<Walk, 3> inputs;
  SmallVector<Counter, 0> counters;
  /// The bits of the computation's scalar arguments.
  SmallVector<uint32_t, 2> scalars;
  /// Whether kernels may ask placement for interleaved or separate elements,
  /// where that pays.
  bool mayConstrainBanks = false;
};

} // namespace tile::planner

#endif // TILE_PLANNER_NEST_H
