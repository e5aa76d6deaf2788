//===- Grid.cpp - The options of an ensemble ------------------------------===//

#include "Grid.h"

#include "Batch/Inputs.h"
#include "Run/Options.h"

#include <set>

using namespace tile;
using namespace tile::universe;
using namespace tile::universe::ensemble;
namespace json = llvm::json;

constexpr int64_t maxRuns = 100'000;
constexpr int64_t maxSeed = int64_t{1} << 62;
constexpr int64_t maxPoints = 10'000;

/// In these options, the placeholder stands for each run's seed.
constexpr llvm::StringLiteral seededKeys[] = {"prep", "offsets"};
constexpr llvm::StringLiteral seedPlaceholder = "{seed}";

/// These options decide only what a run keeps besides its statistics, and here
/// they keep nothing.
static json::Object getBareOptions() {
  return json::Object{{"observers", false},   {"patch_radius", 0},
                      {"cut_ratio", 1},       {"cut_step", 0},
                      {"full_cut_level", -1}, {"records", ""},
                      {"series_every", 0},    {"checkpoint_every", 0}};
}

static llvm::Error readSeeds(const json::Value *value, Grid &grid) {
  if (!value)
    return makeError("--seeds is required");
  std::optional<SweepRange> range =
      SweepRange::parse(value->getAsString().value_or(""));
  if (std::optional<int64_t> count = value->getAsInteger())
    range = {0, *count};
  if (!range || range->end <= range->begin || range->end > maxSeed)
    return makeError(
        "--seeds must be a count N, or A:B with 0 <= A < B <= 2^62, not "
        "{0}",
        *value);
  grid.firstSeed = range->begin;
  grid.endSeed = range->end;
  return llvm::Error::success();
}

static llvm::Error readAxes(const json::Value &value, Grid &grid) {
  const json::Object *axes = value.getAsObject();
  if (!axes)
    return makeError("vary must map options to lists of values, not {0}",
                     value);
  int64_t points = 1;
  for (const auto *entry : json::sortedElements(*axes)) {
    StringRef key = entry->first;
    const json::Array *values = entry->second.getAsArray();
    if (!values || values->empty())
      return makeError("--vary {0} needs a list of values", key);
    if (grid.fixed.get(key))
      return makeError("{0} is both given and varied", getFlag(key));
    points *= std::ssize(*values);
    if (points > maxPoints)
      return makeError("a grid may have {0} points", maxPoints);
    std::set<std::string> seen;
    for (const json::Value &each : *values)
      if (!seen.insert(llvm::formatv("{0}", each)).second)
        return makeError("--vary {0} lists {1} twice", key, each);
    grid.axes[key.str()] = *values;
  }
  return llvm::Error::success();
}

static llvm::Error checkOption(const Grid &grid, StringRef key,
                               const json::Value &value) {
  std::string text;
  if (key == "schedule")
    return makeError("--seeds sets each run's --schedule");
  json::Object bare = getBareOptions();
  if (!grid.keepsRuns && bare.get(key) && *bare.get(key) != value)
    return makeError("{0} needs --keep-runs; without it, an ensemble keeps "
                     "only statistics",
                     getFlag(key));
  return key == kLawKey ? readOption(key, value, {}, text)
                        : llvm::Error::success();
}

llvm::Expected<Grid> Grid::parse(const json::Object &options) {
  Grid grid{.fixed = options};
  for (StringRef key : {"seeds", "vary", "keep_runs", "table_every"})
    grid.fixed.erase(key);
  if (llvm::Error error = readSeeds(options.get("seeds"), grid))
    return error;
  if (const json::Value *axes = options.get("vary"))
    if (llvm::Error error = readAxes(*axes, grid))
      return error;
  if (const json::Value *keeps = options.get("keep_runs"))
    if (llvm::Error error = readOption("keep_runs", *keeps, {}, grid.keepsRuns))
      return error;
  if (const json::Value *every = options.get("table_every"))
    if (llvm::Error error =
            readOption("table_every", *every, {1, kMaxSweeps}, grid.tableEvery))
      return error;
  if (grid.getNumSeeds() > maxRuns / grid.getNumPoints())
    return makeError("an ensemble may have {0} runs", maxRuns);

  for (const auto &[key, value] : grid.fixed)
    if (llvm::Error error = checkOption(grid, key, value))
      return error;
  for (const auto &[key, values] : grid.axes)
    for (const json::Value &value : values)
      if (llvm::Error error = checkOption(grid, key, value))
        return error;
  return grid;
}

json::Object Grid::toJson() const {
  json::Object options = fixed, varied;
  for (const auto &[key, values] : axes)
    varied[key] = json::Array(values);
  options["vary"] = std::move(varied);
  options["seeds"] = llvm::formatv("{0}:{1}", firstSeed, endSeed).str();
  options["keep_runs"] = keepsRuns;
  options["table_every"] = tableEvery;
  return options;
}

int64_t Grid::getNumPoints() const {
  int64_t points = 1;
  for (const json::Array &values : llvm::make_second_range(axes))
    points *= std::ssize(values);
  return points;
}

json::Object Grid::getValues(int64_t point) const {
  json::Object object;
  for (const auto &[key, values] : llvm::reverse(axes)) {
    object[key] = values[point % values.size()];
    point /= std::ssize(values);
  }
  return object;
}

std::string Grid::getLaw(int64_t point) const {
  return getValues(point)
      .getString(kLawKey)
      .value_or(fixed.getString(kLawKey).value_or(""))
      .str();
}

json::Object Grid::getOptions(int64_t point, int64_t seed) const {
  json::Object options = getValues(point);
  for (const auto &[key, value] : fixed)
    options[key] = value;
  options.erase(kLawKey);
  options["schedule"] = seed;
  for (StringRef key : seededKeys)
    if (std::optional<StringRef> text = options.getString(key))
      if (text->consume_back(seedPlaceholder))
        options[key] = text->str() + std::to_string(seed);
  if (!keepsRuns)
    for (const auto &[key, value] : getBareOptions())
      options[key] = value;
  return options;
}

std::string Grid::getFolder(int64_t point, int64_t seed) {
  return llvm::formatv("runs/point_{0}/seed_{1}", point, seed);
}
