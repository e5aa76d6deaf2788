//===- Grid.cpp - The options of an ensemble ------------------------------===//

#include "Grid.h"

#include "Batch/Inputs.h"
#include "Run/Options.h"
#include "tile/Universe/Json.h"

#include <set>

using namespace tile;
using namespace tile::universe;
using namespace tile::universe::ensemble;

constexpr int64_t maxRuns = 100'000;
constexpr int64_t maxSeed = int64_t{1} << 62;
constexpr int64_t maxPoints = 10'000;

/// In these options, the placeholder stands for each run's seed.
constexpr llvm::StringLiteral seededKeys[] = {"prep", "offsets"};
constexpr llvm::StringLiteral seedPlaceholder = "{seed}";

/// These options decide only what a run keeps besides its statistics, and here
/// they keep nothing.
static Json getBareOptions() {
  return {{"observers", false}, {"patch_radius", 0},    {"cut_ratio", 1},
          {"cut_step", 0},      {"full_cut_level", -1}, {"records", ""},
          {"series_every", 0},  {"checkpoint_every", 0}};
}

static llvm::Error readSeeds(const Json &value, Grid &grid) {
  if (value.is_null())
    return makeError("--seeds is required");
  std::optional<SweepRange> range =
      SweepRange::parse(getText(value).value_or(""));
  if (std::optional<int64_t> count = getInteger(value))
    range = {0, *count};
  if (!range || range->end <= range->begin || range->end > maxSeed)
    return makeError(
        "--seeds must be a count N, or A:B with 0 <= A < B <= 2^62, not "
        "{0}",
        value);
  grid.firstSeed = range->begin;
  grid.endSeed = range->end;
  return llvm::Error::success();
}

static llvm::Error readAxes(const Json &value, Grid &grid) {
  if (!value.is_object())
    return makeError("vary must map options to lists of values, not {0}",
                     value);
  int64_t points = 1;
  for (const auto &[key, values] : value.items()) {
    if (!values.is_array() || values.empty())
      return makeError("--vary {0} needs a list of values", key);
    if (grid.fixed.contains(key))
      return makeError("{0} is both given and varied", getFlag(key));
    points *= std::ssize(values);
    if (points > maxPoints)
      return makeError("a grid may have {0} points", maxPoints);
    std::set<std::string> seen;
    for (const Json &each : values)
      if (!seen.insert(printJson(each)).second)
        return makeError("--vary {0} lists {1} twice", key, each);
    grid.axes[key] = getList(values);
  }
  return llvm::Error::success();
}

static llvm::Error checkOption(const Grid &grid, StringRef key,
                               const Json &value) {
  std::string text;
  if (key == "schedule")
    return makeError("--seeds sets each run's --schedule");
  Json bare = getBareOptions();
  if (!grid.keepsRuns && bare.contains(key) && bare[key] != value)
    return makeError("{0} needs --keep-runs; without it, an ensemble keeps "
                     "only statistics",
                     getFlag(key));
  return key == kLawKey ? readOption(key, value, {}, text)
                        : llvm::Error::success();
}

llvm::Expected<Grid> Grid::parse(const Json &options) {
  Grid grid{.fixed = options};
  for (StringRef key : {"seeds", "vary", "keep_runs", "table_every"})
    grid.fixed.erase(key);
  if (llvm::Error error = readSeeds(getOptional(options, "seeds"), grid))
    return error;
  if (auto axes = options.find("vary"); axes != options.end())
    if (llvm::Error error = readAxes(*axes, grid))
      return error;
  if (auto keeps = options.find("keep_runs"); keeps != options.end())
    if (llvm::Error error = readOption("keep_runs", *keeps, {}, grid.keepsRuns))
      return error;
  if (auto every = options.find("table_every"); every != options.end())
    if (llvm::Error error =
            readOption("table_every", *every, {1, kMaxSweeps}, grid.tableEvery))
      return error;
  if (grid.getNumSeeds() > maxRuns / grid.getNumPoints())
    return makeError("an ensemble may have {0} runs", maxRuns);

  for (const auto &[key, value] : grid.fixed.items())
    if (llvm::Error error = checkOption(grid, key, value))
      return error;
  for (const auto &[key, values] : grid.axes)
    for (const Json &value : values)
      if (llvm::Error error = checkOption(grid, key, value))
        return error;
  return grid;
}

Json Grid::toJson() const {
  Json options = fixed;
  options["vary"] = axes;
  options["seeds"] = llvm::formatv("{0}:{1}", firstSeed, endSeed).str();
  options["keep_runs"] = keepsRuns;
  options["table_every"] = tableEvery;
  return options;
}

int64_t Grid::getNumPoints() const {
  int64_t points = 1;
  for (const Json::array_t &values : llvm::make_second_range(axes))
    points *= std::ssize(values);
  return points;
}

Json Grid::getValues(int64_t point) const {
  Json object = Json::object();
  for (const auto &[key, values] : llvm::reverse(axes)) {
    object[key] = values[point % values.size()];
    point /= std::ssize(values);
  }
  return object;
}

std::string Grid::getLaw(int64_t point) const {
  return getValues(point).value(kLawKey, fixed.value(kLawKey, std::string()));
}

Json Grid::getOptions(int64_t point, int64_t seed) const {
  Json options = getValues(point);
  options.update(fixed);
  options.erase(kLawKey);
  options["schedule"] = seed;
  for (StringRef key : seededKeys)
    if (std::optional<StringRef> text = getText(getOptional(options, key)))
      if (text->consume_back(seedPlaceholder))
        options[key] = text->str() + std::to_string(seed);
  if (!keepsRuns)
    options.update(getBareOptions());
  return options;
}

std::string Grid::getFolder(int64_t point, int64_t seed) {
  return llvm::formatv("runs/point_{0}/seed_{1}", point, seed);
}
