//===- Config.cpp - The options of a universe run -------------------------===//

#include "tile/Universe/Config.h"

#include "tile/Support/Error.h"
#include "tile/Universe/Json.h"

#include "llvm/ADT/StringExtras.h"

#include <variant>

using namespace tile;
using namespace tile::universe;
namespace json = llvm::json;

namespace {

struct Option {
  llvm::StringLiteral key;
  std::variant<int64_t Config::*, double Config::*, bool Config::*,
               std::string Config::*>
      member;
  int64_t least = 0, greatest = 0;
};

} // namespace

constexpr int64_t maxInt32 = std::numeric_limits<int32_t>::max();

constexpr Option allOptions[] = {
    {"level", &Config::level, 0, oph::kMaxLevel},
    {"sweeps", &Config::sweeps, 0, kMaxSweeps},
    {"schedule", &Config::schedule, -909100, int64_t{1} << 62},
    {"prep", &Config::prep},
    {"cost", &Config::cost},
    {"kappa", &Config::kappa, -maxInt32, maxInt32},
    {"track", &Config::track},
    {"track_intra", &Config::trackIntra},
    {"register", &Config::hasRegister},
    {"observers", &Config::hasObservers},
    {"cut_ratio", &Config::cutRatio, 0, 1000},
    {"cut_step", &Config::cutStep, 0, 1'000'000},
    {"full_cut_level", &Config::fullCutLevel, -1, maxInt32},
    {"checkpoint_every", &Config::checkpointEvery, 0, maxInt32},
    {"records", &Config::records},
    {"patch_radius", &Config::patchRadius, 0, 32767},
    {"series_every", &Config::seriesEvery, 0, maxInt32},
    {"twists", &Config::twists},
    {"offsets", &Config::offsets}};

constexpr std::pair<llvm::StringLiteral, oph::CostTable> costTables[] = {
    {"binding", oph::kBindingCost},
    {"additive", {0, 5, 10, 15, 10, 5}},
    {"flat", {0, 5, 5, 5, 5, 5}},
    {"wilson", {0, 5, 15, 20, 15, 5}}};

static std::string getFlag(StringRef key) {
  std::string flag = "--" + key.str();
  llvm::replace(flag, '_', '-');
  return flag;
}

static const Option *findOption(StringRef key) {
  const Option *found = llvm::find_if(
      allOptions, [&](const Option &option) { return option.key == key; });
  return found == std::end(allOptions) ? nullptr : found;
}

static json::Object getOptions(const Config &config) {
  json::Object options;
  for (const Option &option : allOptions)
    std::visit([&](auto member) { options[option.key] = config.*member; },
               option.member);
  return options;
}

template <typename T>
static llvm::Error assign(const Option &option, const json::Value &value,
                          T &target) {
  json::Path::Root root;
  bool hasType = json::fromJSON(value, target, root);
  std::string flag = getFlag(option.key);
  if constexpr (std::is_same_v<T, int64_t> || std::is_same_v<T, double>) {
    if (!hasType || !(option.least <= target && target <= option.greatest))
      return makeError("{0} must be {1} from {2} to {3}, not {4}", flag,
                       std::is_integral_v<T> ? "a whole number" : "a number",
                       option.least, option.greatest, value);
  } else if (!hasType) {
    return makeError("{0} must be {1}, not {2}", flag,
                     std::is_same_v<T, bool> ? "true or false" : "text", value);
  }
  return llvm::Error::success();
}

std::optional<SweepRange> SweepRange::parse(StringRef text) {
  auto [begin, end] = text.split(':');
  SweepRange range;
  if (begin.trim().getAsInteger(10, range.begin) ||
      end.trim().getAsInteger(10, range.end) || range.begin < 0 ||
      range.end < range.begin)
    return std::nullopt;
  return range;
}

static llvm::Error resolvePreparation(Config &config) {
  if (config.prep == "exact06")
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
                     "seed of at most 128 bits, not '{0}'",
                     config.prep);
  int64_t ports = config.getSizes().ports;
  if (denominator == 0 || numerator > denominator ||
      ports * numerator % denominator != 0)
    return makeError("--prep {0}: {1}/{2} must pick a whole number of the {3} "
                     "ports",
                     config.prep, numerator, denominator, ports);
  config.canonical = {ports * numerator / denominator, *seed,
                      isNegative && *seed != 0};
  return llvm::Error::success();
}

static llvm::Error resolveCost(Config &config) {
  for (auto [name, table] : costTables) {
    if (name == config.cost) {
      config.costTable = table;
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
  if (text.consume_front("iid:"))
    config.offsetSeed = parseUInt128(text);
  if (!config.offsetSeed)
    return makeError("--offsets must be iid:SEED with a seed of at most 128 "
                     "bits, not '{0}'",
                     config.offsets);
  return llvm::Error::success();
}

llvm::Expected<Config> Config::parse(const json::Object &options) {
  if (!options.get("level"))
    return makeError("--level is required");
  for (const auto &entry : options)
    if (!findOption(entry.first))
      return makeError("there is no option '{0}'", StringRef(entry.first));

  Config config;
  for (const Option &option : allOptions)
    if (const json::Value *value = options.get(option.key))
      if (llvm::Error error = std::visit(
              [&](auto member) {
                return assign(option, *value, config.*member);
              },
              option.member))
        return error;
  if (!options.get("track_intra"))
    config.trackIntra = config.level <= 6;
  config.trackIntra &= !config.twists;
  for (auto resolve :
       {resolvePreparation, resolveCost, resolveRecords, resolveOffsets})
    if (llvm::Error error = resolve(config))
      return error;
  return config;
}

llvm::Expected<Config> Config::parseStored(const json::Object &stored) {
  json::Object options;
  for (const Option &option : allOptions)
    if (const json::Value *value = stored.get(option.key))
      options[option.key] = *value;
  const json::Array *table = stored.getArray("cost_table");
  if (table && stored.getString("cost") == "custom")
    for (auto [name, costs] : costTables)
      if (*table == json::Array(costs))
        options["cost"] = name;
  return parse(options);
}

llvm::Expected<Config> Config::resumeWith(const json::Object &changes) const {
  json::Object before = getOptions(*this), merged = before;
  for (const auto &[key, value] : changes)
    merged[key] = value;
  if (twists)
    merged["track_intra"] = false;

  SmallVector<std::string> conflicts;
  for (const Option &option : allOptions) {
    const json::Value &old = before[option.key];
    if (old == merged[option.key] ||
        llvm::is_contained({"sweeps", "records", "checkpoint_every"},
                           StringRef(option.key)))
      continue;
    if (std::optional<bool> wasOn = old.getAsBoolean())
      conflicts.push_back(getFlag((*wasOn ? "no_" : "") + option.key.str()));
    else
      conflicts.push_back(
          llvm::formatv("{0} (the run has {1})", getFlag(option.key), old));
  }
  if (!conflicts.empty())
    return makeError("these flags would change the run's history: {0}",
                     llvm::join(conflicts, ", "));
  return parse(merged);
}

json::Object Config::toJson(bool isLawEdited) const {
  json::Object object = getOptions(*this);
  if (isLawEdited)
    object["cost"] = "custom";
  object["cost_table"] = json::Array(costTable);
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
