//===- Summary.cpp - The summary of a dipole run --------------------------===//
//
// A quantity that is 0/0, and all that is computed from it, is NaN here and
// null in the file.
//
//===----------------------------------------------------------------------===//

#include "Results.h"

#include "tile/Support/Json.h"

#include <Eigen/Core>

using namespace tile;
using namespace tile::universe;
using namespace tile::universe::dipoles;

using Eigen::ArrayXd;

template <typename Get>
static ArrayXd tabulate(int64_t size, const Get &get) {
  return ArrayXd::NullaryExpr(
      size, [&](Eigen::Index i) { return static_cast<double>(get(i)); });
}

template <typename T>
static ArrayXd toArray(const std::vector<T> &values, size_t first = 0) {
  return tabulate(values.size() - first,
                  [&](int64_t i) { return values[first + i]; });
}

static double getRootMeanSquare(const ArrayXd &values) {
  return std::sqrt(values.square().mean());
}

/// Returns the slope from the first sample to the last.
static double getSlope(const ArrayXd &values, const ArrayXd &sweeps) {
  Eigen::Index last = values.size() - 1;
  return (values[last] - values[0]) / (sweeps[last] - sweeps[0]);
}

/// Returns that of the mean of the slopes between successive samples.
static double getStandardError(const ArrayXd &values, const ArrayXd &sweeps) {
  Eigen::Index count = values.size() - 1;
  if (count <= 2)
    return NAN;
  ArrayXd slopes = (values.tail(count) - values.head(count)) /
                   (sweeps.tail(count) - sweeps.head(count));
  return std::sqrt((slopes - slopes.mean()).square().sum() / (count - 1) /
                   count);
}

static double correlate(ArrayXd first, ArrayXd second) {
  first -= first.mean();
  second -= second.mean();
  return (first * second).sum() /
         std::sqrt(first.square().sum() * second.square().sum());
}

static Json::array_t summariseRings(const Results &results,
                                    const ArrayXd &currentPerDraw) {
  const Setting &setting = results.setting;
  ArrayXd sweeps = toArray(results.samples.sweep, results.firstLateRow);
  Json::array_t entries;
  for (auto [number, ring] : llvm::enumerate(setting.rings)) {
    ArrayXd currents = tabulate(sweeps.size(), [&](int64_t row) {
      return results.samples
          .ringCurrents[(results.firstLateRow + row) * setting.rings.size() +
                        number];
    });
    auto holonomy = sumAlong<int64_t>(ring.seams, setting.offsets);
    double expected = static_cast<double>(-holonomy) / 2;
    double measured = getSlope(currents, sweeps);
    double error = getStandardError(currents, sweeps);
    entries.push_back(
        {{"centre", ring.isAroundPlus ? "plus" : "minus"},
         {"R", ring.radius},
         {"length", std::ssize(ring.seams)},
         {"holonomy", holonomy},
         {"expected_per_sweep", expected},
         {"from_dbar_per_sweep",
          sumAlong<double>(ring.seams, results.exactContrast) / 2},
         {"measured_per_sweep", measured},
         {"measured_per_draw", sumAlong<double>(ring.seams, currentPerDraw)},
         {"standard_error", error},
         {"z", (measured - expected) / error}});
  }
  return entries;
}

static Json describe(const Results &results) {
  const Setting &setting = results.setting;
  const Member &member = setting.member;
  const Config &config = member.config;
  auto [leastLoad, greatestLoad] = std::ranges::minmax(results.finalLoads);
  return {{"name", member.name},
          {"level", config.level},
          {"background", member.background},
          {"q", member.charge},
          {"r", member.separation},
          {"v_plus", setting.dipole.plus},
          {"v_minus", setting.dipole.minus},
          {"start", setting.matrix.start},
          {"gluing", setting.matrix.gluing},
          {"seams", results.sizes.seams},
          {"sweeps", config.sweeps},
          {"stationary_window", Json::array({member.getHalf(), config.sweeps})},
          {"density", setting.density},
          {"schedule", config.schedule},
          {"preparation_seed", config.schedule},
          {"schedule_seed", config.getSeed()},
          {"load_min", +leastLoad},
          {"load_max", +greatestLoad},
          {"files", Json::array({kOffsetsFile, kArraysFile})}};
}

Json Results::summarise() const {
  Json summary = describe(*this);
  auto set = [&](StringRef key, double value) {
    summary[key] = value;
    return value;
  };
  auto overSeams = [&](double (Results::*get)(int64_t) const) {
    return tabulate(sizes.seams, std::bind_front(get, this));
  };
  ArrayXd exact = toArray(exactContrast);
  ArrayXd currentPerDraw = overSeams(&Results::getCurrentPerDraw);
  double energy = set("release_exact_per_sweep", exact.square().sum() / 2);

  size_t halfRow = samples.findRow(setting.member.getHalf());
  auto getRate = [&](const std::vector<int64_t> &column) {
    return getSlope(toArray(column, halfRow), toArray(samples.sweep, halfRow));
  };
  auto setAgainstEnergy = [&](StringRef key, StringRef errorKey, double value) {
    set(errorKey, set(key, value) / energy - 1);
  };
  setAgainstEnergy("release_measured_per_sweep", "release_relative_error",
                   getRate(samples.release));
  setAgainstEnergy(
      "release_per_draw", "release_per_draw_relative_error",
      (toArray(late.release) / overSeams(&Results::getDraws)).sum());
  setAgainstEnergy("offset_work_per_draw",
                   "offset_work_per_draw_relative_error",
                   -setting.member.charge *
                       sumAlong<double>(setting.dipole.string, currentPerDraw));
  set("offset_work_measured_per_sweep", getRate(samples.offsetWork));
  set("descents_per_sweep", getRate(samples.descents));
  set("nonzero_per_sweep", getRate(samples.nonzero));

  double strainTwice = toArray(samples.strainTwice, firstLateRow).mean();
  double odd = toArray(samples.oddSeams, firstLateRow).mean();
  set("strain_twice_mean", strainTwice);
  set("strain_mean", strainTwice / 2);
  set("odd_seams_mean", odd);
  set("odd_fraction", odd / sizes.seams);
  set("strain_identity_rhs", 2 * energy + odd);
  set("strain_twice_expected", 4 * energy + odd);

  ArrayXd contrastError = overSeams(&Results::getMeanContrast) - exact;
  set("contrast_field_max_error", contrastError.abs().maxCoeff());
  set("contrast_field_rms_error", getRootMeanSquare(contrastError));
  set("current_field_rms_error",
      getRootMeanSquare(overSeams(&Results::getCurrentPerSweep) - exact / 2));
  set("current_field_per_draw_rms_error",
      getRootMeanSquare(currentPerDraw - exact / 2));

  ArrayXd predicted = toArray(predictedPerCarrier);
  ArrayXd events = toArray(late.nonzeroPerCarrier);
  set("nonzero_predicted_per_sweep", overSeams(&Results::getChance).sum());
  set("nonzero_map_correlation",
      setting.member.isControl() ? NAN : correlate(predicted, events));
  set("nonzero_map_rms_relative_error",
      getRootMeanSquare((events / span - predicted) / predicted.max(1e-9)));
  summary["rings"] = summariseRings(*this, currentPerDraw);
  return summary;
}
