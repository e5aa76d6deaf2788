//===- Dipoles.cpp - The data of a page of dipole runs --------------------===//
//
// web/dipoles/model.js describes it.
//
//===----------------------------------------------------------------------===//

#include "Content.h"

#include "tile/Universe/Dipoles.h"
#include "tile/Universe/Geometry.h"

#include <numeric>

using namespace tile;
using namespace tile::universe;
using namespace tile::viewer;

/// A page holds currents and angles as whole numbers of this unit.
constexpr double unit = 1e-6;

/// A map reaches this many cells past the charges, but not to their antipode,
/// where it would be stretched out of shape.
constexpr double mapMargin = 5;
constexpr double widestMap = 2.4;

static int64_t toUnits(double value) {
  return std::isfinite(value)
             ? std::llround(std::clamp(value, -1e3, 1e3) / unit)
             : 0;
}

namespace {

/// What the page needs to know of a row of summary.json.
struct Row {
  std::string name;
  int64_t level = 0, rings = 0;
};

void from_json(const Json &json, Row &row) {
  getRequired(json, "name").get_to(row.name);
  getRequired(json, "level").get_to(row.level);
  const Json &rings = getRequired(json, "rings");
  if (!llvm::all_of(getList(rings), std::mem_fn(&Json::is_object)))
    rejectJson(rings, "a list of objects");
  row.rings = std::ssize(rings);
}

/// Flattens the sphere about the middle of a string, which then runs from left
/// to right. Distances from the middle are true.
class Projection {
public:
  Projection(const Mesh &mesh, ArrayRef<int64_t> path) {
    Vector3 first = mesh.vertices[path.front()];
    Vector3 last = mesh.vertices[path.back()];
    centre = mesh.vertices[path[path.size() / 2]];
    if ((first + last).getLength() > 0.5)
      centre = (first + last).getUnit();
    Vector3 way = last - first;
    if (centre.cross(way).getLength() < 1e-9)
      way = {1, 2, 3};
    up = centre.cross(way).getUnit();
    right = up.cross(centre);
  }

  double getAngle(Vector3 point) const {
    return std::atan2(centre.cross(point).getLength(), centre.dot(point));
  }

  void append(Vector3 point, Column &places) const {
    double bearing = std::atan2(up.dot(point), right.dot(point));
    llvm::append_values(places, toUnits(getAngle(point) * std::cos(bearing)),
                        toUnits(getAngle(point) * std::sin(bearing)));
  }

private:
  Vector3 centre, right, up;
};

/// Adds the columns of one run.
class RunColumns {
public:
  RunColumns(Page &page, const Geometry &geometry, size_t number,
             ArrayReader &arrays)
      : page(page), geometry(geometry),
        prefix("run." + std::to_string(number) + "."), arrays(arrays),
        contrasts(arrays.read<double>("dbar_exact", {geometry.sizes.seams})),
        currents(arrays.read<float>("current_per_sweep_per_seam_late",
                                    {geometry.sizes.seams})) {}

  /// Takes the seams with the strongest predictions, and as many from all over.
  void addScatter(int64_t most) {
    if (arrays.hasFailed())
      return;
    Column seams(geometry.sizes.seams);
    std::iota(seams.begin(), seams.end(), 0);
    keepStrongest(seams, most / 2);
    llvm::append_range(seams, spreadOver(geometry.sizes.seams, most / 2));
    llvm::sort(seams);
    seams.erase(llvm::unique(seams), seams.end());
    addCurrents("seams", seams);
  }

  /// Returns whether all glue seams of the map's area fitted.
  bool addMap(int64_t most) {
    const Sizes &sizes = geometry.sizes;
    const Mesh &mesh = geometry.mesh;
    Column path = arrays.readWithin<int64_t>("string_path", {kAny}, 0,
                                             sizes.plaquettes - 1);
    if (path.empty())
      arrays.fail("string_path", "it is empty");
    if (arrays.hasFailed())
      return false;
    Projection projection(mesh, path);
    Column string, seams, ends;
    for (int64_t vertex : path)
      projection.append(mesh.vertices[vertex], string);
    double reach = std::min(projection.getAngle(mesh.vertices[path.front()]) +
                                mapMargin * std::ldexp(1.2, -sizes.level),
                            widestMap);
    for (auto [seam, sites] : llvm::enumerate(geometry.glue))
      if (projection.getAngle(mesh.vertices[sites.plus]) < reach &&
          projection.getAngle(mesh.vertices[sites.minus]) < reach)
        seams.push_back(sizes.internalSeams + seam);
    bool isWhole = std::ssize(seams) <= most;
    keepStrongest(seams, most);
    for (int64_t seam : seams) {
      oph::SeamSites sites = geometry.getSites(seam);
      for (int32_t port : {sites.a, sites.b})
        projection.append(mesh.getCentre(port / oph::kPortsPerCarrier), ends);
    }
    page.addColumn(prefix + "string", string);
    page.addColumn(prefix + "map.ends", ends);
    addCurrents("map", seams);
    return isWhole;
  }

  void addRings(int64_t rings, int64_t most) {
    Column sweeps = arrays.read<int64_t>("sweep");
    Column sums = arrays.read<int64_t>("ring_current_cumulative",
                                       {std::ssize(sweeps), rings});
    if (arrays.hasFailed())
      return;
    Column shownSweeps, shownSums;
    for (int64_t row : spreadOver(std::ssize(sweeps), most)) {
      shownSweeps.push_back(sweeps[row]);
      llvm::append_range(shownSums, ArrayRef(sums).slice(row * rings, rings));
    }
    page.addColumn(prefix + "sweeps", shownSweeps);
    page.addColumn(prefix + "rings", shownSums);
  }

private:
  int64_t getPrediction(int64_t seam) const {
    return toUnits(contrasts[seam] / 2);
  }

  void keepStrongest(Column &seams, int64_t most) const {
    if (std::ssize(seams) <= most)
      return;
    std::ranges::nth_element(
        seams, seams.begin() + most, {}, [&](int64_t seam) {
          return std::pair(-std::abs(getPrediction(seam)), seam);
        });
    seams.resize(most);
  }

  void addCurrents(StringRef name, ArrayRef<int64_t> seams) {
    Column predicted, measured;
    for (int64_t seam : seams) {
      predicted.push_back(getPrediction(seam));
      measured.push_back(toUnits(currents[seam]));
    }
    page.addColumn(prefix + name + ".numbers", seams);
    page.addColumn(prefix + name + ".predicted", predicted);
    page.addColumn(prefix + name + ".measured", measured);
  }

  Page &page;
  const Geometry &geometry;
  std::string prefix;
  ArrayReader &arrays;
  std::vector<double> contrasts;
  std::vector<float> currents;
};

} // namespace

static llvm::Expected<std::vector<Row>> parseRows(const Json &table) {
  auto rows = getRequired(table, "rows").get<std::vector<Row>>();
  if (rows.empty() || std::ssize(rows) > dipoles::kMaxRuns)
    return makeError("a matrix has 1 to {0} rows", dipoles::kMaxRuns);
  int64_t level = rows.front().level;
  if (level < 0 || level > oph::kMaxLevel ||
      llvm::any_of(rows, [&](const Row &row) { return row.level != level; }))
    return makeError("the rows must have one level, from 0 to {0}",
                     oph::kMaxLevel);
  return rows;
}

llvm::Error viewer::addDipoles(Page &page, const RunDirectory &directory,
                               const Limits &limits) {
  llvm::Expected<Json> table = directory.readJson(dipoles::kSummaryFile);
  if (!table)
    return table.takeError();
  llvm::Expected<std::vector<Row>> rows = decodeJson(*table, parseRows);
  if (!rows)
    return addContext(rows.takeError(),
                      directory.getPath(dipoles::kSummaryFile));

  Geometry geometry(rows->front().level);
  int64_t most = std::clamp<int64_t>(limits.seams / std::ssize(*rows), 20,
                                     limits.runSeams);
  bool areMapsWhole = true;
  for (auto [number, row] : llvm::enumerate(*rows)) {
    ArrayReader arrays =
        directory.readArrays(row.name + "/" + dipoles::kArraysFile.str());
    RunColumns columns(page, geometry, number, arrays);
    columns.addScatter(most);
    areMapsWhole &= columns.addMap(most);
    columns.addRings(row.rings, most / 10);
    if (arrays.hasFailed())
      return arrays.getError();
  }
  page.addFact("level", geometry.sizes.level);
  page.addFact("unit", unit);
  page.addFact("mapSeams", areMapsWhole ? Json() : Json(most));
  page.addFact("rows", std::move(table->at("rows")));
  return llvm::Error::success();
}
