//===- CompileReport.cpp - Explains the plan that won ---------------------===//

#include "tile/Pipelines/CompileReport.h"

#include "tile/Dialect/Mid/IR/MidAttributes.h"
#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/Transforms/Recipes.h"
#include "tile/Support/Json.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tile;
using llvm::formatv;

constexpr int kReportVersion = 1;

static std::vector<std::string> getStrings(ArrayAttr array) {
  std::vector<std::string> strings;
  if (array)
    for (StringRef text : array.getAsValueRange<StringAttr>())
      strings.push_back(text.str());
  return strings;
}

CompileReport CompileReport::get(const exchange::FunctionProgram &program) {
  func::FuncOp function = program.function;
  auto module = function->getParentOfType<ModuleOp>();
  CompileReport report;
  int64_t passes = report.batchPasses = mid::getBatchPasses(module).getCount();
  report.predictedCycles = passes * program.getMeanCycles();
  for (auto [number, entry] : llvm::enumerate(mid::getEntryPoints(module)))
    report.entries.push_back({entry.name, program.getPredictedCycles(number)});
  report.notes = getStrings(module->getAttrOfType<ArrayAttr>("mid.notes"));
  if (llvm::any_of(program.repeats,
                   [](auto &repeat) { return repeat.condition.has_value(); }))
    report.notes.push_back("the predicted cycles count one trip of each loop "
                           "whose trips depend on data");

  auto finalists = module->getAttrOfType<ArrayAttr>(
      exchange::ExchangeDialect::FinalistsAttrHelper::getNameStr());
  for (auto finalist : finalists.getAsRange<exchange::FinalistAttr>()) {
    auto plan = cast<mid::PlanAttr>(finalist.getPlan());
    report.finalists.push_back(
        {getStrings(plan.getGrids()), passes * plan.getCycles(),
         passes * finalist.getModelled(), passes * finalist.getScheduled(),
         finalist.getMapped(), finalist.getFits(), finalist.getWon()});
    if (finalist.getWon())
      report.grids = report.finalists.back().grids;
  }

  function.walk([&](exchange::PhaseOp phase) {
    auto branch = phase->getParentOfType<exchange::CaseOp>();
    exchange::TimingAttr timing = phase.getTimingAttr();
    report.phases.push_back(
        {phase.getName().str(), passes * exchange::countExecutions(phase),
         timing.getHorizon(), timing.getBound(), timing.getResource().str(),
         timing.getTile(), branch ? branch.getNumber() : 0});
  });
  return report;
}

CompileReport CompileReport::join(std::vector<CompileReport> cards,
                                  ArrayRef<EntryPoint> entryPoints) {
  CompileReport all;
  for (const EntryPoint &entry : entryPoints)
    all.entries.push_back({entry.name, 0});
  for (CompileReport &card : cards) {
    all.predictedCycles += card.predictedCycles;
    for (const Entry &entry : card.entries)
      std::ranges::find(all.entries, entry.name, &Entry::name)
          ->predictedCycles += entry.predictedCycles;
    all.batchPasses = std::max(all.batchPasses, card.batchPasses);
    llvm::append_range(all.grids, card.grids);
    llvm::append_range(all.fp8Scales, card.fp8Scales);
    for (const std::string &note : std::exchange(card.notes, {}))
      if (!llvm::is_contained(all.notes, note))
        all.notes.push_back(note);
    for (auto [pass, time] : card.secondsPerPass)
      all.secondsPerPass[pass] += time;
  }
  all.cards = std::move(cards);
  return all;
}

Json CompileReport::toJson() const {
  auto orNull = [](int64_t cycles) {
    return cycles != 0 ? Json(cycles) : Json();
  };
  Json::array_t finalistList, phaseList, entryList;
  for (const Finalist &finalist : finalists)
    finalistList.push_back({{"grids", finalist.grids},
                            {"estimated_cycles", orNull(finalist.estimated)},
                            {"modelled_cycles", orNull(finalist.modelled)},
                            {"scheduled_cycles", orNull(finalist.scheduled)},
                            {"mapped", finalist.mapped},
                            {"fits", finalist.fits},
                            {"won", finalist.won}});
  for (const Phase &phase : phases) {
    Json fields = {
        {"name", phase.name},         {"executions", phase.executions},
        {"horizon", phase.horizon},   {"bound", phase.bound},
        {"resource", phase.resource}, {"tile", phase.tile}};
    if (!entries.empty())
      fields["entry"] = entries[phase.entry].name;
    phaseList.push_back(std::move(fields));
  }
  for (const Entry &entry : entries)
    entryList.push_back(
        {{"name", entry.name}, {"predicted_cycles", entry.predictedCycles}});
  Json::array_t cardList;
  for (const CompileReport &card : cards)
    cardList.push_back(card.toJson());
  Json seconds = Json::object();
  for (auto [pass, time] : secondsPerPass)
    seconds[pass] = time;
  return {{"version", kReportVersion},
          {"predicted_cycles", orNull(entries.empty() ? predictedCycles : 0)},
          {"entries", std::move(entryList)},
          {"batch_passes", batchPasses},
          {"grids", grids},
          {"fp8_scales", fp8Scales},
          {"finalists", std::move(finalistList)},
          {"phases", std::move(phaseList)},
          {"cards", std::move(cardList)},
          {"notes", notes},
          {"seconds", std::move(seconds)}};
}

static std::string formatCycles(int64_t cycles) {
  return cycles != 0 ? formatv("{0:N}", cycles).str() : "-";
}

void CompileReport::printSummary(raw_ostream &os) const {
  constexpr size_t kMostLines = 8;
  for (const std::string &note : notes)
    os << "Note: " << note << "\n";
  if (entries.empty())
    os << formatv("Predicted: {0:N} simulated cycles\n", predictedCycles);
  for (const Entry &entry : entries)
    os << formatv("Predicted for {0}: {1:N} simulated cycles\n", entry.name,
                  entry.predictedCycles);
  for (auto [number, card] : llvm::enumerate(cards)) {
    os << "\nCard " << number << "\n";
    card.printSummary(os);
  }
  if (!cards.empty())
    return;
  if (batchPasses > 1)
    os << "Batch passes: " << batchPasses << "\n";
  if (!grids.empty())
    os << "Grids: " << llvm::join(grids, " ") << "\n";
  if (llvm::any_of(fp8Scales, [](auto scale) { return scale.has_value(); })) {
    os << "FP8 scales:";
    for (std::optional<int> scale : fp8Scales)
      os << ' ' << (scale ? std::to_string(*scale) : "none");
    os << "\n";
  }

  constexpr const char *kFinalistLine = "  {0,11} {1,11} {2,11}  {3}\n";
  os << "\n"
     << formatv(kFinalistLine, "estimated", "modelled", "scheduled",
                "finalist");
  for (const Finalist &finalist : ArrayRef(finalists).take_front(kMostLines)) {
    SmallVector<std::string> traits;
    for (auto [own, winning] : llvm::zip(finalist.grids, grids))
      if (own != winning)
        traits.push_back(formatv("{0} for {1}", own, winning));
    if (traits.size() > 2)
      traits = {formatv("{0} other grids", traits.size())};
    if (traits.empty())
      traits.push_back(finalist.won ? "the winner" : "the same grids");
    if (finalist.mapped)
      traits.push_back("with a tile mapping");
    if (!finalist.fits)
      traits.push_back("does not fit");
    os << formatv(kFinalistLine, formatCycles(finalist.estimated),
                  formatCycles(finalist.modelled),
                  formatCycles(finalist.scheduled), llvm::join(traits, ", "));
  }

  std::vector<Phase> longest = phases;
  llvm::stable_sort(longest, [](const Phase &first, const Phase &second) {
    return first.horizon * first.executions >
           second.horizon * second.executions;
  });
  constexpr const char *kPhaseLine = "  {0,11} {1,11}  {2,-22} {3}\n";
  if (!longest.empty())
    os << "\n"
       << formatv(kPhaseLine, "horizon", "bound", "set by", "longest phases");
  for (const Phase &phase : ArrayRef(longest).take_front(kMostLines))
    os << formatv(
        kPhaseLine, formatCycles(phase.horizon), formatCycles(phase.bound),
        formatv("{0} on tile {1}", phase.resource, phase.tile),
        entries.empty() ? phase.name
                        : entries[phase.entry].name + ": " + phase.name);
}
