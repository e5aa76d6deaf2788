//===- Profile.cpp - Shows what the tiles did in a call -------------------===//

#include "tile/Profile/Profile.h"

#include "JoinCards.h"
#include "ProfilePage.h"
#include "Summary.h"

#include "tile/Support/Error.h"
#include "tile/Support/File.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Path.h"

using namespace tile;
using namespace tile::profile;

namespace {
enum class Format : uint8_t { Page, Wire, Perfetto };
} // namespace

static std::optional<Format> getFormat(StringRef path) {
  return llvm::StringSwitch<std::optional<Format>>(
             llvm::sys::path::extension(path))
      .CaseLower(".html", Format::Page)
      .CaseLower(".capnp", Format::Wire)
      .CaseLower(".json", Format::Perfetto)
      .Default(std::nullopt);
}

llvm::Error ProfileRequest::verify() const {
  if (!output.empty() && !getFormat(output))
    return makeError("{0}: a profile's name must end in .html, .capnp or .json",
                     output);
  if (limit < 0)
    return makeError("a profile's limit must not be negative");
  return checkOutputPaths(output, baseline);
}

static llvm::Error writeSamples(const ProfileRequest &request,
                                const Recording &recording,
                                llvm::raw_ostream &log) {
  bool fold = recording.countSteps() > request.limit &&
              llvm::any_of(recording.getRounds(),
                           [](const Round &round) { return round.weight > 1; });
  if (fold)
    log << llvm::formatv(
        "{0} holds one iteration of each repeat: the call has {1:N} steps, and "
        "the limit is {2:N}\n",
        request.output, recording.countSteps(), request.limit);
  Sampler sampler(recording, fold);
  return writeFile(request.output, [&](llvm::raw_ostream &os) {
    if (getFormat(request.output) == Format::Wire)
      writeWire(sampler, os);
    else
      writePerfetto(sampler, request.title, os);
  });
}

static llvm::Error writeRecording(const ProfileRequest &request,
                                  const Recording &recording,
                                  ArrayRef<CardCall> cards,
                                  llvm::raw_ostream &log) {
  if (llvm::Error error = request.verify())
    return error;
  Json comparison;
  if (!request.baseline.empty()) {
    llvm::Expected<Summary> baseline = Summary::read(request.baseline);
    if (!baseline)
      return baseline.takeError();
    Summary own = Summary::of(recording);
    own.printChanges(*baseline, log);
    comparison = {{"before", baseline->toJson()}, {"after", own.toJson()}};
  }
  if (request.output.empty())
    return llvm::Error::success();
  if (getFormat(request.output) != Format::Page)
    return writeSamples(request, recording, log);

  Page page = makePage(recording, request.limit);
  page.addFact("title", request.title);
  addCards(page, cards);
  page.addFact("entry", cards.front().entryName);
  page.addFact("comparison", std::move(comparison));
  return writeFile(request.output,
                   [&](llvm::raw_ostream &os) { page.write(os); });
}

llvm::Error tile::writeProfile(const ProfileRequest &request,
                               const Package &package, const Report &report,
                               const Trace &trace, llvm::raw_ostream &log) {
  return writeRecording(request, {package, report, trace},
                        CardCall{std::nullopt, &package}, log);
}

llvm::Error tile::writeProfile(const ProfileRequest &request,
                               ArrayRef<CardCall> calls,
                               llvm::raw_ostream &log) {
  if (calls.empty())
    return makeError("no card has a part in this entry point");
  auto write = [&](const CardCall &call) {
    return writeRecording(request, {*call.package, call.report, call.trace},
                          calls, log);
  };
  Package joined;
  return calls.size() == 1 ? write(calls.front())
                           : write(joinCards(calls, joined));
}
