//===- CutFile.cpp - The arrays of a cut and its entry in run.json --------===//

#include "CutFile.h"

#include "Ranks/Threads.h"

#include <numeric>

using namespace tile;
using namespace tile::universe;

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
      geometry(geometry), depth(depth) {
  arrays.addScalar("depth", depth);
  entry["depth"] = depth == kEndDepth ? Json() : Json(depth);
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
  entry["load_hist"] = histogram;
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

/// Returns the faces that do not hold `empty`, of those from `face` on.
template <typename T>
static std::vector<int32_t> findFaces(int32_t face, ArrayRef<T> values,
                                      T empty) {
  // Defects lie at random, so this takes no branch on them.
  std::vector<int32_t> faces(values.size() - llvm::count(values, empty) + 1);
  int32_t *next = faces.data();
  for (T value : values) {
    *next = face++;
    next += value != empty;
  }
  faces.pop_back();
  return faces;
}

struct CutFile::Defects {
  std::vector<int32_t> faces, identities, birthDepths;
  std::vector<int8_t> charges;
  std::vector<uint8_t> classes;
};

CutFile::Defects
CutFile::addTier(const Tier &tier,
                 function_ref<Defects(int64_t, int64_t)> find) {
  int64_t numFaces = std::max<int64_t>(0, tier.endFace - tier.firstFace);
  std::vector<Defects> blocks(
      llvm::divideCeil(numFaces, Tracker::kFacesPerBlock));
  Histogram histogram{};
  std::mutex mutex;
  forEachBlock(
      numFaces, Tracker::kFacesPerBlock, [&](int64_t first, int64_t count) {
        Defects block = find(tier.firstFace + first, count);
        Histogram counts{};
        block.classes.resize(block.charges.size());
        for (auto [cls, charge] : llvm::zip_equal(block.classes, block.charges))
          ++counts[cls = getClass(charge)];
        blocks[first / Tracker::kFacesPerBlock] = std::move(block);
        std::lock_guard guard(mutex);
        for (auto [total, some] : llvm::zip_equal(histogram, counts))
          total += some;
      });
  int64_t count = llvm::sum_of(histogram);
  entry[tier.name] = count;
  entry["counts_" + tier.name] = histogram;

  auto join = [&]<typename T>(std::vector<T> Defects::*column) {
    std::vector<T> values;
    values.reserve(count);
    for (Defects &block : blocks)
      llvm::append_range(values, std::exchange(block.*column, {}));
    return values;
  };
  Defects rest{join(&Defects::faces), join(&Defects::identities),
               join(&Defects::birthDepths)};
  arrays.add(tier.name + "_face", rest.faces);
  arrays.add(tier.name + "_cls", join(&Defects::classes));
  if (config.twists)
    arrays.add(tier.name + "_charge", join(&Defects::charges));
  return rest;
}

void CutFile::addDefects(const Tracker &tracker) {
  auto find = [&](int64_t first, int64_t count) {
    std::vector<int32_t> onFace(count);
    tracker.readIdentities(depth == kEndDepth ? INT64_MAX : depth,
                           first - config.getFirstTrackedFace(), onFace);
    Defects found{findFaces<int32_t>(first, onFace, kNoIdentity)};
    size_t size = found.faces.size();
    found.identities.resize(size);
    found.birthDepths.resize(size);
    found.charges.resize(size);
    const Identity *catalogue = tracker.getCatalogue().data();
    for (size_t i = 0; i < size; ++i) {
      int32_t identity = found.identities[i] = onFace[found.faces[i] - first];
      found.birthDepths[i] = catalogue[identity].birthDepth;
      found.charges[i] = catalogue[identity].charge;
    }
    return found;
  };
  for (const Tier &tier : getTiers()) {
    Defects rest = addTier(tier, find);
    arrays.add(tier.name + "_id", std::move(rest.identities));
    arrays.add(tier.name + "_birth_depth", std::move(rest.birthDepths));
    auto faces = std::make_shared<std::vector<int32_t>>(std::move(rest.faces));
    tracker.positions.addTo(arrays, tier.name + "_xyz", std::ssize(*faces),
                            [faces](int64_t i) { return (*faces)[i]; });
  }
}

void CutFile::addCharges(const Field &charges) {
  for (const Tier &tier : getTiers())
    addTier(tier, [&](int64_t first, int64_t count) {
      std::vector<int8_t> onFace(count);
      charges.read<int8_t>(first, onFace);
      Defects found{findFaces<int8_t>(first, onFace, 0)};
      for (int32_t face : found.faces)
        found.charges.push_back(onFace[face - first]);
      return found;
    });
}
