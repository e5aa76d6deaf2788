//===- Matrix.cpp - The options of a matrix of dipole runs ----------------===//

#include "Matrix.h"

#include "Run/Options.h"
#include "tile/Universe/Dipoles.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

#include <set>

using namespace tile;
using namespace tile::universe;
using namespace tile::universe::dipoles;

/// Loads have 8 bits, and reach about half the charge.
constexpr int64_t maxCharge = 64;
constexpr int64_t maxDistance = 1'000'000;
constexpr size_t maxRadii = 100;

constexpr llvm::StringLiteral frozen = "frozen";

constexpr Option<Matrix> allOptions[] = {
    {"level", &Matrix::level, {0, oph::kMaxLevel}},
    {"backgrounds", &Matrix::backgrounds},
    {"charges", &Matrix::charges, {-maxCharge, maxCharge}},
    {"separations", &Matrix::separations, {0, maxDistance}},
    {"sweeps", &Matrix::sweeps, {1, kMaxSweeps}},
    {"frozen_sweeps", &Matrix::frozenSweeps, {1, kMaxSweeps}},
    {"radii", &Matrix::radii, {1, maxDistance}},
    {"start", &Matrix::start},
    {"gluing", &Matrix::gluing},
    {"schedule_base", &Matrix::scheduleBase, {-kFirstSeed, int64_t{1} << 61}}};
constexpr OptionTable table(allOptions);

static llvm::Error checkChoice(StringRef flag, StringRef value, StringRef first,
                               StringRef second) {
  if (value == first || value == second)
    return llvm::Error::success();
  return makeError("{0} must be {1} or {2}, not '{3}'", flag, first, second,
                   value);
}

/// Each entry of these lists names directories.
template <typename T>
static llvm::Error checkAxis(StringRef flag, const std::vector<T> &values) {
  if (values.empty())
    return makeError("{0} is empty", flag);
  std::set<T> seen;
  for (const T &value : values)
    if (!seen.insert(value).second)
      return makeError("{0} lists {1} twice", flag, value);
  if constexpr (std::is_integral_v<T>)
    if (seen.contains(0))
      return makeError("{0} cannot list 0; each background gets a control run "
                       "without a dipole",
                       flag);
  return llvm::Error::success();
}

static llvm::Error checkLists(const Matrix &matrix) {
  size_t members = matrix.backgrounds.size() *
                   (1 + matrix.charges.size() * matrix.separations.size());
  if (members > kMaxRuns)
    return makeError("a matrix may have {0} runs, and this has {1}", kMaxRuns,
                     members);
  if (matrix.radii.size() > maxRadii)
    return makeError("--radii may list {0} numbers", maxRadii);
  if (llvm::Error error = checkAxis("--backgrounds", matrix.backgrounds))
    return error;
  if (llvm::Error error = checkAxis("--charges", matrix.charges))
    return error;
  return checkAxis("--separations", matrix.separations);
}

static llvm::Error checkBackground(StringRef background, const Sizes &sizes) {
  static const llvm::Regex fraction("^[0-9]{1,9}/[0-9]{1,9}$");
  if (background == frozen)
    return llvm::Error::success();
  if (!fraction.match(background))
    return makeError("--backgrounds must list frozen or NUM/DEN, not '{0}'",
                     background);
  auto [numerator, denominator] = background.split('/');
  return addContext(countOccupiedPorts(sizes, std::stoi(numerator.str()),
                                       std::stoi(denominator.str()))
                        .takeError(),
                    "--backgrounds");
}

static Member makeMember(const Matrix &matrix, const std::string &background,
                         int64_t charge, int64_t separation) {
  int64_t number = matrix.scheduleBase + std::ssize(matrix.members);
  bool isFrozen = background == frozen;
  std::string preparation =
      llvm::formatv("canonical:{0}:{1}", isFrozen ? "0/1" : background, number);
  Config config = llvm::cantFail(
      Config::parse({{"level", matrix.level},
                     {"sweeps", isFrozen ? matrix.frozenSweeps : matrix.sweeps},
                     {"schedule", number},
                     {"prep", preparation}}));

  std::string name =
      llvm::formatv("L{0}_{1}_q{2}_r{3}{4}", matrix.level, background, charge,
                    separation, matrix.isGluedByFaceAxis() ? "_face_axis" : "");
  llvm::replace(name, '/', '-');

  std::vector<int64_t> radii = matrix.radii;
  if (charge != 0) {
    llvm::append_values(radii, separation + 2, 2 * separation + 2);
    llvm::sort(radii);
    radii.erase(llvm::unique(radii), radii.end());
  }
  return {name, background, charge, separation, radii, std::move(config)};
}

llvm::Expected<Matrix> Matrix::parse(const Json &options) {
  if (!options.contains("level"))
    return makeError("--level is required");
  Matrix matrix;
  if (llvm::Error error = table.read(options, matrix))
    return error;
  if (llvm::Error error =
          checkChoice("--start", matrix.start, "relaxed", "background"))
    return error;
  if (llvm::Error error =
          checkChoice("--gluing", matrix.gluing, "port_pair", "face_axis"))
    return error;
  if (llvm::Error error = checkLists(matrix))
    return error;
  for (const std::string &background : matrix.backgrounds) {
    if (llvm::Error error = checkBackground(background, Sizes(matrix.level)))
      return error;
    matrix.members.push_back(makeMember(matrix, background, 0, 0));
    for (int64_t charge : matrix.charges)
      for (int64_t separation : matrix.separations)
        matrix.members.push_back(
            makeMember(matrix, background, charge, separation));
  }
  return matrix;
}

Json Matrix::toJson() const { return table.write(*this); }
