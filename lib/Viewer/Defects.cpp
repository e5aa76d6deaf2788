//===- Defects.cpp - Defects and their lives for the page -----------------===//
//
// When they are too many, each tier shows the identities whose hash is below a
// threshold. So a defect that is shown on one cut is shown on all.
//
//===----------------------------------------------------------------------===//

#include "Content.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/Support/xxhash.h"

#include <cmath>
#include <map>
#include <numbers>

using namespace tile;
using namespace tile::viewer;
using universe::ArrayReader;

constexpr llvm::StringLiteral kCatalogueFile = "view/catalogue.npz";
/// The catalogue of a run with more identities has no positions.
constexpr int64_t kMostPlacedIdentities = 8'000'000;
constexpr int kNumTiers = 2;
constexpr llvm::StringLiteral kTierNames[kNumTiers] = {"screen", "intra"};
constexpr llvm::StringLiteral kRelations[] = {"partner", "parent1", "parent2",
                                              "child1", "child2"};

namespace {

/// A point of the sphere, in 65,536ths of a turn.
struct Place {
  explicit Place(const float *xyz) {
    auto toSteps = [](double angle) {
      return static_cast<int16_t>(
          std::lround(angle / std::numbers::pi * 32768));
    };
    longitude = toSteps(std::atan2(xyz[1], xyz[0]));
    latitude = toSteps(std::atan2(xyz[2], std::hypot(xyz[0], xyz[1])));
  }

  int16_t longitude, latitude;
};

struct Defect {
  /// Its row in the view's catalogue.
  int32_t row;
  Place place;
};

class DefectSelection {
public:
  explicit DefectSelection(const Subject &subject);

  llvm::Error read();
  void fitLimits();
  llvm::Error addTo(Page &page);

private:
  llvm::Error readCut(const CutEntry &entry);
  Json::array_t readTier(ArrayReader &arrays, int tier);
  /// The row of an identity, or -1.
  int32_t findRow(int32_t identity) const;
  bool isSampled(int32_t identity, int tier) const;
  /// The rows of the defects on any cut, and of their next of kin.
  llvm::BitVector findRows() const;
  void addCuts(Page &page, const llvm::BitVector &rows) const;
  void addCatalogue(Page &page, const llvm::BitVector &rows);

  const Subject &subject;
  std::optional<ArrayReader> catalogue;
  std::vector<int32_t> identities;
  std::vector<std::vector<int32_t>> relations;
  std::array<double, kNumTiers> shares = {};
  /// By tier, then by cut.
  std::array<std::vector<std::vector<Defect>>, kNumTiers> defects;
  /// By cut and tier, each class or charge with the number of its defects.
  Json::array_t counts;
};

} // namespace

// The screen comes first, but leaves the internal tier a quarter of the room.
DefectSelection::DefectSelection(const Subject &subject) : subject(subject) {
  std::array<double, kNumTiers> totals = {1, 1};
  for (const CutEntry &cut : subject.manifest.cuts)
    for (int tier = 0; tier < kNumTiers; ++tier)
      totals[tier] += std::max<int64_t>(cut.defects[tier], 0);
  double room = subject.limits.defects;
  double forScreen = std::min(totals[0], room - std::min(totals[1], room / 4));
  shares = {forScreen / totals[0],
            std::min(1.0, (room - forScreen) / totals[1])};
}

int32_t DefectSelection::findRow(int32_t identity) const {
  auto found = llvm::lower_bound(identities, identity);
  if (found == identities.end() || *found != identity)
    return -1;
  return static_cast<int32_t>(found - identities.begin());
}

bool DefectSelection::isSampled(int32_t identity, int tier) const {
  uint64_t hash = llvm::xxh3_64bits(
      ArrayRef(reinterpret_cast<const uint8_t *>(&identity), sizeof identity));
  return std::ldexp(hash >> 32, -32) < shares[tier];
}

Json::array_t DefectSelection::readTier(ArrayReader &arrays, int tier) {
  std::vector<Defect> &kept = defects[tier].emplace_back();
  if (subject.manifest.identities == 0 ||
      (tier > 0 && !subject.manifest.tracksInternal))
    return {};

  std::string prefix = kTierNames[tier].str();
  std::vector<int32_t> listed = arrays.read<int32_t>(prefix + "_id");
  int64_t count = std::ssize(listed);
  std::vector<float> xyz = arrays.read<float>(prefix + "_xyz", {count, 3});
  std::map<int, int64_t> byKind;
  if (subject.manifest.hasCharges)
    for (int8_t charge : arrays.read<int8_t>(prefix + "_charge", {count}))
      ++byKind[charge];
  else
    for (int cls : arrays.readWithin<uint8_t>(prefix + "_cls", {count}, 1, 5))
      ++byKind[cls];
  for (int64_t i = 0; i < count && !arrays.hasFailed(); ++i) {
    if (!isSampled(listed[i], tier))
      continue;
    kept.push_back({findRow(listed[i]), Place(&xyz[3 * i])});
    if (kept.back().row < 0)
      arrays.fail(prefix + "_id", llvm::formatv("{0} is not in {1}", listed[i],
                                                kCatalogueFile));
  }
  return Json::array_t(byKind.begin(), byKind.end());
}

llvm::Error DefectSelection::readCut(const CutEntry &entry) {
  ArrayReader arrays = subject.directory.readArrays(entry.file);
  Json::array_t byTier;
  for (int tier = 0; tier < kNumTiers; ++tier)
    byTier.push_back(readTier(arrays, tier));
  counts.push_back(std::move(byTier));
  return arrays.getError();
}

llvm::Error DefectSelection::read() {
  if (subject.manifest.identities != 0) {
    catalogue.emplace(subject.directory.readArrays(kCatalogueFile));
    identities = catalogue->read<int32_t>("id");
    if (!llvm::is_sorted(identities))
      catalogue->fail("id", "the identities do not rise");
    for (StringRef name : kRelations)
      relations.push_back(
          catalogue->read<int32_t>(name, {std::ssize(identities)}));
    if (catalogue->hasFailed())
      return catalogue->getError();
  }
  for (const CutEntry &entry : subject.manifest.cuts)
    if (llvm::Error error = readCut(entry))
      return error;
  return llvm::Error::success();
}

llvm::BitVector DefectSelection::findRows() const {
  llvm::BitVector onCuts(identities.size());
  for (const auto &tier : defects)
    for (const std::vector<Defect> &cut : tier)
      for (const Defect &defect : cut)
        onCuts.set(defect.row);
  llvm::BitVector rows = onCuts;
  for (unsigned row : onCuts.set_bits())
    for (const std::vector<int32_t> &relatives : relations)
      if (int32_t kin = findRow(relatives[row]); kin >= 0)
        rows.set(kin);
  return rows;
}

// Short lives make many identities. The tier that shows more then gives way.
void DefectSelection::fitLimits() {
  while (findRows().count() > size_t(subject.limits.identities)) {
    std::array<size_t, kNumTiers> shown = {};
    for (int tier = 0; tier < kNumTiers; ++tier)
      for (const std::vector<Defect> &cut : defects[tier])
        shown[tier] += cut.size();
    int tier = 3 * shown[1] > shown[0] ? 1 : 0;
    shares[tier] *= 0.75;
    for (std::vector<Defect> &cut : defects[tier])
      llvm::erase_if(cut, [&](const Defect &defect) {
        return !isSampled(identities[defect.row], tier);
      });
  }
}

static void addPlaces(Page &page, const llvm::Twine &prefix,
                      ArrayRef<Place> places) {
  Column longitudes, latitudes;
  for (Place place : places) {
    longitudes.push_back(place.longitude);
    latitudes.push_back(place.latitude);
  }
  page.addColumn(prefix + ".longitude", longitudes);
  page.addColumn(prefix + ".latitude", latitudes);
}

void DefectSelection::addCuts(Page &page, const llvm::BitVector &rows) const {
  std::vector<int32_t> rowOnPage(identities.size());
  int32_t next = 0;
  for (unsigned row : rows.set_bits())
    rowOnPage[row] = next++;
  for (size_t cut = 0; cut < subject.manifest.cuts.size(); ++cut) {
    std::vector<Defect> all = defects[0][cut];
    llvm::append_range(all, defects[1][cut]);
    llvm::sort(all, [](auto &a, auto &b) { return a.row < b.row; });
    Column shown;
    std::vector<Place> places;
    for (const Defect &defect : all) {
      shown.push_back(rowOnPage[defect.row]);
      places.push_back(defect.place);
    }
    page.addColumn("cut." + llvm::Twine(cut) + ".rows", shown);
    addPlaces(page, "cut." + llvm::Twine(cut), places);
  }
}

void DefectSelection::addCatalogue(Page &page, const llvm::BitVector &rows) {
  int64_t size = std::ssize(identities);
  auto add = [&](StringRef name, const auto &values, bool relative = false) {
    if (catalogue->hasFailed())
      return;
    Column column;
    for (unsigned row : rows.set_bits()) {
      int64_t value = values[row];
      // Kin have near numbers; nothing is its own kin, so 0 can mean none.
      column.push_back(!relative   ? value
                       : value < 0 ? 0
                                   : value - identities[row]);
    }
    page.addColumn("life." + name, column);
  };
  add("id", identities);
  for (auto [name, values] : llvm::zip_equal(kRelations, relations))
    add(name, values, /*relative=*/true);
  for (StringRef name : {"cls", "tier", "cause"})
    add(name, catalogue->read<uint8_t>(name, {size}));
  for (StringRef name :
       {"birth_sweep", "birth_depth", "death_sweep", "death_depth", "hops"})
    add(name, catalogue->read<int32_t>(name, {size}));
}

llvm::Error DefectSelection::addTo(Page &page) {
  llvm::BitVector rows = findRows();
  page.addFact("defectShares", shares);
  page.addFact("defectCounts", std::move(counts));
  addCuts(page, rows);
  bool placed =
      catalogue && subject.manifest.identities <= kMostPlacedIdentities;
  page.addFact("hasBirthplaces", placed);
  if (!catalogue)
    return llvm::Error::success();
  addCatalogue(page, rows);
  if (placed) {
    std::vector<float> xyz =
        catalogue->read<float>("birth_xyz", {std::ssize(identities), 3});
    if (catalogue->hasFailed())
      return catalogue->getError();
    std::vector<Place> places;
    for (size_t row : rows.set_bits())
      places.emplace_back(&xyz[3 * row]);
    addPlaces(page, "life.birth", places);
  }
  return catalogue->getError();
}

llvm::Error viewer::addDefects(Page &page, const Subject &subject) {
  DefectSelection selection(subject);
  if (llvm::Error error = selection.read())
    return error;
  selection.fitLimits();
  return selection.addTo(page);
}
