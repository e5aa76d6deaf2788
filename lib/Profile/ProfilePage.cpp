//===- ProfilePage.cpp - The data of a profile's page ---------------------===//

#include "ProfilePage.h"

#include "tile/Target/ISA/Listing.h"

#include "llvm/ADT/MapVector.h"

using namespace tile;
using namespace tile::profile;

/// An activity takes about this many times less room than a step.
constexpr int64_t kActivitiesPerStep = 4;
constexpr int kNumActivityKinds = 3;

static int64_t getIndexOrNone(std::optional<uint32_t> index) {
  return index ? int64_t(*index) : -1;
}

//===----------------------------------------------------------------------===//
// The program
//===----------------------------------------------------------------------===//

static Json describeCode(const Segment &segment, int tile) {
  Json::array_t listing;
  for (ipu::ListingLine &line :
       ipu::getListing(segment.data.getWords(), segment.address))
    listing.push_back({{"address", line.address},
                       {"main", std::move(line.main)},
                       {"aux", std::move(line.aux)},
                       {"isRepeated", line.isRepeated}});
  return {
      {"tile", tile}, {"bytes", segment.size}, {"listing", std::move(listing)}};
}

/// The package's routines, each as the first tile that has it links it; then
/// what stands for the patching of rows.
static Json describeKernels(const Package &package) {
  std::vector<Json> code(package.debug.routines.size());
  for (const TileImage &image : package.tiles)
    for (const Segment &segment : image.segments)
      if (segment.routine && code[*segment.routine].empty())
        code[*segment.routine] =
            describeCode(segment, toLogical(image.physicalTile));
  Json::array_t kernels;
  for (auto [kernel, routine] : llvm::zip_equal(code, package.debug.routines)) {
    kernel["name"] = routine.label;
    kernel["symbol"] = routine.symbol;
    kernels.push_back(std::move(kernel));
  }
  kernels.push_back({{"name", kPatchName}});
  return kernels;
}

static void addProgram(Page &page, const Recording &recording) {
  const DebugInfo &debug = recording.package.debug;
  Json::array_t steps, phaseSteps;
  for (const StepInfo &step : debug.steps)
    steps.push_back({{"op", step.op},
                     {"location", step.location},
                     {"tensors", step.tensors},
                     {"grids", step.grids}});
  for (size_t phase = 0; phase < recording.report.phases.size(); ++phase)
    phaseSteps.push_back(getIndexOrNone(recording.getSourceOfPhase(phase)));
  page.addFact("steps", std::move(steps));
  page.addFact("grids", debug.grids);
  page.addFact("phaseSteps", std::move(phaseSteps));
  page.addFact("kernels", describeKernels(recording.package));
  page.addFact("report", recording.report.toJson());
  page.addFact("assumesTrips", recording.report.assumesTrips);
  page.addFact("machine", {{"tiles", kNumTiles},
                           {"hertz", kClockHertz},
                           {"phaseOverhead", kPhaseOverheadCycles},
                           {"sramBegin", kSramBegin},
                           {"interleavedBegin", kInterleavedBegin},
                           {"sramEnd", kSramEnd}});
  Column physical;
  for (const TileImage &image : recording.package.tiles)
    physical.push_back(image.physicalTile);
  page.addColumn("tile.physical", physical);
  Column logical;
  for (int tile = 0; tile < kNumTiles; ++tile)
    logical.push_back(toLogical(tile));
  page.addColumn("physical.logical", logical);
}

//===----------------------------------------------------------------------===//
// Rounds and their calls
//===----------------------------------------------------------------------===//

namespace {
/// Calls of one kernel for one source step, on one tile.
struct CallGroup {
  int64_t kernel, source, start, cycles, count, ampInstructions;
};
} // namespace

static std::vector<CallGroup> listCalls(const Recording &recording, size_t tile,
                                        ArrayRef<TraceStep> work) {
  std::vector<CallGroup> calls;
  for (const TraceStep &step : work)
    calls.push_back({step.kind == TraceStep::Kind::Patch
                         ? std::ssize(recording.package.debug.routines)
                         : step.subject,
                     getIndexOrNone(recording.getSource(tile, step)),
                     step.start, step.end - step.start, 1,
                     step.ampInstructions});
  return calls;
}

/// Makes one group of all like calls, and sets the groups back to back.
static std::vector<CallGroup> mergeCalls(ArrayRef<CallGroup> calls) {
  llvm::MapVector<std::pair<int64_t, int64_t>, CallGroup> groups;
  for (const CallGroup &call : calls) {
    auto [group, isNew] = groups.insert({{call.kernel, call.source}, call});
    if (isNew)
      continue;
    group->second.cycles += call.cycles;
    group->second.ampInstructions += call.ampInstructions;
    ++group->second.count;
  }
  std::vector<CallGroup> merged;
  for (CallGroup group : llvm::make_second_range(groups)) {
    if (!merged.empty())
      group.start = merged.back().start + merged.back().cycles;
    merged.push_back(group);
  }
  return merged;
}

static int64_t countFoldedCalls(const Recording &recording) {
  int64_t count = 0;
  for (auto [number, round] : llvm::enumerate(recording.getRounds()))
    for (size_t tile = 0; round.weight && tile < recording.trace.size(); ++tile)
      count += recording.getTileRound(tile, number).work.size();
  return count;
}

static void addRounds(Page &page, const Recording &recording, int64_t limit) {
  bool merge = countFoldedCalls(recording) > limit;
  Json::array_t rounds;
  Column firstCalls = {0}, arrivals, kernels, sources, starts, cycles, counts,
         cyclesAtPeak;
  for (auto [number, round] : llvm::enumerate(recording.getRounds())) {
    if (round.weight == 0)
      continue;
    rounds.push_back({{"phase", getIndexOrNone(round.phase)},
                      {"start", round.start},
                      {"work", round.barrier - round.start},
                      {"length", round.end - round.start},
                      {"weight", round.weight}});
    for (size_t tile = 0; tile < recording.trace.size(); ++tile) {
      auto [work, arrival] = recording.getTileRound(tile, number);
      std::vector<CallGroup> calls = listCalls(recording, tile, work);
      for (const CallGroup &call : merge ? mergeCalls(calls) : calls) {
        kernels.push_back(call.kernel);
        sources.push_back(call.source);
        starts.push_back(call.start - round.start);
        cycles.push_back(call.cycles);
        counts.push_back(call.count);
        cyclesAtPeak.push_back(call.ampInstructions);
      }
      firstCalls.push_back(std::ssize(kernels));
      arrivals.push_back(arrival - round.start);
    }
  }
  page.addFact("rounds", std::move(rounds));
  page.addFact("callsMerged", merge);
  page.addColumn("round.firstCall", firstCalls);
  page.addColumn("round.arrival", arrivals);
  page.addColumn("call.kernel", kernels);
  page.addColumn("call.step", sources);
  page.addColumn("call.start", starts);
  page.addColumn("call.cycles", cycles);
  page.addColumn("call.count", counts);
  page.addColumn("call.cyclesAtPeak", cyclesAtPeak);
}

//===----------------------------------------------------------------------===//
// Phases and their activities
//===----------------------------------------------------------------------===//

/// Joins the activities of a kind that are less than `gap` cycles apart, and
/// orders them by kind.
static std::vector<TraceActivity> join(ArrayRef<TraceActivity> activities,
                                       int64_t gap) {
  std::vector<TraceActivity> joined;
  for (int kind = 0; kind < kNumActivityKinds; ++kind) {
    for (const TraceActivity &activity : activities) {
      if (static_cast<int>(activity.kind) != kind)
        continue;
      if (gap > 0 && !joined.empty() && joined.back().kind == activity.kind &&
          activity.start < joined.back().end + gap)
        joined.back().end = activity.end;
      else
        joined.push_back(activity);
    }
  }
  return joined;
}

/// The gap, 0 or a power of 4, at which the activities take the room of `limit`
/// steps, or else only one of each kind is left in each row.
static int64_t chooseGap(const Trace &trace, int64_t limit) {
  constexpr int64_t kLongestGap = int64_t(1) << 20;
  for (int64_t gap = 0;; gap = std::max<int64_t>(4, 4 * gap)) {
    int64_t count = 0;
    for (const TileTrace &tile : trace)
      for (ArrayRef<TraceActivity> activities : tile.activities)
        count += join(activities, gap).size();
    if (count / kActivitiesPerStep <= limit || gap == kLongestGap)
      return gap;
  }
}

static void addPhases(Page &page, const Recording &recording, int64_t limit) {
  int64_t gap = chooseGap(recording.trace, limit);
  Column firstActivities = {0}, durations, kinds, paired, pauses, cycles;
  std::array<Column, kNumActivityKinds> totals;
  for (size_t phase = 0; phase < recording.report.phases.size(); ++phase) {
    for (const TileTrace &tile : recording.trace) {
      durations.push_back(tile.rowDurations[phase]);
      for (Column &total : totals)
        total.push_back(0);
      for (const TraceActivity &activity : tile.activities[phase])
        totals[static_cast<int>(activity.kind)].back() +=
            activity.end - activity.start;
      std::array<int64_t, kNumActivityKinds> ends = {};
      for (const TraceActivity &activity : join(tile.activities[phase], gap)) {
        int kind = static_cast<int>(activity.kind);
        kinds.push_back(kind);
        paired.push_back(activity.paired);
        pauses.push_back(activity.start -
                         std::exchange(ends[kind], activity.end));
        cycles.push_back(activity.end - activity.start);
      }
      firstActivities.push_back(std::ssize(kinds));
    }
  }
  page.addFact("activityGap", gap);
  page.addColumn("row.firstActivity", firstActivities);
  page.addColumn("row.cycles", durations);
  page.addColumn("row.sending", totals[0]);
  page.addColumn("row.receiving", totals[1]);
  page.addColumn("row.lending", totals[2]);
  page.addColumn("activity.kind", kinds);
  page.addColumn("activity.paired", paired);
  page.addColumn("activity.pause", pauses);
  page.addColumn("activity.cycles", cycles);
}

Page profile::makePage(const Recording &recording, int64_t limit) {
  Page page("profile");
  addProgram(page, recording);
  addRounds(page, recording, limit);
  addPhases(page, recording, limit);
  return page;
}
