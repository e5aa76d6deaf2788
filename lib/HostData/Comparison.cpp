//===- Comparison.cpp - How far a result is from a reference --------------===//

#include "tile/HostData/Comparison.h"

#include "tile/Support/Error.h"
#include "tile/Support/Json.h"

#include <cmath>

using namespace tile;

Comparison tile::compareTensors(const HostTensor &actual,
                                const HostTensor &expected) {
  assert(actual.shape == expected.shape && "the shapes differ");
  bool integers = !isFloat(actual.type) && !isFloat(expected.type);
  Comparison comparison;
  // The square of an f64 may be beyond the range of one.
  long double errors = 0, products = 0, actuals = 0, expecteds = 0;
  auto addMismatch = [&](int64_t position, auto got, auto wanted) {
    if (comparison.mismatches++ > 0)
      return;
    Index index = delinearize(position, actual.shape);
    comparison.firstMismatch =
        llvm::formatv("{0} at [{1}], where the reference has {2}", got,
                      llvm::iterator_range(index), wanted);
  };
  for (int64_t i = 0, size = actual.size(); i < size; ++i) {
    double got = actual.getReal(i), wanted = expected.getReal(i);
    if (integers && actual.getInteger(i) != expected.getInteger(i))
      addMismatch(i, actual.getInteger(i), expected.getInteger(i));
    if (!std::isfinite(got) || !std::isfinite(wanted)) {
      if (got != wanted)
        addMismatch(i, got, wanted);
      continue;
    }
    long double x = got, y = wanted;
    errors += (x - y) * (x - y);
    products += x * y;
    actuals += x * x;
    expecteds += y * y;
  }
  if (errors > 0) {
    comparison.relativeError = std::sqrt(errors / expecteds);
    comparison.cosine =
        products == 0 ? 0 : products / std::sqrt(actuals * expecteds);
  }
  return comparison;
}

llvm::Error Comparison::check(double tolerance) const {
  if (mismatches > 0)
    return makeError("{0} values are wrong; the first is {1}", mismatches,
                     firstMismatch);
  if (!(relativeError <= tolerance))
    return makeError("the relative L2 error, {0:e2}, is above the tolerance of "
                     "{1:e2}",
                     relativeError, tolerance);
  return llvm::Error::success();
}

llvm::Expected<Json> tile::checkResults(ArrayRef<HostTensor> results,
                                        ArrayRef<HostTensor> expected,
                                        double tolerance,
                                        llvm::raw_ostream &log) {
  if (!llvm::equal(results, expected, [](const auto &a, const auto &b) {
        return a.shape == b.shape;
      }))
    return makeError(
        "the model to check with does not have the package's results");
  llvm::Error failures = llvm::Error::success();
  Json figures = Json::array();
  for (auto [number, result, reference] : llvm::enumerate(results, expected)) {
    Comparison comparison = compareTensors(result, reference);
    // The figures leave out infinities and NaNs, and would look like a pass.
    if (comparison.mismatches == 0)
      log << llvm::formatv(
          "result {0} against F32: relative L2 error {1:e2}, cosine {2:f6}\n",
          number, comparison.relativeError, comparison.cosine);
    figures.push_back({{"relative_error", comparison.relativeError},
                       {"cosine", comparison.cosine}});
    failures = llvm::joinErrors(std::move(failures),
                                addContext(comparison.check(tolerance),
                                           "result " + llvm::Twine(number)));
  }
  if (failures)
    return failures;
  return figures;
}
