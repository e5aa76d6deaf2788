//===- tile-universe.cpp - Runs, replays and verifies OPH universes -------===//

#include "SettingFlags.h"

#include "tile/Support/CommandLine.h"
#include "tile/Support/Error.h"
#include "tile/Universe/Law.h"
#include "tile/Universe/Ranks.h"
#include "tile/Universe/Universe.h"
#include "tile/Viewer/Viewer.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/WithColor.h"

#include <chrono>
#include <csignal>

using namespace tile;
namespace cl = llvm::cl;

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
    {"ensemble",
     R"(Runs a range of seeds over a grid of options, and writes a table of means
and standard errors.

EXAMPLES:
  tile-universe ensemble --level 3 --seeds 4 --vary kappa=1,5 --out scan
  tile-universe ensemble --resume scan --seeds 8
)"},
    {"dipoles",
     R"(Holds two opposite charges still, and compares their currents with the
exact field: a run for each background, charge and separation.

EXAMPLES:
  tile-universe dipoles --level 3 --charges 1,3 --separations 2 --out matrix
  tile-universe view matrix -o matrix.html
)"},
    {"replay", R"(Writes every attempt of some sweeps of a run.

EXAMPLES:
  tile-universe replay quench --sweeps 10:12 --out records
)"},
    {"verify",
     R"(Checks the files of a run, an ensemble or a matrix of dipoles, and
names each that is wrong.

EXAMPLES:
  tile-universe verify quench
)"},
    {"view",
     R"(Writes one HTML file that shows a finished run, or matrix of dipoles.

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
static cl::SubCommand ensembleCommand("ensemble",
                                      "Average runs over seeds, on a grid");
static cl::SubCommand dipolesCommand("dipoles",
                                     "Run a matrix of pinned dipoles");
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
        cl::sub(ensembleCommand), cl::sub(dipolesCommand),
        cl::sub(replayCommand), cl::cat(category));
static cl::opt<std::string>
    resumeBatch("resume", cl::value_desc("DIR"),
                cl::desc("Finish the runs in this directory"),
                cl::sub(ensembleCommand), cl::sub(dipolesCommand),
                cl::cat(category));
static cl::opt<std::string>
    resume("resume", cl::value_desc("DIR"),
           cl::desc("Go on with a run, or from one of its ckpt_*.npz"),
           cl::sub(runCommand), cl::cat(category));
static cl::opt<std::string> lawFile("law", cl::value_desc("FILE"),
                                    cl::desc("Run this law in the oph dialect"),
                                    cl::sub(runCommand),
                                    cl::sub(ensembleCommand),
                                    cl::sub(dipolesCommand), cl::cat(category));
static cl::opt<std::string>
    backend("backend", cl::value_desc("NAME"),
            cl::desc("The original program has it; all run on the CPU"),
            cl::sub(runCommand), cl::cat(category));
static cl::opt<unsigned>
    workers("workers", cl::value_desc("N"),
            cl::desc("At most this many runs at a time, in each process"),
            cl::sub(dipolesCommand), cl::cat(category));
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
static cl::opt<bool> dipoleLaw("dipoles",
                               cl::desc("Print the law of the pinned dipoles"),
                               cl::sub(lawCommand), cl::cat(category));

static std::atomic<bool> isInterrupted;

/// From now on, a signal stops the work at a point from which it can resume.
static universe::RunRequest makeRequest(const Json &options) {
  for (int number : {SIGINT, SIGTERM})
    std::signal(number, [](int) { isInterrupted = true; });
  universe::RunRequest request{.out = out,
                               .resume = runCommand ? resume : resumeBatch,
                               .lawFile = lawFile,
                               .stop = &isInterrupted,
                               .progress = &llvm::errs()};
  request.setOptions(options);
  return request;
}

static llvm::Error runUniverse(const Json &options) {
  if (!llvm::is_contained<StringRef>({"", "sequential", "layers"}, backend) &&
      universe::isRoot())
    llvm::WithColor::warning(llvm::errs(), "tile-universe")
        << "there is no backend '" << backend
        << "'; this runs on the CPU, and the data is the same\n";
  auto start = std::chrono::steady_clock::now();
  llvm::Expected<universe::RunResult> result =
      universe::run(makeRequest(options));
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

static llvm::Error runBatch(const Json &options) {
  if (workers > 0 && workers < llvm::parallel::strategy.compute_thread_count())
    llvm::parallel::strategy = llvm::hardware_concurrency(workers);
  llvm::Expected<universe::BatchResult> result =
      (dipolesCommand ? universe::runDipoles
                      : universe::runEnsemble)(makeRequest(options));
  if (!result || !universe::isRoot())
    return result.takeError();
  if (!result->isFinished())
    return makeError(
        "{0} was interrupted and saved after {1} of {2} runs; "
        "`{3} --resume` finishes it",
        result->directory, result->runs, result->plannedRuns,
        (dipolesCommand ? dipolesCommand : ensembleCommand).getName());
  llvm::outs() << llvm::formatv("{0} holds {1} runs; {2} has their results\n",
                                result->directory, result->runs,
                                dipolesCommand ? "summary.json" : "table.csv");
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
  llvm::outs() << llvm::formatv("{0} is sound: {1} files, ",
                                directory.getValue(), verdict->files);
  if (verdict->runs > 0)
    llvm::outs() << verdict->runs << " runs\n";
  else
    llvm::outs() << llvm::formatv(
        "{0} records, {1} cuts and the end, {2} checkpoints, {3} tapes\n",
        verdict->records, verdict->cuts, verdict->checkpoints, verdict->tapes);
  return llvm::Error::success();
}

static llvm::Error printLaw() {
  if (dipoleLaw && closedLoop)
    return makeError("give --dipoles or --twists, not both");
  llvm::outs() << (dipoleLaw ? universe::Law::getDipoleText()
                             : universe::Law::getShippedText(closedLoop));
  return llvm::Error::success();
}

static llvm::Error dispatch(const Json &options) {
  if (runCommand)
    return runUniverse(options);
  if (ensembleCommand || dipolesCommand)
    return runBatch(options);
  if (verifyCommand)
    return verifyUniverse();
  if (viewCommand)
    return universe::view(directory, page, detail);
  if (replayCommand)
    return out.empty() ? makeError("--out is required")
                       : universe::replay(directory, range, out, llvm::errs());
  if (lawCommand)
    return printLaw();
  return makeError("give a command: run, ensemble, dipoles, replay, verify, "
                   "view or law; see --help");
}

int main(int argc, char **argv) {
  StringRef command = argc > 1 ? argv[1] : "";
  Tool tool{.overview = generalOverview, .category = category};
  tool.hasThreads = llvm::is_contained(
      {"run", "ensemble", "dipoles", "replay", "verify"}, command);
  for (auto [name, overview] : commandOverviews)
    if (name == command)
      tool.overview = overview;
  SettingFlags flags(runCommand, dipolesCommand, ensembleCommand, category);
  // It outlives the last message: mpirun ends all ranks once one has failed.
  std::optional<universe::RankSession> ranks;
  if (tool.hasThreads)
    ranks.emplace(
        llvm::join(SmallVector<StringRef>(argv + 1, argv + argc), " "));
  return runTool(argc, argv, tool, [&]() -> llvm::Error {
    universe::divideCores();
    llvm::Expected<Json> options = flags.takeOptions();
    llvm::Error error = options ? dispatch(*options) : options.takeError();
    // The root has the same error, and one message is enough.
    if (universe::isRoot())
      return error;
    llvm::consumeError(std::move(error));
    return llvm::Error::success();
  });
}
