//===- ExactField.cpp - What linear algebra predicts ----------------------===//
//
// The mesh is planar, so a sparse Cholesky factor has few entries, and one
// factor serves all separations. Conjugate gradients would take twice as many
// steps at each level.
//
//===----------------------------------------------------------------------===//

#include "ExactField.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/TargetParser/Host.h"

#include <Eigen/SparseCholesky>

using namespace tile;
using namespace tile::universe;
using namespace tile::universe::dipoles;

/// Fractional parts that symmetry makes equal differ by under 1e-13, and others
/// by over 1e-7.
constexpr double tieTolerance = 1e-9;

/// The factor of the top levels has more than 2^31 entries.
using SparseMatrix = Eigen::SparseMatrix<double, Eigen::ColMajor, int64_t>;

struct FieldSolver::Factors : Eigen::SimplicialLDLT<SparseMatrix> {};

FieldSolver::FieldSolver(const Geometry &geometry)
    : geometry(geometry), factors(std::make_unique<Factors>()) {
  const Sizes &sizes = geometry.sizes;
  // The lower triangle. A port has five internal seams and perhaps a glue seam.
  SparseMatrix laplacian(sizes.ports, sizes.ports);
  laplacian.reserve(Eigen::VectorXi::Constant(sizes.ports, 7));
  for (int64_t seam = 0; seam < sizes.seams; ++seam) {
    oph::SeamSites sites = geometry.getSites(seam);
    laplacian.coeffRef(sites.a, sites.a) += 1;
    laplacian.coeffRef(sites.b, sites.b) += 1;
    laplacian.insert(sites.b, sites.a) = -1;
  }
  // Tying one port to 0 makes the matrix definite. As the sources sum to 0, it
  // only shifts the solution.
  laplacian.coeffRef(0, 0) += 1;
  laplacian.makeCompressed();
  factors->compute(laplacian);
  assert(factors->info() == Eigen::Success);
}

FieldSolver::~FieldSolver() = default;

double FieldSolver::estimateMemory(const Sizes &sizes) {
  return (5000.0 + 400.0 * sizes.level) * sizes.carriers;
}

std::string FieldSolver::describeBuild() {
  return llvm::formatv("SimplicialLDLT of Eigen {0}.{1}.{2}; {3}; {4}; {5}",
                       EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION,
                       EIGEN_MINOR_VERSION, Eigen::SimdInstructionSetsInUse(),
                       __VERSION__, llvm::sys::getProcessTriple());
}

std::vector<double> FieldSolver::solve(ArrayRef<SignedSeam> string) const {
  const Sizes &sizes = geometry.sizes;
  Eigen::VectorXd loads = Eigen::VectorXd::Zero(sizes.ports);
  // A second round takes out the rounding errors, which grow with the level.
  for (int round = 0; round < 2 && !string.empty(); ++round) {
    Eigen::VectorXd residual = Eigen::VectorXd::Zero(sizes.ports);
    auto addFlow = [&](const oph::SeamSites &sites, double flow) {
      residual[sites.a] += flow;
      residual[sites.b] -= flow;
    };
    for (auto [seam, sign] : string)
      addFlow(geometry.getSites(seam), sign);
    for (int64_t seam = 0; seam < sizes.seams; ++seam) {
      oph::SeamSites sites = geometry.getSites(seam);
      addFlow(sites, loads[sites.b] - loads[sites.a]);
    }
    loads += factors->solve(residual);
    loads.array() -= loads.mean();
  }
  return {loads.begin(), loads.end()};
}

std::vector<int8_t> dipoles::roundToHeights(ArrayRef<double> loads) {
  std::vector<int8_t> heights;
  std::vector<double> fractions;
  int64_t missing = 0;
  for (double load : loads) {
    heights.push_back(static_cast<int8_t>(std::floor(load)));
    fractions.push_back(load - heights.back());
    missing -= heights.back();
  }
  if (missing == 0)
    return heights;

  std::vector<double> ranked = fractions;
  auto last = ranked.begin() + (missing - 1);
  std::ranges::nth_element(ranked, last, std::greater());
  for (auto [height, fraction] : llvm::zip_equal(heights, fractions)) {
    if (fraction > *last + tieTolerance) {
      ++height;
      --missing;
    }
  }
  for (size_t port = loads.size(); missing > 0 && port-- > 0;) {
    if (std::abs(fractions[port] - *last) <= tieTolerance) {
      ++heights[port];
      --missing;
    }
  }
  return heights;
}

double dipoles::predictNonzeroChance(double meanA, double meanB) {
  double lowA = std::floor(meanA), lowB = std::floor(meanB);
  double upA = meanA - lowA, upB = meanB - lowB, chance = 0;
  for (int a : {0, 1})
    for (int b : {0, 1})
      chance += (a ? upA : 1 - upA) * (b ? upB : 1 - upB) *
                std::min(std::abs(lowA + a - lowB - b) / 2, 1.0);
  return chance;
}
