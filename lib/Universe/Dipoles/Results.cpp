//===- Results.cpp - The arrays of a dipole run ---------------------------===//

#include "Results.h"

#include "Dataset/Arrays.h"
#include "ExactField.h"

using namespace tile;
using namespace tile::universe;
using namespace tile::universe::dipoles;

/// Sums `get(seam)` over a carrier's 33 seams, with a weight on its own 30.
template <typename Get>
static double sumOverCarrier(const Geometry &geometry, int64_t carrier,
                             const Get &get, int ownWeight = 1) {
  double sum = 0;
  for (int seam = 0; seam < oph::kSeamsPerCarrier; ++seam)
    sum += ownWeight * get(oph::kSeamsPerCarrier * carrier + seam);
  for (int32_t seam : geometry.glueOfCarrier[carrier])
    sum += get(geometry.sizes.internalSeams + seam);
  return sum;
}

Results::Results(const Samples &samples, std::vector<int8_t> finalLoads,
                 std::vector<int32_t> totalCurrent, Counts late)
    : samples(samples), setting(samples.setting), sizes(setting.geometry.sizes),
      finalLoads(std::move(finalLoads)), totalCurrent(std::move(totalCurrent)),
      late(std::move(late)),
      span(setting.member.config.sweeps - setting.member.getHalf()),
      firstLateRow(samples.findRow(setting.member.getHalf() + 1)) {
  exactContrast.reserve(sizes.seams);
  for (int64_t seam = 0; seam < sizes.seams; ++seam)
    exactContrast.push_back(setting.getContrast(seam, setting.exactLoads));
  for (int64_t carrier = 0; carrier < sizes.carriers; ++carrier)
    predictedPerCarrier.push_back(
        sumOverCarrier(setting.geometry, carrier,
                       [&](int64_t seam) { return getChance(seam); }));
}

double Results::getMeanContrast(int64_t seam) const {
  int64_t rows = samples.sweep.size() - firstLateRow;
  return static_cast<double>(
             setting.getContrast(seam, samples.lateLoads, rows)) /
         rows;
}

double Results::getChance(int64_t seam) const {
  oph::SeamSites sites = setting.geometry.getSites(seam);
  return predictNonzeroChance(setting.density + setting.exactLoads[sites.a],
                              setting.density + setting.exactLoads[sites.b] +
                                  setting.offsets[seam]);
}

/// Adds `values`, converted to T.
template <typename T, typename Value>
static void addAs(NpzWriter &arrays, StringRef name,
                  const std::vector<Value> &values) {
  addColumn<T>(arrays, name, values.size(),
               [&values](int64_t i) { return values[i]; });
}

static void addCarriers(NpzWriter &arrays, const Results &results) {
  const Geometry &geometry = results.setting.geometry;
  const Counts &late = results.late;
  int64_t carriers = geometry.sizes.carriers;
  addColumn<int32_t>(arrays, "descent_events_per_carrier_late", carriers,
                     [&](int64_t carrier) {
                       return sumOverCarrier(
                           geometry, carrier,
                           [&](int64_t seam) { return late.descents[seam]; });
                     });
  addAs<int32_t>(arrays, "nonzero_events_per_carrier_late",
                 late.nonzeroPerCarrier);
  addColumn<double>(
      arrays, "release_twice_per_carrier_late", carriers, [&](int64_t carrier) {
        return sumOverCarrier(
            geometry, carrier, [&](int64_t seam) { return late.release[seam]; },
            /*ownWeight=*/2);
      });
  addAs<float>(arrays, "nonzero_rate_predicted_per_carrier",
               results.predictedPerCarrier);

  auto addDistance = [&](StringRef name, ArrayRef<int32_t> distances) {
    addColumn<int32_t>(arrays, name, carriers, [&, distances](int64_t carrier) {
      auto [a, b, c] = geometry.mesh.cells[carrier];
      return std::min({distances[a], distances[b], distances[c]});
    });
  };
  addDistance("carrier_distance_plus", results.setting.dipole.fromPlus);
  addDistance("carrier_distance_minus", results.setting.dipole.fromMinus);
}

static void addSeams(NpzWriter &arrays, const Results &results) {
  auto addComputed = [&](StringRef name,
                         double (Results::*get)(int64_t) const) {
    addColumn<float>(arrays, name, results.sizes.seams,
                     std::bind_front(get, &results));
  };
  addComputed("mean_contrast_per_seam_late", &Results::getMeanContrast);
  addAs<int32_t>(arrays, "cumulative_current_per_seam", results.totalCurrent);
  addAs<int32_t>(arrays, "draws_per_seam_late", results.late.draws);
  addComputed("current_per_sweep_per_seam_late", &Results::getCurrentPerSweep);
  addComputed("current_per_draw_per_seam_late", &Results::getCurrentPerDraw);
  addAs<float>(arrays, "release_per_seam_late", results.late.release);
  addComputed("nonzero_probability_predicted_per_seam", &Results::getChance);
  addAs<double>(arrays, "dbar_exact", results.exactContrast);
}

NpzWriter Results::makeArrays() const {
  NpzWriter arrays;
  samples.addTo(arrays);
  addCarriers(arrays, *this);
  addSeams(arrays, *this);
  addAs<float>(arrays, "x_star", setting.exactLoads);
  addAs<int8_t>(arrays, "initial_loads", setting.initialLoads);
  addAs<int8_t>(arrays, "final_loads", finalLoads);
  addAs<int64_t>(arrays, "string_path", setting.dipole.path);
  for (auto [number, ring] : llvm::enumerate(setting.rings)) {
    ArrayRef<SignedSeam> path = ring.seams;
    std::string stem = "ring" + std::to_string(number);
    addColumn<int32_t>(arrays, stem + "_seams", path.size(),
                       [path](int64_t i) { return path[i].seam; });
    addColumn<int8_t>(arrays, stem + "_sign", path.size(),
                      [path](int64_t i) { return path[i].sign; });
  }
  return arrays;
}
