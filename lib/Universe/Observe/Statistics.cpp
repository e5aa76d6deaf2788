//===- Statistics.cpp - The table of stats.npz ----------------------------===//

#include "Statistics.h"

#include <bit>

using namespace tile;
using namespace tile::universe;

static bool isHistogram(StringRef column) {
  return column == "counts_screen" || column == "counts_intra";
}

static NpyHeader getHeader(StringRef column, int64_t sweeps) {
  if (isHistogram(column))
    return {NpyType::of<int64_t>(), {sweeps, oph::kNumClasses}};
  if (llvm::is_contained({"depth_mean", "depth_native_mean", "seconds"},
                         column))
    return {NpyType::of<double>(), {sweeps}};
  return {NpyType::of<int64_t>(), {sweeps}};
}

Statistics::Statistics(ArrayRef<std::string> tallies) {
  for (StringRef name :
       llvm::concat<const llvm::StringLiteral>(kTallyColumns, kRunColumns))
    columns.try_emplace(name.str());
  for (const std::string &name : tallies)
    columns.try_emplace(name);
}

void Statistics::append(StringRef column, int64_t value) {
  columns.at(column.str()).push_back(value);
}

void Statistics::append(StringRef column, const Histogram &counts) {
  llvm::append_range(columns.at(column.str()), counts);
}

void Statistics::appendReal(StringRef column, double value) {
  append(column, std::bit_cast<int64_t>(value));
}

double Statistics::getSeconds() const {
  const std::vector<int64_t> &seconds = columns.at("seconds");
  return seconds.empty() ? 0 : std::bit_cast<double>(seconds.back());
}

std::vector<std::string> Statistics::getColumnNames() const {
  auto names = llvm::make_first_range(columns);
  return {names.begin(), names.end()};
}

void Statistics::addTo(NpzWriter &arrays, StringRef prefix) const {
  int64_t sweeps = columns.at("V").size();
  for (const auto &[name, values] : columns) {
    NpyHeader header = getHeader(name, sweeps);
    assert(header.getNumElements() == static_cast<int64_t>(values.size()));
    arrays.addBorrowed(prefix.str() + name, header, values.data());
  }
}

void Statistics::restore(ArrayReader &arrays, StringRef prefix,
                         int64_t sweeps) {
  for (auto &[name, values] : columns) {
    NpyArray array = arrays.read(prefix.str() + name, getHeader(name, sweeps));
    values.resize(array.data.size() / sizeof(int64_t));
    llvm::copy(array.data, asBytes<int64_t>(values).begin());
  }
}
