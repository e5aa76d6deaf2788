//===- Reexecution.cpp - Executes a stored run again ----------------------===//
//
// One state follows the schedule, and is compared with records, tapes and
// checkpoints. A second runs only the attempts inside each cut, cut by cut.
// Cuts are thus checked by their definition, and not by the journal that made
// them.
//
//===----------------------------------------------------------------------===//

#include "Reexecution.h"

#include "Budget.h"
#include "Comparison.h"
#include "Dataset/CutFile.h"
#include "Engine/Schedule.h"
#include "Observe/Observers.h"
#include "Observe/Record.h"
#include "tile/Support/Progress.h"
#include "tile/Universe/Json.h"

#include "llvm/ADT/DenseSet.h"

#include <numeric>

using namespace tile;
using namespace tile::universe;
namespace json = llvm::json;

bool universe::fromJSON(const json::Value &value, Listing &listing,
                        json::Path path) {
  if (!listing.contents.parse(value, "series", path))
    return false;
  auto copy = [&](StringRef key, json::Object &target) {
    const json::Object *object = value.getAsObject()->getObject(key);
    if (object)
      target = *object;
    else
      path.field(key).report("expected an object");
    return object != nullptr;
  };
  return copy("end", listing.end) && copy("totals", listing.totals) &&
         json::ObjectMapper(value, path).map("sweeps", listing.sweeps);
}

namespace {

class Verifier {
public:
  Verifier(const RunDirectory &run, const RunPlan &plan, const Listing &listing,
           Engine &whole, Engine &inCut, Verdict &verdict)
      : run(run), plan(plan), listing(listing), whole(whole), inCut(inCut),
        geometry(whole.geometry), sizes(geometry.sizes), depths(plan.config),
        openCuts(plan.config, whole), observers(plan.config, geometry),
        initialLoads(prepareLoads(plan.config)),
        band(std::accumulate(initialLoads.begin(), initialLoads.end(),
                             int64_t{0}),
             sizes.ports),
        waiting(depths.empty() ? 0 : listing.contents.cuts.size()),
        verdict(verdict), files(run, verdict.failures) {}

  llvm::Error verify(llvm::raw_ostream &stream) {
    for (Engine *engine : {&whole, &inCut}) {
      if (llvm::Error error = engine->prepare(plan.config, initialLoads))
        return error;
      if (llvm::Error error = observers.watch(*engine))
        return error;
    }
    census = Census::take(whole);
    int64_t initialSquares = census.loads.getSumOfSquares();
    int64_t end = plan.getEndSweep();
    Schedule schedule(sizes, {0, end}, Pcg64::fromSeed(plan.config.getSeed()));
    ProgressBar progress("verify", end * sizes.seams, "attempts", stream);
    llvm::DenseSet<int64_t> records = getSweeps(listing.contents.records);
    llvm::DenseSet<int64_t> checkpoints =
        getSweeps(listing.contents.checkpoints);
    while (true) {
      int64_t sweep = schedule.getSweep();
      if (checkpoints.contains(sweep))
        checkCheckpoint({sweep}, schedule.getGenerator());
      if (sweep == end)
        break;
      if (llvm::Error error =
              runSweep(schedule, records.contains(sweep), progress))
        return error;
    }
    checkCompleteness();
    checkEnd();
    checkTotals(initialSquares);
    return llvm::Error::success();
  }

private:
  llvm::DenseSet<int64_t> getSweeps(const json::Array &entries) const {
    llvm::DenseSet<int64_t> sweeps;
    for (const json::Value &entry : entries)
      sweeps.insert(std::clamp<int64_t>(Contents::getSweep(entry), -1,
                                        plan.getEndSweep() + 1));
    return sweeps;
  }

  llvm::Error runSweep(Schedule &schedule, bool isRecorded,
                       ProgressBar &progress) {
    int64_t sweep = schedule.getSweep();
    if (llvm::Error error = openCuts.beginSweep(sweep, census.depth, maxGrowth))
      return error;
    std::optional<Record> record;
    if (isRecorded) {
      record.emplace(sizes, sweep, schedule.getGenerator());
      checkGenerator(getRecordGeneratorFile(sweep), schedule.getGenerator());
    }
    if (llvm::Error error = schedule.runSweep([&](const Chunk &chunk) {
          progress.advance(chunk.attempts.size());
          if (llvm::Error error = whole.run(chunk, /*recording=*/true))
            return error;
          if (llvm::Error error = openCuts.absorb(chunk))
            return error;
          observers.absorb(chunk, whole.getRows<TapeRow>());
          ArrayRef<RecordRow> rows = whole.getRows<RecordRow>();
          sortIntoCuts(chunk, rows);
          return record ? record->absorb(chunk, rows)
                        : checkAllRecorded(chunk, rows);
        }))
      return error;
    if (record) {
      files.compareArrays(getRecordFile(sweep), record->takeArrays());
      ++verdict.records;
    }
    int64_t depthBefore = census.depth.greatest;
    census = Census::take(whole);
    maxGrowth = std::max(maxGrowth, census.depth.greatest - depthBefore);
    int64_t leastDepth = census.depth.least;
    while (openCuts.closeOldest(leastDepth))
      ++closedCuts;
    while (verdict.cuts < std::ssize(waiting) &&
           depths[verdict.cuts] <= leastDepth)
      if (llvm::Error error = checkNextCut(sweep))
        return error;
    return llvm::Error::success();
  }

  /// Keeps each attempt for the first cut that holds it.
  void sortIntoCuts(const Chunk &chunk, ArrayRef<RecordRow> rows) {
    if (waiting.empty())
      return;
    int64_t deepest = depths[waiting.size() - 1];
    for (const RecordRow &row : rows)
      if (row.depth <= deepest)
        waiting[depths.getBand(row.depth)].push_back(
            chunk.attempts[row.position]);
  }

  llvm::Error checkNextCut(int64_t sweep) {
    int64_t index = verdict.cuts++;
    std::deque<uint32_t> &attempts = waiting[index];
    while (!attempts.empty()) {
      auto end =
          attempts.begin() + std::min<int64_t>(attempts.size(), oph::kMaxChunk);
      std::vector<uint32_t> chunk(attempts.begin(), end);
      attempts.erase(attempts.begin(), end);
      if (llvm::Error error = inCut.run({chunk, sweep}, /*recording=*/false))
        return error;
    }
    checkCut(getCutFile(index), depths[index], inCut,
             *listing.contents.cuts[index].getAsObject());
    return llvm::Error::success();
  }

  void checkCut(StringRef file, int64_t depth, const Engine &engine,
                const json::Object &entry) {
    Slice slice = Slice::readCurrent(engine);
    std::vector<int8_t> classes = engine.getClasses().readFrom<int8_t>();
    checkConservation(file, slice.loads, classes);
    CutFile cut(plan.config, geometry, depth);
    observers.addCut(slice);
    cut.addSlice(std::move(slice), band, observers.getCarriers());
    cut.addCharges(
        ArrayRef(classes).drop_front(plan.config.getFirstTrackedFace()));
    files.compareArrays(file, cut.arrays);
    files.compareEntry(file, entry, cut.entry);
  }

  /// Checks the state that the file is then compared with. That covers the
  /// loads and faces which the file leaves out.
  void checkConservation(StringRef file, ArrayRef<int8_t> loads,
                         ArrayRef<int8_t> classes) {
    auto sum = [](ArrayRef<int8_t> values) {
      return std::accumulate(values.begin(), values.end(), int64_t{0});
    };
    if (sum(loads) != band.total)
      files.fail(file, llvm::formatv("the loads sum to {0}, but began at {1}",
                                     sum(loads), band.total));
    if (sum(classes.drop_front(sizes.internalFaces)) % oph::kNumClasses)
      files.fail(file, "the screen's classes do not sum to 0 mod 6");
    for (int64_t carrier = 0; carrier < sizes.carriers; ++carrier)
      if (sum(classes.slice(carrier * oph::kFacesPerCarrier,
                            oph::kFacesPerCarrier)) %
          oph::kNumClasses)
        return files.fail(file, "the classes of carrier " +
                                    llvm::Twine(carrier) +
                                    " do not sum to 0 mod 6");
  }

  void checkGenerator(StringRef file, const Pcg64 &expected) {
    Pcg64 stored = expected;
    files.note(run.readJson(file, stored));
    if (stored != expected)
      files.fail(file, "state differs from the re-execution");
  }

  void checkCheckpoint(const Checkpoint &checkpoint, const Pcg64 &generator) {
    NpzWriter state, tables;
    state.addScalar("sweep", checkpoint.sweep);
    saveFields(state, whole, plan.law);
    openCuts.save(state);
    files.compareArrays(checkpoint.getStateFile(), state);
    observers.save(tables);
    files.compareArrays(checkpoint.getTablesFile(), tables);
    History history{.generator = generator};
    files.note(run.readJson(checkpoint.getHistoryFile(), history));
    std::pair<StringRef, bool> matches[] = {
        {"rng", history.generator == generator},
        {"sweep", history.sweep == checkpoint.sweep},
        {"v", history.squares == census.loads.getSumOfSquares()},
        {"max_growth", history.maxGrowth == maxGrowth}};
    for (auto [key, isSame] : matches)
      if (!isSame)
        files.fail(checkpoint.getHistoryFile(),
                   key + " differs from the re-execution");
    ++verdict.checkpoints;
  }

  void checkCompleteness() {
    const Contents &contents = listing.contents;
    if (verdict.cuts < std::ssize(contents.cuts) ||
        verdict.records < std::ssize(contents.records) ||
        verdict.checkpoints < std::ssize(contents.checkpoints))
      files.fail(kRunFile,
                 "cuts, records or checkpoints lists more than the run's "
                 "sweeps complete");
    if (verdict.cuts < closedCuts)
      files.fail(kRunFile,
                 llvm::formatv("cuts should list {0} cuts", closedCuts));
    for (int64_t index = 0; index < verdict.cuts; ++index)
      if (!waiting[index].empty())
        files.fail(getCutFile(index), "attempts of its depth came after it was "
                                      "complete; the law's depth must grow");
  }

  void checkTotals(int64_t initialSquares) {
    int64_t squares = census.loads.getSumOfSquares();
    files.compareEntry(
        "totals", listing.totals,
        json::Object{{"total_load", band.total},
                     {"band", json::Array{band.low, band.low + 1}},
                     {"V_initial", initialSquares},
                     {"V_minimum", band.leastSquares},
                     {"V_final", squares},
                     {"balanced", squares == band.leastSquares}});
    if (listing.sweeps != plan.getEndSweep())
      files.fail(kRunFile, "sweeps is not first_sweep + config.sweeps");
  }

  void checkEnd() {
    checkCut(kEndFile, kEndDepth, whole, listing.end);
    Field loads = whole.getField(kLoadField);
    files.compareNpy("final_loads.npy", loads);
    if (plan.config.twists)
      files.compareNpy("final_offsets.npy", whole.getField(kOffsetField));
    for (auto [place, carrier] : llvm::enumerate(observers.getCarriers())) {
      files.compareArrays(getObserverFile(carrier),
                          observers.makeFile(place, depths, initialLoads));
      checkTape(carrier, loads);
    }
  }

  void checkTape(int32_t carrier, const Field &finalLoads) {
    PortLoads loads, expected;
    int64_t firstPort = carrier * oph::kPortsPerCarrier;
    std::copy_n(&initialLoads[firstPort], loads.size(), loads.begin());
    finalLoads.read<int8_t>(firstPort, expected);
    ArrayReader arrays = run.readArrays(getObserverFile(carrier));
    std::vector<int8_t> currents = arrays.read<int8_t>("tape_current");
    int64_t rows = currents.size();
    auto slots =
        arrays.readWithin<int8_t>("tape_slot", {rows}, 0, kNumSlots - 1);
    auto sides = arrays.readWithin<int8_t>("tape_end", {rows}, 0, 1);
    for (auto [slot, side, current] : llvm::zip(slots, sides, currents))
      applyCurrent(loads, geometry, carrier, slot, side, current);
    if (loads != expected)
      arrays.fail("tape_current",
                  "it does not take loads_initial to loads_final");
    files.note(arrays.getError());
    ++verdict.tapes;
  }

  const RunDirectory &run;
  const RunPlan &plan;
  const Listing &listing;
  Engine &whole, &inCut;
  const Geometry &geometry;
  const Sizes &sizes;
  CutDepths depths;
  /// Only checkpoints are compared with these.
  OpenCuts openCuts;
  Observers observers;
  Census census;
  int64_t maxGrowth = 0, closedCuts = 0;
  std::vector<int8_t> initialLoads;
  Band band;
  /// For each listed cut, its attempts that no earlier cut holds.
  std::vector<std::deque<uint32_t>> waiting;
  Verdict &verdict;
  Comparison files;
};

} // namespace

/// Attempts wait for their cut for about this many sweeps.
constexpr int64_t waitingSweeps = 6;

llvm::Error universe::reexecute(const RunDirectory &run, const RunPlan &plan,
                                const Listing &listing, Verdict &verdict,
                                llvm::raw_ostream &progress) {
  const Config &config = plan.config;
  llvm::Expected<CompiledLaw> law =
      CompiledLaw::compile(plan.law, config,
                           {.cuts = config.cutStep > 0,
                            .tapes = config.hasObservers,
                            .records = true});
  if (!law)
    return law.takeError();

  // The first state keeps at most what the run kept.
  Budget budget = Budget::forRun(plan, *law, 0);
  budget.memory += Budget::forEngines(config, *law, 2).memory -
                   Budget::forEngines(config, *law, 1).memory;
  if (config.recordRanges.empty() && !listing.contents.records.empty())
    budget.addRecords(config.getSizes(), 1);
  budget.memory += sizeof(uint32_t) * config.getSizes().seams *
                   std::min(waitingSweeps, plan.getEndSweep() / 2);
  budget.disk = budget.files = 0;
  if (llvm::Error error = budget.check(run.getPath()))
    return error;

  Geometry geometry(config.level);
  llvm::Expected<Engine> whole = Engine::create(*law, geometry, config.twists);
  if (!whole)
    return whole.takeError();
  llvm::Expected<Engine> inCut = Engine::create(*law, geometry, config.twists);
  if (!inCut)
    return inCut.takeError();
  return Verifier(run, plan, listing, *whole, *inCut, verdict).verify(progress);
}
