//===- DipoleRun.cpp - A dipole run in progress ---------------------------===//

#include "DipoleRun.h"

using namespace tile;
using namespace tile::universe;
using namespace tile::universe::dipoles;

DipoleRun::DipoleRun(const Setting &setting, Engine &engine)
    : setting(setting), engine(engine),
      generator(Pcg64::fromSeed(setting.member.config.getSeed())),
      samples(setting), earlyCurrents(setting.geometry.sizes.seams),
      loads(setting.geometry.sizes.ports),
      currents(setting.geometry.sizes.seams) {}

llvm::Error DipoleRun::prepare() {
  if (llvm::Error error =
          engine.getField(kLoadField).write<int8_t>(0, setting.initialLoads))
    return error;
  return engine.getField(kOffsetField).write<int8_t>(0, setting.offsets);
}

template <typename T>
static llvm::Error clear(Field field) {
  return field.write<T>(0, std::vector<T>(field.size()));
}

llvm::Error DipoleRun::startLateHalf() {
  engine.getField(kCurrentField).read<int32_t>(0, earlyCurrents);
  for (StringRef name : {kDrawsField, kDescentsField, kCurrentEventsField})
    if (llvm::Error error = clear<int32_t>(engine.getField(name)))
      return error;
  return clear<int64_t>(engine.getField(kReleaseField));
}

/// An edited law may count other currents than it moves.
llvm::Error DipoleRun::checkCurrents() const {
  std::vector<int64_t> expected(setting.initialLoads.begin(),
                                setting.initialLoads.end());
  for (auto [seam, current] : llvm::enumerate(currents)) {
    oph::SeamSites sites = setting.geometry.getSites(seam);
    expected[sites.a] -= current;
    expected[sites.b] += current;
  }
  if (llvm::equal(expected, loads))
    return llvm::Error::success();
  return makeError("after sweep {0}, the law's @{1} is not what its @{2} "
                   "makes of the first loads; see {3}",
                   sweep, kLoadField, kCurrentField, engine.law.loadWrite);
}

llvm::Error DipoleRun::runSweep() {
  if (sweep == setting.member.getHalf())
    if (llvm::Error error = startLateHalf())
      return error;
  if (llvm::Error error = engine.runSweep(generator, {sweep}))
    return error;
  ++sweep;

  llvm::StringMap<int64_t> tallies = engine.takeTallies();
  for (auto [name, total] : llvm::zip_equal(kDipoleTallies, totals))
    total += tallies.lookup(name);
  bool isSampled = Samples::countUpTo(sweep) > std::ssize(samples.sweep);
  if (!isSampled && !isFinished())
    return llvm::Error::success();
  engine.getField(kLoadField).read<int8_t>(0, loads);
  engine.getField(kCurrentField).read<int32_t>(0, currents);
  if (isSampled)
    if (llvm::Error error = samples.take(sweep, loads, currents, totals))
      return error;
  return llvm::isPowerOf2_64(sweep) || isFinished() ? checkCurrents()
                                                    : llvm::Error::success();
}

Results DipoleRun::getResults() const {
  auto read = [&](StringRef name) {
    return engine.getField(name).readFrom<int32_t>();
  };
  Counts late{currents, read(kDrawsField), read(kDescentsField),
              engine.getField(kReleaseField).readFrom<int64_t>(),
              read(kCurrentEventsField)};
  std::ranges::transform(currents, earlyCurrents, late.current.begin(),
                         std::minus());
  return {samples, loads, currents, std::move(late)};
}

void DipoleRun::save(NpzWriter &arrays) const {
  arrays.addScalar("sweeps_done", sweep);
  arrays.add("generator", std::vector<uint64_t>{
                              static_cast<uint64_t>(generator.state),
                              static_cast<uint64_t>(generator.state >> 64),
                              generator.highHalf, generator.holdsHighHalf});
  arrays.add("totals", ArrayRef(totals).vec());
  arrays.add("early_currents", earlyCurrents);
  arrays.add("late_loads", samples.lateLoads);
  samples.addTo(arrays);
  for (const oph::FieldLayout &field : engine.law.interface.fields)
    engine.getField(field.name).addTo(arrays, "field_" + field.name);
}

llvm::Error DipoleRun::restore(ArrayReader &arrays) {
  const Sizes &sizes = setting.geometry.sizes;
  auto done = arrays.readWithin<int64_t>("sweeps_done", {}, 0,
                                         setting.member.config.sweeps - 1);
  auto words = arrays.read<uint64_t>("generator", {4});
  auto sums = arrays.read<int64_t>("totals", {std::ssize(totals)});
  if (arrays.hasFailed())
    return arrays.getError();
  sweep = done.front();
  generator = {UInt128{words[1]} << 64 | words[0], generator.increment,
               static_cast<uint32_t>(words[2]), words[3] != 0};
  llvm::copy(sums, totals.begin());
  earlyCurrents = arrays.read<int32_t>("early_currents", {sizes.seams});
  samples.lateLoads = arrays.read<int32_t>("late_loads", {sizes.ports});
  samples.restore(arrays, sweep);
  for (const oph::FieldLayout &field : engine.law.interface.fields)
    engine.getField(field.name).restore(arrays, "field_" + field.name);
  return arrays.getError();
}
