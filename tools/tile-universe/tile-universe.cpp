//===- tile-universe.cpp - Runs, replays and verifies OPH universes -------===//

#include "tile/Support/CommandLine.h"
#include "tile/Support/Error.h"
#include "tile/Universe/Law.h"
#include "tile/Universe/Ranks.h"
#include "tile/Universe/Universe.h"
#include "tile/Viewer/Viewer.h"

#include "llvm/ADT/StringExtras.h"

#include <chrono>
#include <csignal>
#include <deque>

using namespace tile;
namespace cl = llvm::cl;
namespace json = llvm::json;

constexpr const char *generalOverview =
    R"(Runs OPH universes and writes their datasets.

EXAMPLES:
  tile-universe run --level 5 --out quench
  tile-universe verify quench
  tile-universe view quench -o quench.html
)";

constexpr std::pair<llvm::StringLiteral, const char *> commandOverviews[] = {
    {"run", R"(Runs a universe, and writes its dataset to a directory.

EXAMPLES:
  tile-universe run --level 5 --out quench
  tile-universe run --level 3 --twists --offsets iid:7 --out loop
  tile-universe run --resume quench --sweeps 100
)"},
    {"replay", R"(Writes every attempt of some sweeps of a run.

EXAMPLES:
  tile-universe replay quench --sweeps 10:12 --out records
)"},
    {"verify", R"(Checks a run's files, and names each that is wrong.

EXAMPLES:
  tile-universe verify quench
)"},
    {"view", R"(Writes one HTML file that shows a finished run.

EXAMPLES:
  tile-universe view quench -o quench.html
  tile-universe view quench -o small.html --detail 20
)"},
    {"law", R"(Prints a shipped law, to be edited and run.

EXAMPLES:
  tile-universe law > mine.mlir
  tile-universe run --level 3 --law mine.mlir --out mine
)"}};

constexpr size_t maxFailuresShown = 100;

static cl::OptionCategory category("Universe options");
static cl::SubCommand runCommand("run", "Start or resume a run");
static cl::SubCommand
    replayCommand("replay", "Write the records of some sweeps of a run");
static cl::SubCommand verifyCommand("verify",
                                    "Check a run by executing it again");
static cl::SubCommand viewCommand("view", "Write a page that shows a run");
static cl::SubCommand lawCommand("law", "Print the shipped law, to edit it");

static cl::opt<std::string> directory(cl::Positional, cl::Required,
                                      cl::desc("<run directory>"),
                                      cl::sub(replayCommand),
                                      cl::sub(verifyCommand),
                                      cl::sub(viewCommand), cl::cat(category));
static cl::opt<std::string>
    out("out", cl::value_desc("DIR"),
        cl::desc("The directory to write: new or empty"), cl::sub(runCommand),
        cl::sub(replayCommand), cl::cat(category));
static cl::opt<std::string>
    resume("resume", cl::value_desc("DIR"),
           cl::desc("Go on with a run, or from one of its ckpt_*.npz"),
           cl::sub(runCommand), cl::cat(category));
static cl::opt<std::string> lawFile("law", cl::value_desc("FILE"),
                                    cl::desc("Run this law in the oph dialect"),
                                    cl::sub(runCommand), cl::cat(category));
static cl::opt<std::string> range("sweeps", cl::Required, cl::value_desc("A:B"),
                                  cl::desc("The sweeps from A to B - 1"),
                                  cl::sub(replayCommand), cl::cat(category));
static cl::opt<std::string> page("o", cl::Required, cl::value_desc("PAGE.html"),
                                 cl::desc("The page to write"),
                                 cl::sub(viewCommand), cl::cat(category));
static cl::opt<int64_t>
    detail("detail", cl::init(universe::kDefaultViewDetail),
           cl::value_desc("PERCENT"),
           cl::desc("How much a page holds before it summarises (100)"),
           cl::sub(viewCommand), cl::cat(category));
static cl::opt<bool> closedLoop("twists", cl::desc("Print the closed-loop law"),
                                cl::sub(lawCommand), cl::cat(category));

namespace {

/// A flag of `run` that sets the key of the same name in the run's config.
struct Setting {
  enum Kind { Number, Text, Switch, Ignored };

  const char *flag, *valueName;
  Kind kind;
  const char *description;
};

} // namespace

constexpr Setting settings[] = {
    {"level", "L", Setting::Number, "0 to 10: there are 20 * 4^L carriers"},
    {"sweeps", "N", Setting::Number,
     "Sweeps to run; on a resume, how many more (300)"},
    {"schedule", "N", Setting::Number, "Added to the schedule's seed (0)"},
    {"prep", "NAME", Setting::Text,
     "exact06 (default) or canonical:NUM/DEN:SEED"},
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
    {"offsets", "iid:SEED", Setting::Text,
     "Random offsets at the start of a closed loop"},
    {"slots", "N", Setting::Ignored, "Ignored; the original program has it"},
    {"backend", "NAME", Setting::Ignored,
     "Ignored; the original program has it"},
    {"chunk", "N", Setting::Ignored, "Ignored; the original program has it"},
    {"fast-rng", "", Setting::Ignored, "Ignored; the original program has it"}};

/// The library checks the values, so a number that does not parse stays text.
static json::Value parseValue(const Setting &setting, const std::string &text) {
  int64_t whole = 0;
  double real = 0;
  if (setting.kind == Setting::Number && llvm::to_integer(text, whole, 10))
    return whole;
  if (setting.kind == Setting::Number && !text.empty() &&
      llvm::to_float(text, real))
    return real;
  return json::isUTF8(text) ? text : json::fixUTF8(text);
}

namespace {

/// A flag for each setting, and the options that those given have set.
class SettingFlags {
public:
  SettingFlags() {
    for (const Setting &setting : settings) {
      StringRef flag = setting.flag;
      if (*setting.valueName)
        values
            .emplace_back(flag, cl::desc(setting.description),
                          cl::value_desc(setting.valueName),
                          cl::sub(runCommand), cl::cat(category))
            .setCallback([&](const std::string &text) {
              set(setting, parseValue(setting, text));
            });
      else
        switches
            .emplace_back(flag, cl::desc(setting.description),
                          cl::ValueDisallowed, cl::sub(runCommand),
                          cl::cat(category))
            .setCallback(
                [&, flag](bool) { set(setting, !flag.starts_with("no-")); });
    }
  }

  json::Object options;

private:
  void set(const Setting &setting, json::Value value) {
    StringRef name = setting.flag;
    name.consume_front("no-");
    std::string key = name.str();
    llvm::replace(key, '-', '_');
    if (setting.kind != Setting::Ignored)
      options[key] = std::move(value);
  }

  std::deque<cl::opt<std::string>> values;
  std::deque<cl::opt<bool>> switches;
};

} // namespace

static std::atomic<bool> isInterrupted;

static llvm::Error runUniverse(json::Object options) {
  for (int number : {SIGINT, SIGTERM})
    std::signal(number, [](int) { isInterrupted = true; });
  auto start = std::chrono::steady_clock::now();
  llvm::Expected<universe::RunResult> result =
      universe::run({std::move(options), out, resume, lawFile, &isInterrupted,
                     &llvm::errs()});
  if (!result)
    return result.takeError();
  if (!universe::isRoot())
    return llvm::Error::success();
  if (!result->isFinished())
    return makeError("{0} was interrupted and saved after {1} of {2} sweeps; "
                     "`run --resume` finishes it",
                     result->directory, result->sweeps, result->plannedSweeps);
  std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  llvm::outs() << llvm::formatv("{0} holds {1} sweeps", result->directory,
                                result->sweeps);
  if (result->attempts > 0)
    llvm::outs() << llvm::formatv(
        ": {0:n} attempts in {1:f1} s, {2:f2} ns each in the loop",
        result->attempts, time.count(),
        1e9 * result->attemptSeconds / result->attempts);
  llvm::outs() << '\n';
  return llvm::Error::success();
}

static llvm::Error verifyUniverse() {
  llvm::Expected<universe::Verdict> verdict =
      universe::verify(directory, llvm::errs());
  if (!verdict)
    return verdict.takeError();
  if (!universe::isRoot())
    return llvm::Error::success();
  ArrayRef<std::string> failures = verdict->failures;
  for (const std::string &failure : failures.take_front(maxFailuresShown))
    llvm::errs() << failure << '\n';
  if (!failures.empty())
    return makeError("{0} fails {1} of its checks", directory.getValue(),
                     failures.size());
  llvm::outs() << llvm::formatv(
      "{0} is sound: {1} files, {2} records, {3} cuts and the end, {4} "
      "checkpoints, {5} tapes\n",
      directory.getValue(), verdict->files, verdict->records, verdict->cuts,
      verdict->checkpoints, verdict->tapes);
  return llvm::Error::success();
}

static llvm::Error dispatch(json::Object options) {
  if (runCommand)
    return runUniverse(std::move(options));
  if (verifyCommand)
    return verifyUniverse();
  if (viewCommand)
    return universe::view(directory, page, detail);
  if (replayCommand)
    return out.empty() ? makeError("--out is required")
                       : universe::replay(directory, range, out, llvm::errs());
  if (!lawCommand)
    return makeError(
        "give a command: run, replay, verify, view or law; see --help");
  llvm::outs() << universe::Law::getShippedText(closedLoop);
  return llvm::Error::success();
}

int main(int argc, char **argv) {
  StringRef command = argc > 1 ? argv[1] : "";
  Tool tool{.overview = generalOverview, .category = category};
  tool.hasThreads = llvm::is_contained({"run", "replay", "verify"}, command);
  for (auto [name, overview] : commandOverviews)
    if (name == command)
      tool.overview = overview;
  SettingFlags flags;
  // It outlives the last message: mpirun ends all ranks once one has failed.
  std::optional<universe::RankSession> ranks;
  if (tool.hasThreads)
    ranks.emplace(
        llvm::join(SmallVector<StringRef>(argv + 1, argv + argc), " "));
  return runTool(argc, argv, tool,
                 [&] { return dispatch(std::move(flags.options)); });
}
