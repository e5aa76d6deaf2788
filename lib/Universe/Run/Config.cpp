//===- Config.cpp - The options of a universe run -------------------------===//

#include "tile/Universe/Config.h"

#include "Options.h"
#include "StartingState.h"
#include "tile/Universe/Json.h"

#include "llvm/ADT/StringExtras.h"

using namespace tile;
using namespace tile::universe;

constexpr int64_t maxInt32 = std::numeric_limits<int32_t>::max();

constexpr Option<Config> allOptions[] = {
    {"level", &Config::level, {0, oph::kMaxLevel}},
    {"sweeps", &Config::sweeps, {0, kMaxSweeps}},
    {"schedule", &Config::schedule, {-kFirstSeed, int64_t{1} << 62}},
    {"prep", &Config::prep},
    {"cost", &Config::cost},
    {"kappa", &Config::kappa, {-maxInt32, maxInt32}},
    {"track", &Config::track},
    {"track_intra", &Config::trackIntra},
    {"register", &Config::hasRegister},
    {"observers", &Config::hasObservers},
    {"cut_ratio", &Config::cutRatio, {0, 1000}},
    {"cut_step", &Config::cutStep, {0, 1'000'000}},
    {"full_cut_level", &Config::fullCutLevel, {-1, maxInt32}},
    {"checkpoint_every", &Config::checkpointEvery, {0, maxInt32}},
    {"records", &Config::records},
    {"patch_radius", &Config::patchRadius, {0, 32767}},
    {"series_every", &Config::seriesEvery, {0, maxInt32}},
    {"twists", &Config::twists},
    {"offsets", &Config::offsets}};
constexpr OptionTable table(allOptions);

constexpr std::pair<llvm::StringLiteral, oph::CostTable> costTables[] = {
    {"binding", oph::kBindingCost},
    {"additive", {0, 5, 10, 15, 10, 5}},
    {"flat", {0, 5, 5, 5, 5, 5}},
    {"wilson", {0, 5, 15, 20, 15, 5}}};

std::optional<SweepRange> SweepRange::parse(StringRef text) {
  auto [begin, end] = text.split(':');
  SweepRange range;
  if (begin.trim().getAsInteger(10, range.begin) ||
      end.trim().getAsInteger(10, range.end) || range.begin < 0 ||
      range.end < range.begin)
    return std::nullopt;
  return range;
}

llvm::Expected<int64_t> universe::countOccupiedPorts(const Sizes &sizes,
                                                     uint32_t numerator,
                                                     uint32_t denominator) {
  if (denominator == 0 || numerator > denominator ||
      sizes.ports * numerator % denominator != 0)
    return makeError("{0}/{1} must pick a whole number of the {2} ports",
                     numerator, denominator, sizes.ports);
  return sizes.ports * numerator / denominator;
}

static llvm::Error resolvePreparation(Config &config) {
  if (config.prep == "exact06" || isGivenByFile(config.prep))
    return llvm::Error::success();
  StringRef rest = config.prep;
  uint32_t numerator = 0, denominator = 0;
  bool hasForm =
      rest.consume_front("canonical:") && !rest.consumeInteger(10, numerator) &&
      rest.consume_front("/") && !rest.consumeInteger(10, denominator) &&
      rest.consume_front(":");
  bool isNegative = rest.consume_front("-");
  std::optional<UInt128> seed = parseUInt128(rest);
  if (!hasForm || !seed)
    return makeError("--prep must be exact06 or canonical:NUM/DEN:SEED with a "
                     "seed of at most 128 bits, or an .npy file, not '{0}'",
                     config.prep);
  llvm::Expected<int64_t> occupied =
      countOccupiedPorts(config.getSizes(), numerator, denominator);
  if (!occupied)
    return addContext(occupied.takeError(), "--prep " + config.prep);
  config.canonical = {*occupied, *seed, isNegative && *seed != 0};
  return llvm::Error::success();
}

static llvm::Error resolveCost(Config &config) {
  for (auto [name, costs] : costTables) {
    if (name == config.cost) {
      config.costTable = costs;
      return llvm::Error::success();
    }
  }
  return makeError("--cost must be one of {0}, not '{1}'",
                   llvm::join(llvm::make_first_range(costTables), ", "),
                   config.cost);
}

static llvm::Error resolveRecords(Config &config) {
  if (config.records == "all") {
    config.recordRanges = {{0, kMaxSweeps}};
    return llvm::Error::success();
  }
  SmallVector<StringRef> parts;
  if (config.records != "none")
    llvm::SplitString(config.records, parts, ",");
  for (StringRef part : parts) {
    std::optional<SweepRange> range = SweepRange::parse(part);
    if (!range)
      return makeError("--records must be all, or ranges of sweeps such as "
                       "0:2,10:12, not '{0}'",
                       config.records);
    config.recordRanges.push_back(*range);
  }
  return llvm::Error::success();
}

static llvm::Error resolveOffsets(Config &config) {
  StringRef text = config.offsets;
  if (text.empty())
    return llvm::Error::success();
  if (!config.twists)
    return makeError("--offsets needs --twists");
  if (isGivenByFile(text))
    return llvm::Error::success();
  if (text.consume_front("iid:"))
    config.offsetSeed = parseUInt128(text);
  if (!config.offsetSeed)
    return makeError("--offsets must be iid:SEED with a seed of at most 128 "
                     "bits, or an .npy file, not '{0}'",
                     config.offsets);
  return llvm::Error::success();
}

llvm::Expected<Config> Config::parse(const Json &options) {
  if (!options.contains("level"))
    return makeError("--level is required");
  Config config;
  if (llvm::Error error = table.read(options, config))
    return error;
  if (!options.contains("track_intra"))
    config.trackIntra = config.level <= 6;
  config.trackIntra &= !config.twists;
  for (auto resolve :
       {resolvePreparation, resolveCost, resolveRecords, resolveOffsets})
    if (llvm::Error error = resolve(config))
      return error;
  return config;
}

llvm::Expected<Config> Config::parseStored(const Json &stored) {
  Json options = table.select(stored);
  if (getOptional(stored, "cost") == "custom")
    for (auto [name, costs] : costTables)
      if (getOptional(stored, "cost_table") == Json(costs))
        options["cost"] = name;
  return parse(options);
}

llvm::Expected<Config> Config::resumeWith(const Json &changes) const {
  Json before = table.write(*this), merged = before;
  merged.update(changes);
  if (twists)
    merged["track_intra"] = false;
  for (StringRef key : {"sweeps", "records", "checkpoint_every"})
    before.erase(key);
  if (llvm::Error error = checkUnchanged(before, merged, "run"))
    return error;
  llvm::Expected<Config> config = parse(merged);
  if (config) {
    config->givenLoads = givenLoads;
    config->givenOffsets = givenOffsets;
  }
  return config;
}

Json Config::toJson(bool isLawEdited) const {
  Json object = table.write(*this);
  if (isLawEdited)
    object["cost"] = "custom";
  object["cost_table"] = costTable;
  object["seed"] = getSeed();
  object["geometry_level"] = kDisplayLevel;
  object["display_level"] = kDisplayLevel;
  object["series_ports"] = nullptr;
  object["backend"] = "sequential";
  object["cut_depth_rule"] = "0, then growing by cut_ratio while below twice "
                             "cut_step, then the multiples of cut_step";
  return object;
}

bool Config::isRecorded(int64_t sweep) const {
  return llvm::any_of(recordRanges, [&](SweepRange range) {
    return range.begin <= sweep && sweep < range.end;
  });
}

int64_t Config::getFirstTrackedFace() const {
  if (!track)
    return getSizes().faces;
  return trackIntra ? 0 : getSizes().internalFaces;
}
