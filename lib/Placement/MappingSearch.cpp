//===- MappingSearch.cpp - Looks for a better tile mapping ----------------===//

#include "tile/Placement/MappingSearch.h"

#include "tile/Placement/ResourceModel.h"

#include "llvm/Support/Parallel.h"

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
      if (entry.source.tile == low - stride || entry.source.tile == high + stride)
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
      if (mapping != program.mapping && !llvm::is_contained(candidates, mapping))
        candidates.push_back(std::move(mapping));
    }
  }
  return candidates;
}

std::optional<TileMapping> tile::searchMapping(const Program &program) {
  std::vector<TileMapping> mappings = getCandidateMappings(program);
  if (mappings.empty())
    return std::nullopt;
  mappings.insert(mappings.begin(), program.mapping);

  // Only pairing depends on the mapping, and only multicasts can be paired.
  SmallVector<unsigned> phases = program.getPhases();
  llvm::erase_if(phases, [&](unsigned phase) {
    const TransferTable &table = *program.steps[phase].transfers;
    return table.getDestinations().size() == table.size();
  });
  std::vector<std::pair<int64_t, double>> scores(mappings.size());
  llvm::parallelFor(0, mappings.size(), [&](size_t index) {
    for (unsigned phase : phases) {
      const Program::Step &step = program.steps[phase];
      PhaseLoad load = getPhaseLoad(program, step, mappings[index]);
      scores[index].first += load.bottleneck * step.executions;
      scores[index].second += load.pressure * step.executions;
    }
  });

  size_t best = llvm::min_element(scores) - scores.begin();
  int64_t gain = scores.front().first - scores[best].first;
  if (gain == 0 || gain < kMinGain * getModelledCycles(program))
    return std::nullopt;
  return std::move(mappings[best]);
}
