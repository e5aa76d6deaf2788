//===- Viewer.cpp - A page that shows a universe run ----------------------===//

#include "tile/Viewer/Viewer.h"

#include "Content.h"

#include "tile/Support/File.h"
#include "tile/Universe/Dipoles.h"

#include "llvm/Support/Path.h"

using namespace tile;
using namespace tile::viewer;

constexpr int64_t kMostDetail = 1000;
/// One on each face and at each vertex of the icosahedron.
constexpr size_t kMostObservers = oph::kFacesPerCarrier + oph::kPortsPerCarrier;

Limits::Limits(int64_t percent)
    : cuts(std::max<int64_t>(2, 160 * percent / 100)), sweeps(40 * percent),
      cells(100'000 * percent), defects(12'000 * percent),
      identities(3'500 * percent), ticks(105 * percent),
      patchCells(6 * percent), seams(8'000 * percent), runSeams(40 * percent) {}

Column viewer::spreadOver(int64_t count, int64_t most) {
  Column numbers(std::min(count, most));
  for (int64_t i = 1, last = std::ssize(numbers) - 1; i <= last; ++i)
    numbers[i] = i * (count - 1) / last;
  return numbers;
}

namespace tile::viewer {

static void from_json(const Json &json, CutEntry &cut) {
  getRequired(json, "file").get_to(cut.file);
  getOptional(json, "depth").get_to(cut.depth);
  getRequired(json, "V").get_to(cut.potential);
  getRequired(json, "screen").get_to(cut.defects[0]);
  getRequired(json, "intra").get_to(cut.defects[1]);
}

static void from_json(const Json &json, ObserverEntry &observer) {
  getRequired(json, "file").get_to(observer.file);
  getRequired(json, "role").get_to(observer.role);
  getRequired(json, "carrier").get_to(observer.carrier);
}

static void from_json(const Json &json, Manifest &manifest) {
  getRequired(json, "cuts").get_to(manifest.cuts);
  getRequired(json, "end").get_to(manifest.cuts.emplace_back());
  getRequired(json, "observers").get_to(manifest.observers);
  getRequired(json, "identities").get_to(manifest.identities);
  const Json &config = getRequired(json, "config");
  getRequired(config, "track_intra").get_to(manifest.tracksInternal);
  manifest.hasCharges = config.value("twists", false);
  const Json &geometry = getRequired(json, "geometry");
  getRequired(geometry, "level").get_to(manifest.level);
  getRequired(geometry, "display_level").get_to(manifest.displayLevel);
}

} // namespace tile::viewer

static llvm::Expected<Manifest> parseManifest(const Json &value,
                                              const Limits &limits) {
  if (getText(getOptional(value, "schema")) != universe::kSchema)
    return makeError("schema is not {0}", universe::kSchema);
  auto manifest = value.get<Manifest>();
  if (manifest.displayLevel < 0 || manifest.displayLevel > manifest.level ||
      manifest.level > oph::kMaxLevel)
    return makeError("geometry.level or display_level is out of range");
  if (manifest.observers.size() > kMostObservers)
    return makeError("a run may have {0} observers", kMostObservers);

  manifest.numCuts = std::ssize(manifest.cuts);
  std::vector<CutEntry> shown;
  for (int64_t number : spreadOver(manifest.numCuts, limits.cuts)) {
    shown.push_back(manifest.cuts[number]);
    shown.back().number = number;
  }
  manifest.cuts = std::move(shown);
  return manifest;
}

static void addDescription(Page &page, const Subject &subject,
                           const Json &run) {
  Json shown = Json::object();
  for (StringRef key : {"config", "law", "regime", "sweeps", "totals"})
    if (run.contains(key))
      shown[key] = run.at(key);
  Json::array_t cuts;
  for (const CutEntry &cut : subject.manifest.cuts)
    cuts.push_back({{"number", cut.number},
                    {"depth", cut.depth},
                    {"potential", cut.potential}});
  page.addFact("run", std::move(shown));
  page.addFact("level", subject.manifest.level);
  page.addFact("identities", subject.manifest.identities);
  page.addFact("cuts", std::move(cuts));
  page.addFact("cutsInRun", subject.manifest.numCuts);
}

static llvm::Error addUniverse(Page &page, const universe::RunDirectory &run,
                               const Limits &limits) {
  llvm::Expected<Json> description = run.readJson(universe::kRunFile);
  if (!description)
    return description.takeError();
  llvm::Expected<Manifest> manifest =
      decodeJson(*description,
                 [&](const Json &root) { return parseManifest(root, limits); });
  if (!manifest)
    return addContext(manifest.takeError(), run.getPath(universe::kRunFile));

  Subject subject{run, std::move(*manifest), limits};
  addDescription(page, subject, *description);
  for (auto add : {addLoads, addDefects, addObservers, addSweeps})
    if (llvm::Error error = add(page, subject))
      return error;
  return llvm::Error::success();
}

llvm::Error universe::view(StringRef directory, StringRef output,
                           int64_t detail) {
  if (detail < 1 || detail > kMostDetail)
    return makeError("the detail must be from 1 to {0} percent", kMostDetail);
  // No file of a run has this ending, so the page can replace none of them.
  if (!output.ends_with_insensitive(".html") && output != "-")
    return makeError("{0}: a page's name must end in .html", output);
  if (llvm::Error error = checkOutputPaths(output.str(), /*inputs=*/{}))
    return error;
  llvm::Expected<RunDirectory> run = RunDirectory::openFinished(directory);
  if (!run)
    return run.takeError();
  if (run->getCommand() == "ensemble")
    return makeError("{0} is an ensemble, which has no page; `view` shows a "
                     "run in it that --keep-runs has kept",
                     directory);
  // The original program's matrices have no other mark than their table.
  bool isMatrix =
      !run->contains(kRunFile) && run->contains(dipoles::kSummaryFile);
  Page page(isMatrix ? "dipoles" : "viewer");
  page.addFact("title", llvm::sys::path::filename(run->getPath()));
  if (llvm::Error error =
          (isMatrix ? addDipoles : addUniverse)(page, *run, Limits(detail)))
    return error;
  return writeFile(output, [&](llvm::raw_ostream &os) { page.write(os); });
}
