//===- Calibrate.cpp - Picks an FP8 scale for each GEMM from samples ------===//

#include "tile/Dialect/Mid/Transforms/Calibration.h"
#include "tile/Target/Layout/FloatFormats.h"

#include "Samples.h"

#include "tile/Dialect/Mid/Transforms/Fp8Products.h"
#include "tile/Dialect/Mid/Transforms/Notes.h"
#include "tile/HostData/Comparison.h"
#include "tile/Support/Progress.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace tile::mid {
#define GEN_PASS_DEF_CALIBRATEPASS
#include "tile/Dialect/Mid/Transforms/Calibration.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// Operands that FP8's range suits give a product an error of about 3.7%.
constexpr double kMostProductError = 0.06;

namespace {

class Calibration {
public:
  Calibration(func::FuncOp function, std::vector<ValueTensors> samples)
      : function(function), samples(std::move(samples)) {}

  /// Runs the samples without FP8, and marks each GEMM that it suits.
  LogicalResult chooseScales(ArrayRef<std::string> sampleNames);
  /// Unmarks GEMMs until the results are within `tolerance`, and returns their
  /// error.
  double limitError(double tolerance);

private:
  struct Candidate {
    /// One, or those that share their weights.
    std::vector<ProductOp> gemms;
    int scale;
    /// The squared error of the results when only this GEMM is in FP8.
    double harm = 0;
  };

  /// Marks the `chosen` GEMMs, and no others.
  void mark(ArrayRef<Candidate> chosen);
  /// The largest relative error of a sample's float results, as now marked.
  double measure(size_t sample) const;
  /// That error on the worst sample, and which it is.
  std::pair<double, size_t> measureWorst() const;
  void rankByHarm(size_t sample);

  func::FuncOp function;
  std::vector<ValueTensors> samples;
  std::vector<SmallVector<HostTensor>> baselines;
  std::vector<Candidate> candidates;
};

} // namespace

void Calibration::mark(ArrayRef<Candidate> chosen) {
  for (ProductOp gemm : ProductOp::findAll(function))
    gemm.setFp8Scale(std::nullopt);
  for (const Candidate &candidate : chosen)
    for (ProductOp gemm : candidate.gemms)
      gemm.setFp8Scale(candidate.scale);
}

LogicalResult Calibration::chooseScales(ArrayRef<std::string> sampleNames) {
  mark({});
  std::vector<std::vector<ProductOp>> groups = groupByWeights(function);
  DenseMap<Operation *, size_t> groupOf;
  for (auto [number, group] : llvm::enumerate(groups))
    for (ProductOp gemm : group)
      groupOf[gemm] = number;
  llvm::MapVector<size_t, Fp8ErrorModel> models;
  auto observe = [&](Operation *gemm, const Product &product) {
    if (suitsFp8(ProductOp(gemm)))
      models[groupOf.at(gemm)].add(product);
  };
  ProgressBar progress("Calibrating", samples.size(), "samples");
  for (auto [sample, name] : llvm::zip_equal(samples, sampleNames)) {
    for (const HostTensor &result :
         baselines.emplace_back(evaluate(function, sample, observe)))
      if (compareTensors(result, result).mismatches > 0)
        return emitError(function.getLoc())
               << name << " gives NaN even without FP8";
    progress.advance();
  }
  for (auto &[group, model] : models)
    if (auto [scale, error] =
            model.chooseScale(getLargestFp8Scale(groups[group].front()));
        error <= kMostProductError)
      candidates.push_back({groups[group], scale});
  mark(candidates);
  return success();
}

/// How many times the norm of `result` is that of its distances from its mean.
/// An offset that all elements share, as logits may, would hide their errors.
static double getOffsetFactor(const HostTensor &result) {
  // Fewer numbers may lie close together by chance.
  constexpr int64_t kFewestElements = 16;
  std::vector<float> values(result.size());
  decodeFloats(result.type, result.bytes.data(), values);
  llvm::erase_if(values, [](float value) { return !std::isfinite(value); });
  if (std::ssize(values) < kFewestElements || llvm::all_equal(values))
    return 1;
  double mean = llvm::sum_of(values, 0.0) / values.size();
  double squares = 0, deviations = 0;
  for (double value : values) {
    squares += value * value;
    deviations += (value - mean) * (value - mean);
  }
  return std::sqrt(squares / deviations);
}

double Calibration::measure(size_t sample) const {
  double worst = 0;
  SmallVector<HostTensor> results = evaluate(function, samples[sample]);
  for (auto [result, baseline] : llvm::zip_equal(results, baselines[sample])) {
    if (!isFloat(result.type))
      continue;
    Comparison comparison = compareTensors(result, baseline);
    worst = std::max(worst, comparison.mismatches > 0
                                ? INFINITY
                                : comparison.relativeError *
                                      getOffsetFactor(baseline));
  }
  return worst;
}

std::pair<double, size_t> Calibration::measureWorst() const {
  ProgressBar progress("Trying the scales", samples.size(), "samples");
  std::pair<double, size_t> worst;
  for (size_t sample = 0; sample < samples.size(); ++sample) {
    worst = std::max(worst, {measure(sample), sample});
    progress.advance();
  }
  return worst;
}

void Calibration::rankByHarm(size_t sample) {
  ProgressBar progress("Finding the harm", candidates.size(), "GEMMs");
  for (Candidate &candidate : candidates) {
    mark(candidate);
    candidate.harm = std::pow(measure(sample), 2);
    progress.advance();
  }
  llvm::stable_sort(candidates, [](const Candidate &a, const Candidate &b) {
    return a.harm < b.harm;
  });
}

double Calibration::limitError(double tolerance) {
  auto [error, worstSample] = measureWorst();
  if (error > tolerance)
    rankByHarm(worstSample);
  auto getTotalHarm = [&] {
    double total = 0;
    for (const Candidate &candidate : candidates)
      total += candidate.harm;
    return total;
  };
  while (error > tolerance && !candidates.empty()) {
    // Squared errors roughly add, which says how many GEMMs must go.
    double allowed = getTotalHarm() * std::pow(tolerance / error, 2);
    do
      candidates.pop_back();
    while (!candidates.empty() && std::isfinite(error) &&
           getTotalHarm() > allowed);
    mark(candidates);
    error = measureWorst().first;
  }
  return error;
}

namespace {
struct Calibrate : tile::mid::impl::CalibratePassBase<Calibrate> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(calibrate(getOperation())))
      signalPassFailure();
  }

  LogicalResult calibrate(ModuleOp module) {
    keepOnlyEntry(module);
    auto functions = module.getOps<func::FuncOp>();
    if (!llvm::hasSingleElement(functions) || samples.empty())
      return emitError(
          module.getLoc(),
          "calibration needs one function and at least one sample");
    if (!(tolerance >= 0))
      return emitError(module.getLoc(), "the tolerance must not be negative");
    func::FuncOp function = *functions.begin();
    if (failed(verifyEvaluable(function)))
      return failure();
    auto data = readSamples(function, *samples, *weights);
    if (!data)
      return emitError(function.getLoc(), llvm::toString(data.takeError()));

    Calibration calibration(function, std::move(*data));
    if (failed(calibration.chooseScales(*samples)))
      return failure();
    double error = calibration.limitError(tolerance);
    divideAfterFp8Products(function);
    int numGemms = 0, numMarked = 0;
    for (ProductOp gemm : ProductOp::findAll(function)) {
      ++numGemms;
      numMarked += gemm.getFp8Scale().has_value();
    }
    addNote(module,
            llvm::formatv("{0} of {1} GEMMs are in FP8, which moves the "
                          "samples' results by at most {2:P1}",
                          numMarked, numGemms, error)
                .str());
    return success();
  }
};
} // namespace
