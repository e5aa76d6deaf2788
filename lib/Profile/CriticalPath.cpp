//===- CriticalPath.cpp - The samples that make a call as long ------------===//
//
// On a card each tile has its own clock, so times are compared only within one.
//
//===----------------------------------------------------------------------===//

#include "CriticalPath.h"

using namespace tile;
using namespace tile::profile;

/// No made-up profile can overflow a sum that is held to this.
constexpr int64_t kMostCycles = int64_t{1} << 53;

/// Is least on the tile that the others wait for. A card's profile may count
/// the wait as a part of the exchange, or leave out the one at the end.
static int64_t getSlack(ArrayRef<Sample> stretch) {
  int64_t working = 0, paused = 0;
  for (const Sample &sample : stretch)
    (sample.kind == SampleKind::Compute ? working : paused) +=
        sample.end - sample.start;
  return stretch.back().kind == SampleKind::Compute ? -working : paused;
}

void CriticalPath::addTile(ArrayRef<Sample> samples) {
  if (samples.empty())
    return;
  ++numTiles;
  cycles =
      std::max(cycles, std::ranges::max(samples, {}, &Sample::end).end -
                           std::ranges::min(samples, {}, &Sample::start).start);
  std::map<int64_t, int64_t> runs;
  while (!samples.empty()) {
    auto isExchange = [](const Sample &sample) {
      return sample.kind == SampleKind::Exchange;
    };
    ArrayRef<Sample> stretch =
        samples.take_front(samples.take_until(isExchange).size() + 1);
    samples = samples.drop_front(stretch.size());
    int64_t phase =
        isExchange(stretch.back()) ? int64_t{stretch.back().phase} : -1;
    int64_t slack = getSlack(stretch);
    auto [known, isNew] = slowest.try_emplace({phase, runs[phase]++});
    if (isNew || slack < known->second.slack)
      known->second = {slack, stretch.vec()};
  }
}

Summary CriticalPath::summarize(Facts facts) const {
  Summary summary{
      .facts = std::move(facts), .cycles = cycles, .numTiles = numTiles};
  int64_t sampled = 0;
  auto add = [&](int64_t spent, StringRef kind, StringRef operation,
                 StringRef work) {
    if (spent == 0)
      return;
    sampled += spent;
    summary.kinds[kind.str()] += spent;
    summary.operations[operation.str()] += spent;
    summary.work[work.str()] += spent;
  };
  for (const Stretch &stretch : llvm::make_second_range(slowest)) {
    for (const Sample &sample : stretch.samples) {
      int64_t spent = std::min((sample.end - sample.start) * sample.weight,
                               kMostCycles - sampled);
      if (sample.kind == SampleKind::Compute)
        add(spent, "compute", sample.operation, sample.name);
      else if (sample.kind == SampleKind::Exchange)
        add(spent, "exchange", sample.operation, "phase " + sample.name.str());
      else if (sample.kind == SampleKind::Synchronization)
        add(spent, "waiting", "waiting", "waiting");
    }
  }
  constexpr llvm::StringLiteral kGaps = "supervisor code";
  add(cycles - sampled, kGaps, kGaps, kGaps);
  return summary;
}
