//===- SettingFlags.cpp - Flags that become options in JSON ---------------===//

#include "SettingFlags.h"

#include "tile/Support/Error.h"
#include "tile/Support/Utf8.h"

#include "llvm/ADT/StringExtras.h"

using namespace tile;
namespace cl = llvm::cl;

constexpr Setting runSettings[] = {
    {"level", "L", Setting::Number, "0 to 10: there are 20 * 4^L carriers"},
    {"sweeps", "N", Setting::Number,
     "Sweeps to run; on a resume, how many more (300)"},
    {"schedule", "N", Setting::Number, "Added to the schedule's seed (0)"},
    {"prep", "NAME", Setting::Text,
     "exact06 (default), canonical:NUM/DEN:SEED or LOADS.npy"},
    {"cost", "NAME", Setting::Text,
     "binding (default), additive, flat or wilson"},
    {"kappa", "N", Setting::Number,
     "Work offered for each unit of potential (5)"},
    {"track-intra", "", Setting::Switch,
     "Identities on internal faces (default up to level 6)"},
    {"no-track-intra", "", Setting::Switch, "Identities on the screen alone"},
    {"no-track", "", Setting::Switch, "No identities"},
    {"no-register", "", Setting::Switch, "No twists"},
    {"no-observers", "", Setting::Switch, "No featured observers"},
    {"cut-ratio", "X", Setting::Number,
     "Growth of the first cuts' depths (1.5)"},
    {"cut-step", "N", Setting::Number,
     "Depth between later cuts; 0 for no cuts (64)"},
    {"full-cut-level", "L", Setting::Number,
     "Cuts hold all loads and clocks up to this level (6)"},
    {"checkpoint-every", "N", Setting::Number,
     "Sweeps between checkpoints (50)"},
    {"records", "RANGES", Setting::Text,
     "Keep every attempt of these sweeps: all, or A:B,C:D"},
    {"patch-radius", "N", Setting::Number,
     "Glue steps in an observer's patch (16)"},
    {"series-every", "N", Setting::Number,
     "Sweeps between snapshots; 0 for none (0)"},
    {"twists", "", Setting::Switch, "Run the closed-loop law"},
    {"offsets", "NAME", Setting::Text,
     "At the start of a closed loop: iid:SEED or OFFSETS.npy"},
    {"slots", "N", Setting::Ignored, "Ignored; the original program has it"},
    {"chunk", "N", Setting::Ignored, "Ignored; the original program has it"},
    {"fast-rng", "", Setting::Ignored, "Ignored; the original program has it"}};

/// An ensemble has the flags of a run too, and these in place of two of them.
constexpr Setting ensembleSettings[] = {
    {"seeds", "A:B", Setting::Number,
     "The schedules from A to B - 1; N alone is 0:N"},
    {"sweeps", "N", Setting::Number, "Sweeps of each run (300)"},
    {"vary", "FLAG=A,B", Setting::Axis,
     "Try each of these values of a flag; may be repeated"},
    {"keep-runs", "", Setting::Switch,
     "Keep each run's dataset, not only its statistics"},
    {"table-every", "N", Setting::Number,
     "Sweeps between the rows of the table (1)"}};

constexpr Setting dipoleSettings[] = {
    {"level", "L", Setting::Number, "0 to 10: there are 20 * 4^L carriers"},
    {"backgrounds", "LIST", Setting::Text,
     "frozen, or the share NUM/DEN of ports with load 1 (frozen,1/3)"},
    {"charges", "LIST", Setting::Text, "The charges q (1,2,3)"},
    {"separations", "LIST", Setting::Text,
     "The distances r between them, in edges (1,2,4,8,16)"},
    {"sweeps", "N", Setting::Number, "Sweeps of a run on NUM/DEN (20000)"},
    {"frozen-sweeps", "N", Setting::Number, "Sweeps of a run on frozen (4000)"},
    {"radii", "LIST", Setting::Text,
     "Rings around each charge whose currents are measured (1,2,4,8)"},
    {"start", "NAME", Setting::Text, "relaxed (default) or background"},
    {"gluing", "NAME", Setting::Text, "port_pair (default) or face_axis"},
    {"schedule-base", "N", Setting::Number, "The first run's schedule (0)"}};

SettingFlags::SettingFlags(cl::SubCommand &run, cl::SubCommand &dipoles,
                           cl::SubCommand &ensemble,
                           cl::OptionCategory &category)
    : category(category) {
  for (const Setting &setting : runSettings) {
    add(setting, run);
    if (!llvm::is_contained<StringRef>(
            {"schedule", "sweeps", "slots", "chunk", "fast-rng"}, setting.flag))
      add(setting, ensemble);
  }
  for (const Setting &setting : ensembleSettings)
    add(setting, ensemble);
  for (const Setting &setting : dipoleSettings)
    add(setting, dipoles);
}

void SettingFlags::add(const Setting &setting, cl::SubCommand &command) {
  StringRef flag = setting.flag;
  if (*setting.valueName)
    values
        .emplace_back(flag, cl::desc(setting.description),
                      cl::value_desc(setting.valueName), cl::sub(command),
                      cl::cat(category))
        .setCallback([&](const std::string &text) { set(setting, text); });
  else
    switches
        .emplace_back(flag, cl::desc(setting.description), cl::ValueDisallowed,
                      cl::sub(command), cl::cat(category))
        .setCallback([&](bool) { set(setting, ""); });
}

static std::string getKey(StringRef flag) {
  std::string key = flag.str();
  llvm::replace(key, '-', '_');
  return key;
}

/// What is no number stays text, for the library's message.
static Json parseNumber(StringRef text) {
  int64_t whole = 0;
  double real = 0;
  if (llvm::to_integer(text, whole, 10))
    return whole;
  if (!text.empty() && llvm::to_float(text, real))
    return real;
  return text.str();
}

void SettingFlags::addAxis(StringRef text) {
  auto [name, list] = text.split('=');
  std::string key = getKey(name.trim().ltrim('-'));
  Json::array_t parsed;
  for (StringRef part : llvm::split(list, ',')) {
    part = part.trim();
    if (part.equals_insensitive("true") || part.equals_insensitive("false"))
      parsed.push_back(part.equals_insensitive("true"));
    else
      parsed.push_back(key == "law" ? Json(part) : parseNumber(part));
  }
  if (list.empty())
    failure = "--vary must be FLAG=A,B,..., not '" + text.str() + "'";
  else if (!options["vary"].emplace(key, std::move(parsed)).second)
    failure = "--vary names " + key + " twice";
}

void SettingFlags::set(const Setting &setting, StringRef text) {
  StringRef flag = setting.flag;
  bool isOff = flag.consume_front("no-");
  if (!isUtf8(text))
    failure = "--" + flag.str() + " must be text in UTF-8";
  else if (setting.kind == Setting::Axis)
    addAxis(text);
  else if (setting.kind == Setting::Switch)
    options[getKey(flag)] = !isOff;
  else if (setting.kind == Setting::Number)
    options[getKey(flag)] = parseNumber(text);
  else if (setting.kind == Setting::Text)
    options[getKey(flag)] = text.str();
}

llvm::Expected<Json> SettingFlags::takeOptions() {
  if (!failure.empty())
    return makeError("{0}", failure);
  return std::move(options);
}
