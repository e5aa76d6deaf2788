//===- Program.cpp - An exchange function as plain structs ----------------===//

#include "tile/Placement/Program.h"

using namespace tile;

std::vector<Program::Lifetime> Program::getLifetimes() const {
  std::vector<Lifetime> lifetimes(buffers.size());
  auto cover = [](Lifetime &lifetime, int step) {
    lifetime = lifetime.empty() ? Lifetime{step, step}
                                : Lifetime{std::min(lifetime.first, step),
                                           std::max(lifetime.last, step)};
  };
  for (auto [number, step] : llvm::enumerate(steps))
    for (unsigned buffer : step.buffers)
      cover(lifetimes[buffer], number);
  for (const Repeat &repeat : repeats)
    if (repeat.condition) {
      cover(lifetimes[*repeat.condition], repeat.begin);
      cover(lifetimes[*repeat.condition], repeat.end - 1);
    }

  for (auto [buffer, lifetime] : llvm::zip(buffers, lifetimes)) {
    Lifetime call{0, std::max<int>(steps.size(), 1) - 1};
    if (buffer.owner && !buffer.isPermanent())
      call = {int(cases[*buffer.owner].begin),
              int(cases[*buffer.owner].end) - 1};
    if (buffer.liveAtStart)
      cover(lifetime, call.first);
    if (buffer.liveAtEnd)
      cover(lifetime, call.last);
    // What enters or leaves a repeat must survive all of its body.
    for (const Repeat &repeat : repeats) {
      Lifetime body{int(repeat.begin), int(repeat.end) - 1};
      bool local = buffer.isTemporary() && lifetime.first >= body.first &&
                   lifetime.last <= body.last;
      if (lifetime.overlaps(body) && !local) {
        cover(lifetime, body.first);
        cover(lifetime, body.last);
      }
    }
  }
  return lifetimes;
}

ExchangePhase Program::resolve(const Step &step) const {
  auto lookup = [&](Endpoint endpoint) {
    return buffers[step.buffers[endpoint.buffer]].allocations.lookup(
        endpoint.tile);
  };
  ExchangePhase phase{step.name, 1, {}};
  phase.transfers.reserve(step.transfers->size());
  for (const TransferTable::Entry &entry : *step.transfers) {
    Transfer &transfer = phase.transfers.emplace_back();
    Allocation source = lookup(entry.source);
    transfer.source = mapping[entry.source.tile];
    transfer.words = entry.words;
    transfer.address.first = source.address + entry.source.offset;
    if (int members = buffers[step.buffers[entry.source.buffer]].members;
        members > 1) {
      transfer.address.stride = source.stride;
      phase.iterations = members;
    }
    transfer.destinations.reserve(entry.numDestinations);
    for (Endpoint to : step.transfers->getDestinations(entry))
      transfer.destinations.push_back(
          {mapping[to.tile], lookup(to).address + to.offset});
  }
  return phase;
}

SmallVector<unsigned> Program::getPhases() const {
  SmallVector<unsigned> phases;
  for (auto [number, step] : llvm::enumerate(steps))
    if (step.transfers)
      phases.push_back(number);
  return phases;
}
