//===- Universe.cpp - Runs OPH universes from C ---------------------------===//

#include "tile-c/Universe.h"

#include "Guard.h"
#include "Wrap.h"

#include "tile/Support/Error.h"
#include "tile/Support/Json.h"
#include "tile/Universe/Universe.h"
#include "tile/Viewer/Viewer.h"

using namespace tile;
using namespace tile::capi;

struct TileStop {
  std::atomic<bool> isRequested;
};

TileStop *tileStopCreate() { return new (std::nothrow) TileStop(); }

void tileStopRequest(TileStop *stop) { stop->isRequested = true; }

void tileStopDestroy(TileStop *stop) { delete stop; }

static llvm::Expected<universe::RunRequest>
unwrap(const TileUniverseRequest &request) {
  llvm::Expected<Json> options =
      parseJson(request.options ? request.options : "{}");
  if (!options)
    return addContext(options.takeError(), "the options");
  if (!options->is_object())
    return makeError("the options must be a JSON object");
  universe::RunRequest unwrapped{
      .out = unwrap(request.out),
      .resume = unwrap(request.resume),
      .lawFile = unwrap(request.law),
      .stop = request.stop ? &request.stop->isRequested : nullptr,
      .progress = &llvm::errs()};
  unwrapped.setOptions(*options);
  return unwrapped;
}

/// Calls `execute`, and reports the member `count` of its result under `key`.
template <typename Result>
static TileError *
run(llvm::Expected<Result> (*execute)(const universe::RunRequest &),
    const TileUniverseRequest &request, StringRef key, int64_t Result::*count,
    char **result) {
  return guard([&]() -> llvm::Error {
    llvm::Expected<universe::RunRequest> unwrapped = unwrap(request);
    llvm::Expected<Result> outcome =
        unwrapped ? execute(*unwrapped) : unwrapped.takeError();
    if (!outcome)
      return outcome.takeError();
    giveText(dumpJson({{"directory", outcome->directory},
                       {key, *outcome.*count},
                       {"finished", outcome->isFinished()}}),
             result);
    return llvm::Error::success();
  });
}

TileError *tileUniverseRun(const TileUniverseRequest *request, char **result) {
  return run(universe::run, *request, "sweeps", &universe::RunResult::sweeps,
             result);
}

TileError *tileUniverseRunDipoles(const TileUniverseRequest *request,
                                  char **result) {
  return run(universe::runDipoles, *request, "runs",
             &universe::BatchResult::runs, result);
}

TileError *tileUniverseRunEnsemble(const TileUniverseRequest *request,
                                   char **result) {
  return run(universe::runEnsemble, *request, "runs",
             &universe::BatchResult::runs, result);
}

TileError *tileUniverseVerify(const char *directory) {
  return guard([&]() -> llvm::Error {
    llvm::Expected<universe::Verdict> verdict =
        universe::verify(directory, llvm::errs());
    if (!verdict)
      return verdict.takeError();
    if (verdict->failures.empty())
      return llvm::Error::success();
    return makeError("{0} fails these checks:\n{1:$[\n]}", directory,
                     llvm::iterator_range(verdict->failures));
  });
}

TileError *tileUniverseReplay(const char *directory, int64_t begin, int64_t end,
                              const char *out) {
  return guard([&] {
    return universe::replay(directory,
                            llvm::formatv("{0}:{1}", begin, end).str(), out,
                            llvm::errs());
  });
}

TileError *tileUniverseView(const char *directory, const char *page) {
  return guard([&] { return universe::view(directory, page); });
}
