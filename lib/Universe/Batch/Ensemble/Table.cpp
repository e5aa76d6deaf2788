//===- Table.cpp - Means and standard errors of an ensemble ---------------===//

#include "Table.h"

#include "Ranks/Threads.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

#include <charconv>
#include <set>

using namespace tile;
using namespace tile::universe;
using namespace tile::universe::ensemble;

namespace {

/// Sums of the differences from the first value. For whole numbers of the usual
/// sizes they are exact, however large the mean is.
struct Moments {
  void add(double value) {
    if (count++ == 0)
      origin = value;
    sum += value - origin;
    squares += (value - origin) * (value - origin);
  }
  double getMean() const { return origin + sum / count; }
  double getStandardError() const {
    return std::sqrt(std::max(squares - sum * sum / count, 0.0) / (count - 1) /
                     count);
  }

  int64_t count = 0;
  double origin = 0, sum = 0, squares = 0;
};

/// The rows of one run, or of all runs at one point of the grid.
template <typename Cell>
struct Rows {
  int64_t sweeps = 0;
  std::map<std::string, std::vector<Cell>> columns;
};

} // namespace

/// So many runs are read at once, and then added in their order.
constexpr int64_t runsPerThread = 32;

/// Returns whether a column of stats.npz says something of the universe, and
/// not of how its run was made.
static bool isObservable(StringRef column) {
  return column != "seconds" && column != "open_cuts";
}

/// Returns how many sweeps are done at a row.
static int64_t getSweep(int64_t row, int64_t every, int64_t sweeps) {
  return std::min((row + 1) * every, sweeps);
}

llvm::Error ensemble::checkTally(StringRef name) {
  static const llvm::Regex bin("^counts_(screen|intra)_[0-5]$");
  if (!bin.match(name))
    return llvm::Error::success();
  return makeError("the law's tally \"{0}\" has the name of a histogram's "
                   "column in {1}; rename it",
                   name, kTableFile);
}

/// Each bin of a histogram becomes a column of its own.
static llvm::Error addArray(StringRef name, const NpyArray &array,
                            int64_t every, Rows<double> &rows) {
  const auto &[type, shape] = array.header;
  bool isReal = type == NpyType::of<double>();
  if ((!isReal && type != NpyType::of<int64_t>()) || shape.empty() ||
      shape.size() > 2 || (shape.size() == 2 && shape[1] != oph::kNumClasses))
    return makeError("array '{0}' cannot be {1}", name,
                     array.header.describe());
  rows.sweeps = shape[0];
  int64_t bins = shape.size() == 2 ? shape[1] : 1;
  for (int64_t bin = 0; bin < bins; ++bin) {
    std::vector<double> &column =
        rows.columns[name.str() + (bins > 1 ? "_" + std::to_string(bin) : "")];
    column.resize(llvm::divideCeil(rows.sweeps, every));
    for (auto [row, cell] : llvm::enumerate(column)) {
      int64_t i = (getSweep(row, every, rows.sweeps) - 1) * bins + bin;
      cell =
          isReal ? array.getValues<double>()[i] : array.getValues<int64_t>()[i];
    }
  }
  return llvm::Error::success();
}

static llvm::Error readRun(const RunDirectory &directory, StringRef folder,
                           int64_t every, Rows<double> &rows) {
  llvm::Expected<NpzReader> arrays =
      directory.openArchive((folder + "/" + kStatisticsFile).str());
  if (!arrays)
    return arrays.takeError();
  for (StringRef name :
       llvm::make_filter_range(arrays->getNames(), isObservable)) {
    llvm::Expected<NpyArray> array = arrays->read(
        name, sizeof(double) * oph::kNumClasses * (kMaxSweeps + 1024));
    if (!array)
      return array.takeError();
    if (llvm::Error error = addArray(name, *array, every, rows))
      return addContext(std::move(error), arrays->getPath());
  }
  return llvm::Error::success();
}

static void addRun(const Rows<double> &run, Rows<Moments> &point) {
  point.sweeps = run.sweeps;
  for (const auto &[name, values] : run.columns) {
    std::vector<Moments> &column = point.columns[name];
    column.resize(values.size());
    for (auto [moments, value] : llvm::zip_equal(column, values))
      moments.add(value);
  }
}

static llvm::Expected<std::vector<Rows<Moments>>>
readPoints(const Grid &grid, const RunDirectory &directory) {
  std::vector<Rows<Moments>> points(grid.getNumPoints());
  int64_t seeds = grid.getNumSeeds(), count = seeds * grid.getNumPoints();
  int64_t step = runsPerThread * getThreadCount();
  for (int64_t first = 0; first < count; first += step) {
    std::vector<Rows<double>> runs(std::min(step, count - first));
    std::vector<std::string> failures(runs.size());
    forEachTask(runs.size(), [&](int64_t i, int) {
      int64_t run = first + i;
      failures[i] = llvm::toString(readRun(
          directory, Grid::getFolder(run / seeds, grid.firstSeed + run % seeds),
          grid.tableEvery, runs[i]));
    });
    for (auto [i, run, failure] : llvm::enumerate(runs, failures)) {
      if (!failure.empty())
        return makeError("{0}", failure);
      addRun(run, points[(first + i) / seeds]);
    }
  }
  return points;
}

/// Writes the shortest digits that read back as `value`.
static void printCell(llvm::raw_ostream &os, double value) {
  std::array<char, 32> text;
  os << ',';
  if (std::isfinite(value))
    os.write(text.data(),
             std::to_chars(text.begin(), text.end(), value).ptr - text.data());
}

static void printCell(llvm::raw_ostream &os, const Json &value) {
  std::optional<StringRef> text = getText(value);
  if (std::optional<int64_t> whole = getInteger(value)) {
    os << ',' << *whole;
    return;
  }
  if (value.is_number())
    return printCell(os, value.get<double>());
  if (!text) {
    os << ',' << dumpJson(value);
    return;
  }
  // Only a path can start so, and a spreadsheet would take it for a formula.
  bool isFormula = text->find_first_of("=+-@\t\r") == 0;
  os << (isFormula ? ",\"./" : ",\"")
     << llvm::join(llvm::to_vector(llvm::split(*text, '"')), "\"\"") << '"';
}

static void printRows(llvm::raw_ostream &os, const Grid &grid, int64_t point,
                      const Rows<Moments> &rows,
                      const std::set<std::string> &names) {
  Json values = grid.getValues(point);
  std::vector<ArrayRef<Moments>> ordered;
  for (const std::string &name : names) {
    auto found = rows.columns.find(name);
    ordered.push_back(found == rows.columns.end() ? ArrayRef<Moments>()
                                                  : ArrayRef(found->second));
  }
  for (size_t row = 0; row < llvm::divideCeil(rows.sweeps, grid.tableEvery);
       ++row) {
    os << point;
    for (const std::string &key : llvm::make_first_range(grid.axes))
      printCell(os, values[key]);
    os << ',' << getSweep(row, grid.tableEvery, rows.sweeps) << ','
       << grid.getNumSeeds();
    for (ArrayRef<Moments> column : ordered) {
      Moments moments = row < column.size() ? column[row] : Moments();
      printCell(os, moments.getMean());
      printCell(os, moments.getStandardError());
    }
    os << '\n';
  }
}

llvm::Expected<std::string> ensemble::makeTable(const Grid &grid,
                                                const RunDirectory &directory) {
  auto points = readPoints(grid, directory);
  if (!points)
    return points.takeError();
  // An edited law may have further tallies.
  std::set<std::string> names;
  for (const Rows<Moments> &rows : *points)
    for (const std::string &name : llvm::make_first_range(rows.columns))
      names.insert(name);

  std::string text;
  llvm::raw_string_ostream os(text);
  os << "point";
  for (const std::string &key : llvm::make_first_range(grid.axes))
    os << ',' << key;
  os << ",sweep,runs";
  for (const std::string &name : names)
    os << ',' << name << "_mean," << name << "_se";
  os << '\n';
  for (auto [point, rows] : llvm::enumerate(*points))
    printRows(os, grid, point, rows, names);
  return text;
}
