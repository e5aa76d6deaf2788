//===- CutFile.cpp - The arrays of a cut and its entry in run.json --------===//

#include "CutFile.h"

#include "Arrays.h"
#include "Ranks/Threads.h"

#include <numeric>

using namespace tile;
using namespace tile::universe;
namespace json = llvm::json;

/// No cell of the load map lies in two blocks.
constexpr int64_t carriersPerBlock = 4096;

std::vector<int16_t> universe::sumByCarrier(ArrayRef<int8_t> loads) {
  std::vector<int16_t> sums(loads.size() / oph::kPortsPerCarrier);
  const int8_t *ports = loads.data();
  for (int16_t &sum : sums) {
    sum = std::accumulate(ports, ports + oph::kPortsPerCarrier, 0);
    ports += oph::kPortsPerCarrier;
  }
  return sums;
}

CutFile::CutFile(const Config &config, const Geometry &geometry, int64_t depth)
    : entry{{"intra", 0}, {"counts_intra", nullptr}}, config(config),
      geometry(geometry) {
  arrays.addScalar("depth", depth);
  entry["depth"] = depth == kEndDepth ? json::Value(nullptr) : depth;
}

void CutFile::addSlice(const Slice &slice, const Band &band,
                       ArrayRef<int32_t> observers) {
  int shift = 2 * (config.level - config.getDisplayLevel());
  std::vector<uint16_t> map(geometry.sizes.carriers >> shift);
  ByteCounts loads;
  Extremes ticks;
  std::mutex mutex;
  forEachBlock(geometry.sizes.carriers, carriersPerBlock,
               [&](int64_t first, int64_t count) {
                 std::vector<int8_t> someLoads(count * oph::kPortsPerCarrier);
                 std::vector<int32_t> someTicks(count);
                 slice.loads.read<int8_t>(first * oph::kPortsPerCarrier,
                                          someLoads);
                 slice.ticks.read<int32_t>(first, someTicks);
                 for (auto [i, sum] : llvm::enumerate(sumByCarrier(someLoads)))
                   map[(first + i) >> shift] += std::max<int16_t>(sum, 0);
                 ByteCounts counts;
                 counts.add(someLoads);
                 Extremes extremes;
                 extremes.add(someTicks);
                 std::lock_guard guard(mutex);
                 loads.add(counts);
                 ticks.add(extremes);
               });
  Histogram histogram = loads.countClamped();
  entry["V"] = loads.getSumOfSquares();
  entry["load_hist"] = json::Array(histogram);
  entry["unsettled_ports"] = loads.countOutside(band);
  entry["ticks_min"] = ticks.least;
  entry["ticks_max"] = ticks.greatest;
  entry["ticks_mean"] = ticks.getMean();

  std::vector<int32_t> observed;
  for (int32_t carrier : observers)
    slice.ticks.read<int32_t>(carrier, observed.emplace_back());

  arrays.add("load_hist", ArrayRef(histogram).vec());
  arrays.add("load_map", std::move(map));
  arrays.add("feat_ticks", std::move(observed));
  if (config.level <= config.fullCutLevel) {
    arrays.add("loads", slice.loads.readFrom<int8_t>());
    arrays.add("ticks", slice.ticks.readFrom<int32_t>());
  }
}

SmallVector<CutFile::Tier, 2> CutFile::getTiers() const {
  const Sizes &sizes = geometry.sizes;
  int64_t first = config.getFirstTrackedFace();
  SmallVector<Tier, 2> tiers = {
      {"screen", std::max(first, sizes.internalFaces), sizes.faces}};
  if (config.trackIntra)
    tiers.push_back({"intra", first, sizes.internalFaces});
  return tiers;
}

template <typename T>
std::vector<int32_t> CutFile::findFaces(const Tier &tier, ArrayRef<T> onFace,
                                        T empty) const {
  if (tier.firstFace >= tier.endFace)
    return {};
  ArrayRef<T> values =
      onFace.slice(tier.firstFace - config.getFirstTrackedFace(),
                   tier.endFace - tier.firstFace);
  // Defects lie at random, so this takes no branch on them.
  std::vector<int32_t> faces(values.size() - llvm::count(values, empty) + 1);
  int32_t *next = faces.data(), face = tier.firstFace;
  for (T value : values) {
    *next = face++;
    next += value != empty;
  }
  faces.pop_back();
  return faces;
}

void CutFile::addTier(const Tier &tier, std::vector<int32_t> faces,
                      std::vector<int8_t> charges) {
  int64_t count = faces.size();
  Histogram histogram{};
  std::vector<uint8_t> classes(count);
  for (auto [cls, charge] : llvm::zip_equal(classes, charges))
    ++histogram[cls = getClass(charge)];
  entry[tier.name] = count;
  entry["counts_" + tier.name] = json::Array(histogram);

  arrays.add(tier.name + "_face", std::move(faces));
  arrays.add(tier.name + "_cls", std::move(classes));
  if (config.twists)
    arrays.add(tier.name + "_charge", std::move(charges));
}

void CutFile::addDefects(ArrayRef<int32_t> onFace,
                         ArrayRef<Identity> catalogue) {
  int64_t first = config.getFirstTrackedFace();
  for (const Tier &tier : getTiers()) {
    std::vector<int32_t> faces = findFaces(tier, onFace, kNoIdentity);
    std::vector<int32_t> identities(faces.size()), birthDepths(faces.size());
    std::vector<int8_t> charges(faces.size());
    for (size_t i = 0; i < faces.size(); ++i) {
      identities[i] = onFace[faces[i] - first];
      birthDepths[i] = catalogue[identities[i]].birthDepth;
      charges[i] = catalogue[identities[i]].charge;
    }
    addTriples<float>(
        arrays, tier.name + "_xyz", {std::ssize(faces), 3},
        [&geometry = geometry,
         kept = std::make_shared<std::vector<int32_t>>(faces)](int64_t i) {
          return geometry.getFacePosition((*kept)[i]).narrow();
        });
    arrays.add(tier.name + "_id", std::move(identities));
    arrays.add(tier.name + "_birth_depth", std::move(birthDepths));
    addTier(tier, std::move(faces), std::move(charges));
  }
}

void CutFile::addCharges(ArrayRef<int8_t> onFace) {
  int64_t first = config.getFirstTrackedFace();
  for (const Tier &tier : getTiers()) {
    std::vector<int32_t> faces = findFaces<int8_t>(tier, onFace, 0);
    std::vector<int8_t> charges;
    charges.reserve(faces.size());
    for (int32_t face : faces)
      charges.push_back(onFace[face - first]);
    addTier(tier, std::move(faces), std::move(charges));
  }
}
