//===- ConvolutionShortlist.cpp - The grids of a convolution --------------===//

#include "Shortlist.h"

#include "tile/Planner/Convolution.h"
#include "tile/Planner/Layouts.h"
#include "tile/Planner/Movement.h"
#include "tile/Planner/Router.h"
#include "tile/Support/Error.h"
#include "tile/Target/Machine/Machine.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/MathExtras.h"

#include <map>

using namespace tile;
using namespace tile::planner;
using llvm::divideCeilSigned;

namespace {
/// The largest shards that a grid cuts a convolution into.
struct Blocks {
  Blocks(const Convolution &convolution, const PixelSequence &sequence,
         const Grid &grid, int numTiles);

  /// Whether the grid leaves no block of channels empty.
  bool isPossible;
  int64_t groups, rows, planes, columns;
  int64_t inputBytes, weightBytes, sumBytes;
  bool isInterleaved;
};

class Shortlister {
public:
  Shortlister(const Convolution &convolution, Router &router);

  std::vector<Candidate> getCandidates(const std::optional<Grid> &pinned);

private:
  /// Adds `grid` with the best threading of each grain.
  void rank(const Grid &grid);
  Ranked rank(const Grid &grid, int variant, const Blocks &blocks) const;
  void rankAll(bool rowsFirst);
  Candidate makeCandidate(Grid grid, const PixelSequence &sequence);

  const Convolution &convolution;
  Router &router;
  int numTiles;
  int64_t budget;
  std::vector<PixelSequence> sequences;
  /// By grain.
  std::map<int, std::vector<Ranked>> ranked;
};
} // namespace

Blocks::Blocks(const Convolution &convolution, const PixelSequence &sequence,
               const Grid &grid, int numTiles) {
  int64_t grids = numTiles / (grid.rows * grid.columns * grid.inner);
  int64_t grains = divideCeilSigned(convolution.channels, sequence.getGrain());
  isPossible = grid.inner <= grains;
  groups = divideCeilSigned(convolution.groups, grids);
  rows = llvm::alignTo(divideCeilSigned(sequence.getNumRows(), grid.rows),
                       kNumWorkers);
  planes = divideCeilSigned(grains, grid.inner);
  columns = llvm::alignTo(divideCeilSigned(convolution.columns, grid.columns),
                          kPanelColumns);
  int64_t bytes = groups * planes * getByteSize(convolution.type);
  inputBytes = bytes * sequence.countPixels(rows) * sequence.getGrain();
  weightBytes = bytes * sequence.countTerms() * columns;
  sumBytes = groups * rows * columns * getByteSize(convolution.sumType);
  isInterleaved =
      planner::isInterleaved({.rhs = convolution.weights,
                              .parameterBytes = convolution.parameterBytes},
                             grid) &&
      weightBytes + sumBytes <= kLoadableEnd - kInterleavedBegin;
}

llvm::Error planner::checkGrid(const Convolution &convolution, const Grid &grid,
                               int numTiles) {
  if (grid.rows * grid.columns * grid.inner > numTiles)
    return makeError("it needs {0} tiles, and there are {1}",
                     grid.rows * grid.columns * grid.inner, numTiles);
  if (grid.swapped || grid.packed || grid.streamed || grid.isJoint() ||
      grid.dotted)
    return makeError("a convolution's only variant is +rows-first");
  if (int64_t most = divideCeilSigned(convolution.columns, kPanelColumns);
      grid.columns > most)
    return makeError("{0} columns make at most {1} partitions",
                     convolution.columns, most);
  int grain = PixelSequence::getThreadings(convolution).back().grain;
  if (int64_t most = divideCeilSigned(convolution.channels, grain);
      grid.inner > most)
    return makeError("{0} channels make at most {1} blocks",
                     convolution.channels, most);
  if (grid.scatterRows * grid.scatterColumns > grid.inner)
    return makeError("the factor pair needs {0} owners, but {1} tiles share a "
                     "block",
                     grid.scatterRows * grid.scatterColumns, grid.inner);
  return llvm::Error::success();
}

//===----------------------------------------------------------------------===//
// Ranking
//===----------------------------------------------------------------------===//

Shortlister::Shortlister(const Convolution &convolution, Router &router)
    : convolution(convolution), router(router), numTiles(router.getNumTiles()),
      budget(getAvailableBytes() - convolution.parameterBytes) {
  for (Threading threading : PixelSequence::getThreadings(convolution))
    sequences.emplace_back(convolution, threading);
}

Ranked Shortlister::rank(const Grid &grid, int variant,
                         const Blocks &blocks) const {
  // Only the shortlist is priced from the kernel itself.
  constexpr int64_t kPanelCycles = 140, kSlowWeightCycles = 32;
  // A pixel that travels alone takes a message.
  constexpr int64_t kMessageCycles = 3;
  const PixelSequence &sequence = sequences[variant];
  int64_t panelBytes = kPanelColumns * getGrain(convolution.type) *
                       getByteSize(convolution.type);
  int64_t cycles =
      blocks.weightBytes / panelBytes *
      (getByteSize(convolution.sumType) * (2 * blocks.rows + kPanelCycles / 2) +
       (blocks.isInterleaved ? 0 : kSlowWeightCycles));

  auto getArrival = [](int64_t bytes, int64_t copies, bool areAdjacent) {
    return bytes / (areAdjacent && copies % 2 == 0 ? 8 : 4);
  };
  // The padding is filled in first.
  cycles += getArrival(blocks.inputBytes, grid.columns, !grid.rowsFirst) +
            blocks.inputBytes / 16;
  if (sequence.getStep() < convolution.window.axes.back().stride)
    cycles += kMessageCycles * blocks.groups * blocks.planes *
              sequence.countPixels(blocks.rows);
  if (grid.rows > 1 || !convolution.weights)
    cycles += getArrival(blocks.weightBytes, grid.rows, grid.rowsFirst);
  // The slices travel and are added, or else are copied without the spare rows.
  cycles += grid.inner > 1 ? getPhaseCycles() + blocks.sumBytes / 3
                           : blocks.sumBytes / 4;
  // Whatever comes next handles the result at about a cycle an element.
  cycles += blocks.groups * blocks.rows * blocks.columns / grid.inner;
  return {
      grid, cycles,
      getProductBytes(blocks.inputBytes, blocks.weightBytes, blocks.sumBytes),
      variant};
}

void Shortlister::rank(const Grid &grid) {
  llvm::SmallDenseMap<int, Ranked> best;
  auto getKey = [&](const Ranked &entry) {
    return std::pair(std::max(entry.bytes, budget), entry.cycles);
  };
  for (auto [variant, sequence] : llvm::enumerate(sequences)) {
    Blocks blocks(convolution, sequence, grid, numTiles);
    if (!blocks.isPossible)
      continue;
    Ranked entry = rank(grid, variant, blocks);
    Ranked &known = best.try_emplace(sequence.getGrain(), entry).first->second;
    if (getKey(entry) < getKey(known))
      known = entry;
  }
  for (auto [grain, entry] : best)
    ranked[grain].push_back(entry);
}

void Shortlister::rankAll(bool rowsFirst) {
  int64_t mostRows =
      divideCeilSigned(sequences.front().getNumRows(), kNumWorkers);
  int64_t grains =
      divideCeilSigned(convolution.channels, sequences.back().getGrain());
  int64_t panels = divideCeilSigned(convolution.columns, kPanelColumns);
  for (int64_t inner : getUsefulCounts(grains, numTiles, false))
    for (int64_t columns :
         getUsefulCounts(panels, numTiles / inner, !rowsFirst)) {
      int64_t tiles = numTiles / inner / columns;
      // As many stretches as leave room for the groups, and then fewer.
      llvm::SmallSetVector<int64_t, 16> counts;
      for (int64_t groups : getUsefulCounts(convolution.groups, tiles, false))
        counts.insert(std::min(mostRows, tiles / groups));
      for (int64_t rows = counts.back() / 2; rows > 0; rows /= 2)
        counts.insert(rows);
      for (int64_t rows : counts)
        if (!rowsFirst || rows > 1)
          rank({.rows = rowsFirst ? rows / 2 * 2 : rows,
                .columns = columns,
                .inner = inner,
                .rowsFirst = rowsFirst});
    }
}

//===----------------------------------------------------------------------===//
// Candidates
//===----------------------------------------------------------------------===//

/// The outputs among each shard of `rows`, on the tiles that compute them.
static Partition getOutputRows(const PixelSequence &sequence,
                               const Partition &rows) {
  Partition outputs;
  for (auto [number, extent, tile] : llvm::enumerate(rows.extents, rows.tiles))
    if (int64_t count = sequence.countOutputs((number + 1) * extent) -
                        sequence.countOutputs(number * extent)) {
      outputs.extents.push_back(count);
      outputs.tiles.push_back(tile);
    }
  return outputs;
}

/// The columns of all groups. A tile that has several groups has them whole.
static Partition getOutputColumns(const Partition &groups,
                                  const Partition &columns) {
  Partition outputs{.pad = kPanelColumns};
  for (auto [count, base] : llvm::zip(groups.extents, groups.tiles))
    for (auto [extent, tile] : llvm::zip(columns.extents, columns.tiles)) {
      outputs.extents.push_back(count * extent);
      outputs.tiles.push_back(base + tile);
    }
  return outputs;
}

Candidate Shortlister::makeCandidate(Grid grid, const PixelSequence &sequence) {
  Blocks blocks(convolution, sequence, grid, numTiles);
  int innerStride = grid.rowsFirst ? grid.rows : grid.columns;
  int slowStride = innerStride * grid.inner;
  Partition groups = Partition::deal(
      convolution.groups, divideCeilSigned(convolution.groups, blocks.groups),
      1, grid.rows * grid.columns * grid.inner);
  // A spare stretch lets the last tile receive its weights in a pair too.
  int64_t stretches = std::min<int64_t>(
      grid.rows,
      llvm::alignTo(divideCeilSigned(sequence.getNumRows(), blocks.rows),
                    grid.rowsFirst ? 2 : 1));
  Partition rows{std::vector(stretches, blocks.rows),
                 getStridedTiles(stretches, grid.rowsFirst ? 1 : slowStride)};
  Partition columns =
      Partition::deal(convolution.columns, grid.columns, kPanelColumns,
                      grid.rowsFirst ? slowStride : 1);
  auto forms = ConvolutionForms::get(
      groups, rows, sequence.countPixels(blocks.rows),
      Partition::deal(convolution.channels, grid.inner, sequence.getGrain(),
                      innerStride),
      columns, sequence.getGrain(), convolution.type, convolution.sumType,
      sequence.getStep(), sequence.getOffsets(blocks.rows));

  // Each owner is one of the tiles that computed its block.
  if (grid.scatterRows == 0) {
    grid.scatterColumns = std::gcd(grid.inner, blocks.columns / kPanelColumns);
    grid.scatterRows = grid.inner / grid.scatterColumns;
  }
  Partition sharers = getOutputColumns(groups, columns);
  if (blocks.groups > 1 && grid.columns > 1)
    sharers =
        Partition::deal(convolution.groups * convolution.columns, groups.size(),
                        kPanelColumns, grid.rows * grid.columns * grid.inner);
  sharers.pad = kPanelColumns;
  Layout owners{
      .dims = {scatter(getOutputRows(sequence, rows), grid.scatterRows,
                       innerStride * grid.scatterColumns),
               scatter(sharers, grid.scatterColumns, innerStride)},
      .order = StorageOrder::left(kPanelColumns),
      .zeroPadding = true};

  auto intern = [&](const Form &form) {
    return router.getForms().get(form.layout, form.type);
  };
  Candidate candidate{
      .operands = {intern(forms.input), intern(forms.weights)},
      .results = {intern({owners, convolution.sumType})},
      .intermediates = {intern(forms.parts)},
      .cost = getCost(forms.getCalls(
          router.getLibrary(), 0, blocks.isInterleaved, convolution.fp8Scale)),
      .name = grid.str(),
      .views = {router.intern(sequence.getStretches(stretches, blocks.rows)),
                router.intern(sequence.getTerms()),
                router.intern(
                    sequence.getOutputs(grid.inner, stretches * blocks.rows))},
      .takesEpilogue = grid.inner > 1,
      .isInterleaved = blocks.isInterleaved,
      .numbers = {forms.step}};
  candidate.numbers.append(forms.offsets);
  bool isResident =
      convolution.weights && convolution.weights->isParameter && stretches == 1;
  int64_t weights = isResident ? 0 : blocks.weightBytes;
  // While the input arrives, the tiles also hold what it is made from.
  candidate.bytes = std::max(
      {blocks.inputBytes + blocks.inputBytes / grid.columns + weights,
       getProductBytes(blocks.inputBytes, weights, blocks.sumBytes),
       2 * blocks.sumBytes,
       addReduction(candidate, candidate.views.back(), budget, router)});
  return candidate;
}

std::vector<Candidate>
Shortlister::getCandidates(const std::optional<Grid> &pinned) {
  // No neighbour can make up for a grain that is this much slower.
  constexpr double kSlowest = 1.6;
  if (pinned) {
    rank(*pinned);
  } else {
    rankAll(/*rowsFirst=*/false);
    rankAll(/*rowsFirst=*/true);
  }
  std::pair<int64_t, int64_t> best = {INT64_MAX, 0};
  for (auto &[grain, entries] : ranked) {
    shorten(entries, 14, 8, budget);
    best = std::min(best, {std::max(entries.front().bytes, budget),
                           entries.front().cycles});
  }
  std::vector<Candidate> candidates;
  for (const auto &[grain, entries] : ranked)
    if (entries.front().cycles <= kSlowest * best.second)
      for (const Ranked &entry : entries)
        candidates.push_back(
            makeCandidate(entry.grid, sequences[entry.variant]));
  return candidates;
}

std::vector<Candidate>
planner::getConvolutionCandidates(const Convolution &convolution,
                                  const std::optional<Grid> &pinned,
                                  Router &router) {
  return Shortlister(convolution, router).getCandidates(pinned);
}
