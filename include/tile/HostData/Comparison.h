//===- Comparison.h - How far a result is from a reference ------*- C++ -*-===//

#ifndef TILE_HOSTDATA_COMPARISON_H
#define TILE_HOSTDATA_COMPARISON_H

#include "tile/HostData/HostTensor.h"
#include "tile/Support/JsonFwd.h"
#include "tile/Support/LLVM.h"

namespace tile {

/// The relative L2 errors that a check accepts by default.
constexpr double kDefaultTolerance = 0.01;
constexpr double kDefaultFp8Tolerance = 0.15;

struct Comparison {
  /// |actual - expected| / |expected|, over the finite values.
  double relativeError = 0;
  double cosine = 1;
  /// The places with a NaN on either side, an infinity on only one, or unequal
  /// integers.
  int64_t mismatches = 0;
  /// The first of them, in words.
  std::string firstMismatch;

  llvm::Error check(double tolerance) const;
};

/// Compares two tensors of one shape.
Comparison compareTensors(const HostTensor &actual, const HostTensor &expected);

/// Compares each result with the reference's, prints how far apart they are,
/// and fails if any is wrong. Returns the figures, for a report.
llvm::Expected<Json> checkResults(ArrayRef<HostTensor> results,
                                  ArrayRef<HostTensor> expected,
                                  double tolerance, llvm::raw_ostream &log);

} // namespace tile

#endif // TILE_HOSTDATA_COMPARISON_H
