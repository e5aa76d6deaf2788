//===- Engine.cpp - A compiled law with its state -------------------------===//

#include "Engine.h"

#include "Service.h"

using namespace tile;
using namespace tile::universe;

llvm::Expected<Engine> Engine::create(const CompiledLaw &law,
                                      const Geometry &geometry, bool twists) {
  llvm::Expected<std::unique_ptr<Shares>> shares =
      Shares::create(law, geometry);
  if (!shares)
    return shares.takeError();
  return Engine{law, geometry, twists, std::move(*shares)};
}

Field Engine::getFieldOnCut(StringRef name, int64_t cut) const {
  int32_t index = &law.interface.getField(name) - law.interface.fields.data();
  return Field(*shares, {index, static_cast<int32_t>(cut)});
}

Field Engine::getClasses() const {
  return getField(twists ? kChargeField : kClassField);
}

llvm::Error Engine::prepare(const Config &config, ArrayRef<int8_t> loads) {
  if (llvm::Error error = getField(kLoadField).write(0, loads))
    return error;
  if (!twists)
    return llvm::Error::success();
  const Sizes &sizes = geometry.sizes;
  std::vector<int8_t> offsets = prepareOffsets(config);
  std::vector<int8_t> charges(sizes.plaquettes);
  for (auto [offset, sites] : llvm::zip_equal(offsets, geometry.glue)) {
    charges[sites.plus] += offset;
    charges[sites.minus] -= offset;
  }
  if (llvm::Error error =
          getField(kOffsetField).write<int8_t>(sizes.internalSeams, offsets))
    return error;
  return getClasses().write<int8_t>(sizes.internalFaces, charges);
}

llvm::Error Engine::runSweep(Pcg64 &generator, const Orders &orders,
                             WindowReader read) {
  return shares->doTogether(
      Request::RunSweep, [&] { return Message().put(orders).put(generator); },
      [&] { return shares->runner->runSweep(generator, orders, read); });
}

llvm::Error Engine::runList(ArrayRef<uint32_t> attempts, const Orders &orders,
                            WindowReader read) {
  return shares->doTogether(
      Request::RunList,
      [&] { return Message().put(orders).putArray(attempts); },
      [&] { return shares->runner->runList(attempts, orders, read); });
}

int64_t Engine::getWindowSize() const {
  return shares->own->partition.grain.getWindowSize();
}

llvm::StringMap<int64_t> Engine::takeTallies() {
  llvm::StringMap<int64_t> sums;
  for (Message &answer : shares->askAll(Request::TakeTallies)) {
    std::vector<uint64_t> tallies;
    answer.takeArray(tallies);
    for (auto [name, tally] : llvm::zip_equal(law.interface.tallies, tallies))
      sums[name] += tally;
  }
  return sums;
}

void Engine::setBands(int32_t firstDepth, ArrayRef<int32_t> bands) {
  shares->askAll(Request::SetBands, Message().putArray(bands).put(firstDepth));
}

llvm::Expected<int64_t> Engine::openCuts(int64_t index, int64_t sweep) {
  int64_t next = index;
  for (Message &answer :
       shares->askAll(Request::OpenCuts, Message().put(index).put(sweep))) {
    if (llvm::Error error = answer.takeError())
      return error;
    next = std::max(next, answer.take<int64_t>());
  }
  // What one rank's attempts have opened, all must open.
  return next == index ? next : openCuts(next, sweep);
}

void Engine::closeCuts(int64_t index, int64_t depth) {
  shares->askAll(Request::CloseCuts, Message().put(index).put(depth));
}
