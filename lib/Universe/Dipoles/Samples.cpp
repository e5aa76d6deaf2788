//===- Samples.cpp - What a dipole run measures between sweeps ------------===//

#include "Samples.h"

using namespace tile;
using namespace tile::oph;
using namespace tile::universe;
using namespace tile::universe::dipoles;

/// Every sweep up to this one is sampled, and then every `sparseStep`th.
constexpr int64_t lastDenseSweep = 1024;
constexpr int64_t sparseStep = 16;

constexpr int maxLoad = 100;

constexpr std::pair<llvm::StringLiteral, std::vector<int64_t> Samples::*>
    columns[] = {{"sweep", &Samples::sweep},
                 {"strain_twice", &Samples::strainTwice},
                 {"odd_seams", &Samples::oddSeams},
                 {"release_cumulative", &Samples::release},
                 {"descents_cumulative", &Samples::descents},
                 {"nonzero_cumulative", &Samples::nonzero},
                 {"offset_work_cumulative", &Samples::offsetWork}};
constexpr llvm::StringLiteral ringColumn = "ring_current_cumulative";

namespace {

struct Strain {
  int64_t squares = 0, odd = 0;
};

} // namespace

/// Takes carriers a block at a time, port by port, so that each seam of the
/// template is one vector loop.
static Strain measureInternalSeams(ArrayRef<int8_t> loads) {
  constexpr size_t block = 64;
  Strain strain;
  while (!loads.empty()) {
    int16_t byPort[kPortsPerCarrier][block] = {};
    size_t carriers = std::min(block, loads.size() / kPortsPerCarrier);
    for (size_t carrier = 0; carrier < carriers; ++carrier)
      for (int port = 0; port < kPortsPerCarrier; ++port)
        byPort[port][carrier] =
            int16_t{loads[carrier * kPortsPerCarrier + port]};
    loads = loads.drop_front(carriers * kPortsPerCarrier);

    int32_t squares = 0;
    int16_t odd = 0;
    for (const SeamSites &sites : kTemplateSeams) {
      for (size_t carrier = 0; carrier < block; ++carrier) {
        int16_t contrast = byPort[sites.a][carrier] - byPort[sites.b][carrier];
        squares += contrast * contrast;
        odd += contrast & 1;
      }
    }
    strain.squares += squares;
    strain.odd += odd;
  }
  return strain;
}

static Strain measureStrain(const Setting &setting,
                            const std::vector<int8_t> &loads) {
  Strain strain = measureInternalSeams(loads);
  const int8_t *offset = &setting.offsets[setting.geometry.sizes.internalSeams];
  for (const SeamSites &sites : setting.geometry.glue) {
    int64_t contrast = loads[sites.a] - loads[sites.b] - *offset++;
    strain.squares += contrast * contrast;
    strain.odd += contrast & 1;
  }
  return strain;
}

Samples::Samples(const Setting &setting)
    : setting(setting), lateLoads(setting.geometry.sizes.ports) {}

int64_t Samples::countUpTo(int64_t sweeps) {
  int64_t dense = std::min(sweeps, lastDenseSweep);
  return dense + (sweeps - dense) / sparseStep;
}

double Samples::estimateBytes(const Member &member) {
  return sizeof(int64_t) * countUpTo(member.config.sweeps) *
         (std::size(columns) + 2 * member.radii.size());
}

llvm::Error Samples::take(int64_t number, const std::vector<int8_t> &loads,
                          ArrayRef<int32_t> currents, const Totals &totals) {
  // Without an early exit, this is a vector loop.
  uint8_t isOutside = 0;
  for (int8_t load : loads)
    isOutside |= load < -maxLoad || load > maxLoad;
  if (isOutside)
    return makeError("a load is outside -{0}..{0} after sweep {1}", maxLoad,
                     number);

  Strain strain = measureStrain(setting, loads);
  sweep.push_back(number);
  strainTwice.push_back(strain.squares);
  oddSeams.push_back(strain.odd);
  for (auto [column, total] :
       llvm::zip_equal(std::array{&release, &descents, &nonzero}, totals))
    column->push_back(total);
  offsetWork.push_back(-setting.member.charge *
                       sumAlong<int64_t>(setting.dipole.string, currents));
  for (const Ring &ring : setting.rings)
    ringCurrents.push_back(sumAlong<int64_t>(ring.seams, currents));
  if (number > setting.member.getHalf())
    std::ranges::transform(lateLoads, loads, lateLoads.begin(), std::plus());
  return llvm::Error::success();
}

size_t Samples::findRow(int64_t number) const {
  return llvm::lower_bound(sweep, number) - sweep.begin();
}

void Samples::addTo(NpzWriter &arrays) const {
  NpyHeader header{NpyType::of<int64_t>(), {std::ssize(sweep)}};
  for (auto [name, column] : columns)
    arrays.addBorrowed(name, header, (this->*column).data());
  header.shape.push_back(setting.rings.size());
  arrays.addBorrowed(ringColumn, header, ringCurrents.data());
}

void Samples::restore(ArrayReader &arrays, int64_t sweeps) {
  int64_t rows = countUpTo(sweeps);
  for (auto [name, column] : columns)
    this->*column = arrays.read<int64_t>(name, {rows});
  ringCurrents =
      arrays.read<int64_t>(ringColumn, {rows, std::ssize(setting.rings)});
}
