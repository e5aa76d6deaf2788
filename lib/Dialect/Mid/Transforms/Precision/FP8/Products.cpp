//===- Products.cpp - Matrix products, and what FP8 does to them ----------===//

#include "Products.h"

#include "tile/Support/Parallel.h"
#include "tile/Target/Layout/FloatFormats.h"

#include <Eigen/Core>

#include <numeric>

using namespace tile;
using namespace tile::mid;

using RowMajorMatrix =
    Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using MatrixView = Eigen::Map<const RowMajorMatrix>;

constexpr int kLeastScale = -16;
constexpr uint16_t kInfinityF16 = 0x7C00;

void Product::multiply() const {
  constexpr int64_t kRowsPerTask = 64;
  parallelFor(0, llvm::divideCeil(rows, kRowsPerTask), [&](int64_t task) {
    int64_t first = task * kRowsPerTask;
    int64_t count = std::min(kRowsPerTask, rows - first);
    Eigen::Map<RowMajorMatrix>(result + first * columns, count, columns)
        .noalias() = MatrixView(left + first * inner, count, inner) *
                     MatrixView(right, inner, columns);
  });
}

/// Rounding errors are independent, so their squares add. An error in the left
/// element (r, k) reaches result row r through row k of the right operand; one
/// in the right element (k, c) reaches every row r through the left element (r,
/// k).
void Fp8ErrorModel::add(const Product &product) {
  auto [rows, inner, columns, left, right, result] = product;
  Eigen::VectorXf energies =
      MatrixView(result, rows, columns).rowwise().squaredNorm();
  Eigen::VectorXf reach =
      MatrixView(right, inner, columns).rowwise().squaredNorm();
  // A row that happens to cancel is judged on the scale of a typical row.
  std::vector<float> sorted;
  llvm::copy_if(energies, std::back_inserter(sorted),
                [](float energy) { return energy > 0; });
  if (sorted.empty())
    return;
  llvm::sort(sorted);
  float typical = sorted[sorted.size() / 2];

  std::vector<uint16_t> bits;
  auto count = [&](ArrayRef<float> values, auto getWeight) {
    bits.resize(values.size());
    encodeFloats(ScalarType::F16, values,
                 reinterpret_cast<uint8_t *>(bits.data()));
    for (size_t i = 0; i < bits.size(); ++i)
      weights[bits[i] & 0x7FFF] += getWeight(i);
  };
  std::vector<double> exposure(inner);
  for (int64_t r = 0; r < rows; ++r) {
    ArrayRef row(left + r * inner, inner);
    double share = 1.0 / std::max(typical, energies[r]);
    count(row, [&](size_t k) { return share * reach[k]; });
    for (int64_t k = 0; k < inner; ++k)
      exposure[k] += share * row[k] * row[k];
  }
  for (int64_t k = 0; k < inner; ++k)
    count(ArrayRef(right + k * columns, columns),
          [&](size_t) { return exposure[k]; });
  numRows += sorted.size();
}

Fp8ErrorModel::Choice Fp8ErrorModel::chooseScale(int largest) const {
  // Nothing is known of a product that was always zero, and FP8 has no
  // infinity.
  bool allFinite = std::all_of(weights.begin() + kInfinityF16, weights.end(),
                               [](double weight) { return weight == 0; });
  if (numRows == 0 || !allFinite)
    return {0, INFINITY};

  std::vector<uint16_t> bits(kInfinityF16);
  std::iota(bits.begin(), bits.end(), 0);
  std::vector<float> values(bits.size()), rounded(bits.size());
  std::vector<uint8_t> codes(bits.size());
  decodeFloats(ScalarType::F16, reinterpret_cast<uint8_t *>(bits.data()),
               values);
  std::vector<Choice> choices;
  double least = INFINITY;
  for (int scale = kLeastScale; scale <= largest; ++scale) {
    encodeFloats(ScalarType::F8, values, codes.data(), scale);
    decodeFloats(ScalarType::F8, codes.data(), rounded, scale);
    double squares = 0;
    for (auto [weight, value, near] : llvm::zip(weights, values, rounded))
      squares += weight * (value - near) * (value - near);
    choices.push_back({scale, std::sqrt(squares / numRows)});
    least = std::min(least, choices.back().error);
  }
  // Of the scales that are as good, the largest leaves most room for inputs
  // beyond the samples.
  constexpr double kAsGood = 1.01;
  for (Choice choice : llvm::reverse(choices))
    if (choice.error <= kAsGood * least)
      return choice;
  return {0, INFINITY};
}
