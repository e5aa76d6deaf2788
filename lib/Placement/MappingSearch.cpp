//===- MappingSearch.cpp - Looks for a better tile mapping ----------------===//

#include "tile/Placement/MappingSearch.h"

#include "tile/Placement/ResourceModel.h"
#include "tile/Support/Parallel.h"

#include <map>

using namespace tile;

constexpr size_t kMaxPatterns = 4;
/// A challenger doubles the time spent on scheduling, so it must promise this
/// share of the program's cycles.
constexpr double kMinGain = 0.005;

namespace {
/// `count` receivers, `stride` apart.
struct Pattern {
  int stride, count;

  auto operator<=>(const Pattern &) const = default;
};
} // namespace

/// The patterns that carry the most words, heaviest first.
static SmallVector<Pattern> findHeavyPatterns(const Program &program) {
  std::map<Pattern, int64_t> words;
  for (unsigned phase : program.getPhases()) {
    const Program::Step &step = program.steps[phase];
    for (const TransferTable::Entry &entry : *step.transfers) {
      ArrayRef<Endpoint> to = step.transfers->getDestinations(entry);
      if (to.size() < 2)
        continue;
      int stride = kNumTiles, low = to[0].tile, high = low;
      for (auto [a, b] : llvm::zip(to, to.drop_front())) {
        stride = std::min(stride, std::abs(b.tile - a.tile));
        low = std::min<int>(low, b.tile);
        high = std::max<int>(high, b.tile);
      }
      // A sender that keeps its own copy is a replica without being listed.
      if (entry.source.tile == low - stride ||
          entry.source.tile == high + stride)
        high += stride;
      if (stride > 1)
        words[{stride, (high - low) / stride + 1}] +=
            int64_t(entry.words) * to.size() * step.executions;
    }
  }
  auto patterns = llvm::to_vector_of<Pattern>(llvm::make_first_range(words));
  llvm::sort(patterns, [&](Pattern a, Pattern b) {
    return std::pair(words[b], a) < std::pair(words[a], b);
  });
  patterns.truncate(std::min(patterns.size(), kMaxPatterns));
  return patterns;
}

/// Transposes each whole group of `pattern.count` rows of `pattern.stride`.
static TileMapping getTranspose(int numTiles, Pattern pattern) {
  TileMapping mapping = getIdentityMapping(numTiles);
  int group = pattern.stride * pattern.count;
  for (int tile = 0; tile < numTiles / group * group; ++tile) {
    int within = tile % group;
    mapping[tile] = tile - within + within % pattern.stride * pattern.count +
                    within / pattern.stride;
  }
  return mapping;
}

std::vector<TileMapping> tile::getCandidateMappings(const Program &program) {
  std::vector<TileMapping> candidates;
  for (Pattern pattern : findHeavyPatterns(program)) {
    // Groups of two rows pair the same tiles when the count is even, but also
    // serve other multicasts of that stride.
    int rows = program.numTiles / pattern.stride;
    for (int count : {pattern.count, rows, 2}) {
      TileMapping mapping =
          getTranspose(program.numTiles, {pattern.stride, count});
      if (mapping != program.mapping &&
          !llvm::is_contained(candidates, mapping))
        candidates.push_back(std::move(mapping));
    }
  }
  return candidates;
}

namespace {
/// A phase whose load depends on the mapping.
struct Sensitive {
  const Program::Step *step;
  PhaseLoad load;

  /// The most cycles that a mapping could save here.
  int64_t getPotential() const {
    return (load.bottleneck - load.floor) * step->executions;
  }
  double getCyclesPerDestination() const {
    return double(load.bottleneck) * step->executions /
           step->transfers->getDestinations().size();
  }
};

/// The cycles that a mapping adds, then its pressure.
using Score = std::pair<int64_t, double>;
} // namespace

/// Only pairing depends on the mapping, and only multicasts can be paired. The
/// phases that tell the most for the least work come first.
static SmallVector<Sensitive> findSensitivePhases(const Program &program) {
  SmallVector<Sensitive> phases;
  for (const Program::Step &step : program.steps)
    if (step.transfers &&
        step.transfers->getDestinations().size() > step.transfers->size())
      phases.push_back({&step, {}});
  parallelForEach(phases, [&](Sensitive &phase) {
    phase.load = getPhaseLoad(program, *phase.step, program.mapping);
  });
  llvm::sort(phases, [](const Sensitive &a, const Sensitive &b) {
    return std::pair(b.getCyclesPerDestination(), a.step) <
           std::pair(a.getCyclesPerDestination(), b.step);
  });
  return phases;
}

/// Gives up as soon as the mapping must add more than `limit` cycles.
static std::optional<Score> getScore(const Program &program,
                                     ArrayRef<Sensitive> phases,
                                     const TileMapping &mapping,
                                     int64_t limit) {
  int64_t potential = 0;
  for (const Sensitive &phase : phases)
    potential += phase.getPotential();
  Score score;
  while (score.first - potential <= limit) {
    if (phases.empty())
      return score;
    const Sensitive &phase = phases.consume_front();
    PhaseLoad load = getPhaseLoad(program, *phase.step, mapping);
    score.first +=
        (load.bottleneck - phase.load.bottleneck) * phase.step->executions;
    score.second += load.pressure * phase.step->executions;
    potential -= phase.getPotential();
  }
  return std::nullopt;
}

/// The candidates that add at most `limit` cycles, best first.
static std::vector<TileMapping> rankMappings(const Program &program,
                                             int64_t limit) {
  std::vector<TileMapping> candidates = getCandidateMappings(program);
  if (candidates.empty())
    return {};
  SmallVector<Sensitive> phases = findSensitivePhases(program);
  std::vector<std::pair<std::optional<Score>, size_t>> scores(
      candidates.size());
  parallelFor(0, candidates.size(), [&](size_t index) {
    scores[index] = {getScore(program, phases, candidates[index], limit),
                     index};
  });
  llvm::sort(scores);
  std::vector<TileMapping> ranked;
  for (auto [score, index] : scores)
    if (score)
      ranked.push_back(std::move(candidates[index]));
  return ranked;
}

std::optional<TileMapping> tile::searchMapping(const Program &program) {
  std::vector<TileMapping> ranked =
      rankMappings(program, -1 - kMinGain * getModelledCycles(program));
  if (ranked.empty())
    return std::nullopt;
  return std::move(ranked.front());
}

std::vector<TileMapping> tile::getBestMappings(const Program &program,
                                               size_t count) {
  std::vector<TileMapping> ranked = rankMappings(program, INT64_MAX);
  ranked.resize(std::min(count, ranked.size()));
  return ranked;
}
