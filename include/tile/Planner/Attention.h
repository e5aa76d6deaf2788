//===- Attention.h - How attention is dealt to the tiles --------*- C++ -*-===//
//
// A tile keeps a block of queries, and in each round gets a range of keys and
// their values. In the Grid of such a plan, `rows` counts the blocks, `columns`
// the ranges of a round, and `inner` the rounds.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PLANNER_ATTENTION_H
#define TILE_PLANNER_ATTENTION_H

#include "tile/Planner/Grid.h"

namespace tile::planner {

/// Queries [batch, queries, depth], keys [batch, depth, keys] and values
/// [batch, keys, columns].
struct Attention {
  struct Mask {
    /// [batch, queries, keys], where an extent may be 1.
    Shape shape;
    ScalarType type;
  };

  int64_t batch, queries, depth, keys, columns;
  /// The sums of the first product, the operands of the second, and its sums.
  ScalarType scoreType, weightType, sumType;
  /// If the scores are rewritten before the softmax, their new type.
  std::optional<ScalarType> rescoredType;
  SmallVector<Mask, 1> masks;
  bool isCausal = false;
  /// Whether the softmax itself reads the one mask, beside the scores.
  bool readsMask = false;
};

/// Under a causal mask, a tile gets queries from at most so many parts of the
/// sequence. More would skip little more, and each takes calls of its own.
constexpr int64_t kMostStrips = 8;

/// What the tiles hold in one round.
struct RoundForms {
  /// Queries, keys, values and masks.
  SmallVector<Form, 4> operands;
  Form parts, statistics;

  /// Makes the forms from the partitions of the dimensions, whose padding it
  /// sets. If `swapped`, the queries are the kernel's columns in both products.
  static RoundForms get(const Attention &attention, const Partition &batch,
                        Partition queries, const Partition &keys, bool swapped);
};

/// The statistics of `parts`, on each tile that has some of their row.
Form getStatisticsOf(const Form &parts);

/// What the tiles hold to merge the ranges of keys.
struct MergeForms {
  Form parts, statistics, result;

  /// `parts` has all slices of a shard on one tile.
  static MergeForms get(const Form &parts);
};

/// The forms through which a grid takes attention.
class StreamingPlan {
public:
  StreamingPlan(const Attention &attention, const Grid &grid, int numTiles);

  int64_t getNumRounds() const { return rounds.size(); }
  int64_t getFirstKey(int64_t round) const;
  RoundForms getRound(int64_t round) const;
  MergeForms getMerge() const;

  /// How the operands wait for their rounds: stored once, in the order of use.
  SmallVector<Form, 4> getStock() const;
  /// The values before they are turned to that order and cast, on the same
  /// tiles.
  Form getPlainValues() const;
  /// What `round` reads of an operand's stock, or nothing if the operand is the
  /// same in all rounds.
  std::optional<View> getSlice(int operand, int64_t round) const;

private:
  Layout getStockOfKeys(Layout used, int dim) const;

  const Attention &attention;
  Grid grid;
  int blockStride, rangeStride;
  Partition batch, queries, rounds;
};

/// Keys are dealt to rounds and ranges in multiples of this many.
int64_t getKeyUnit(const Attention &attention, const Grid &grid);

/// The most bytes that a tile holds at once under `grid`.
int64_t getStreamingBytes(const Attention &attention, const Grid &grid,
                          int numTiles);

/// Says why `grid` cannot stream `attention` on `numTiles` tiles.
llvm::Error checkGrid(const Attention &attention, const Grid &grid,
                      int numTiles);

/// The most promising grids within `budget` bytes, and some much smaller ones.
std::vector<Grid> getStreamingGrids(const Attention &attention, int64_t budget,
                                    Router &router);

} // namespace tile::planner

#endif // TILE_PLANNER_ATTENTION_H
