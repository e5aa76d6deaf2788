//===- plain_loop.cpp - The attempt loop as one would write it by hand ----===//
//
// The yardstick for the generated loop: law C, both depths, clocks and the
// register on one array each, as the dataset stores them. It keeps no cuts,
// identities or tapes, which only favours it. Prints the nanoseconds of an
// attempt, then V, for comparison with a real run.
//
//===----------------------------------------------------------------------===//

#include "tile/Support/Json.h"
#include "tile/Universe/Geometry.h"
#include "tile/Universe/Random.h"

#include <chrono>
#include <numeric>

using namespace tile::oph;
using namespace tile::universe;

namespace {

struct PlainUniverse {
  explicit PlainUniverse(const Config &config)
      : config(config), geometry(config.level), loads(prepareLoads(config)),
        links(sizes.seams), classes(sizes.faces), depths(sizes.ports),
        faceDepths(sizes.plaquettes), nativeDepths(sizes.ports),
        ticks(sizes.carriers) {}

  void attempt(uint32_t seam, int coin) {
    auto [a, b, plus, minus] = geometry.getSites(seam);
    int32_t depth = 1 + std::max(depths[a], depths[b]);
    if (seam >= sizes.internalSeams) {
      int32_t &p = faceDepths[plus - sizes.internalFaces];
      int32_t &m = faceDepths[minus - sizes.internalFaces];
      p = m = depth = std::max({depth, p + 1, m + 1});
      ++ticks[b / kPortsPerCarrier];
    }
    ++ticks[a / kPortsPerCarrier];
    depths[a] = depths[b] = depth;
    nativeDepths[a] = nativeDepths[b] =
        1 + std::max(nativeDepths[a], nativeDepths[b]);

    int contrast = loads[a] - loads[b];
    int current = loads[a] - (loads[a] + loads[b] + coin) / 2;
    if (current == 0)
      return;
    loads[a] -= current;
    loads[b] += current;
    int p = (classes[plus] + current + 6) % 6;
    int m = (classes[minus] - current + 6) % 6;
    const CostTable &cost = config.costTable;
    if (cost[p] + cost[m] - cost[classes[plus]] - cost[classes[minus]] >
        config.kappa * current * (contrast - current))
      return;
    classes[plus] = p;
    classes[minus] = m;
    links[seam] = (links[seam] + current + 6) % 6;
  }

  const Config &config;
  Geometry geometry;
  Sizes sizes = geometry.sizes;
  std::vector<int8_t> loads, links, classes;
  std::vector<int32_t> depths, faceDepths, nativeDepths, ticks;
};

} // namespace

int main(int argc, char **argv) {
  int64_t level = -1, sweeps = 0;
  if (argc != 3 || llvm::StringRef(argv[1]).getAsInteger(10, level) ||
      llvm::StringRef(argv[2]).getAsInteger(10, sweeps) || sweeps < 1) {
    llvm::errs() << "usage: plain-loop LEVEL SWEEPS\n";
    return 1;
  }
  Config config = llvm::ExitOnError()(Config::parse({{"level", level}}));
  PlainUniverse universe(config);
  Pcg64 generator = Pcg64::fromSeed(config.getSeed());
  std::vector<uint32_t> seams(universe.sizes.seams), coins(seams.size());
  std::chrono::duration<double, std::nano> time{};
  for (int64_t sweep = 0; sweep < sweeps; ++sweep) {
    generator.drawBelow(seams.size(), seams);
    generator.drawBelow(2, coins);
    auto start = std::chrono::steady_clock::now();
    for (size_t i = 0; i < seams.size(); ++i)
      universe.attempt(seams[i], coins[i]);
    time += std::chrono::steady_clock::now() - start;
  }
  llvm::outs() << time.count() / (sweeps * seams.size()) << ' '
               << std::inner_product(universe.loads.begin(),
                                     universe.loads.end(),
                                     universe.loads.begin(), int64_t{0})
               << '\n';
}
