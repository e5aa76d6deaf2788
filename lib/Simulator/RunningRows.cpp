//===- RunningRows.cpp - A package's exchange rows as they run ------------===//

#include "tile/Simulator/RunningRows.h"

#include "Device.h"
#include "tile/Target/Machine/Instruction.h"

using namespace tile;
using namespace tile::sim;

/// The words of a row, up to its return.
static Expected<std::vector<uint32_t>> readWords(int tile,
                                                 ArrayRef<uint32_t> memory) {
  for (size_t size = 0; size < memory.size();) {
    std::optional<Instruction> instruction = decode(memory.drop_front(size));
    if (!instruction)
      break;
    size += instruction->getNumWords();
    if (instruction->opcode == Opcode::Return)
      return memory.take_front(size).vec();
  }
  return breach("row", tile, "a row is not exchange code up to a return");
}

/// Adds a patch for each word that is no longer what it was in iteration 0.
static void addIteration(ExchangeRow &row, size_t iteration,
                         ArrayRef<uint32_t> words) {
  for (RowPatch &patch : row.patches)
    patch.values.push_back(words[patch.wordOffset]);
  if (words == ArrayRef(row.words))
    return;
  for (uint32_t offset = 0; offset < words.size(); ++offset) {
    if (words[offset] == row.words[offset] ||
        llvm::is_contained(
            llvm::map_range(row.patches, std::mem_fn(&RowPatch::wordOffset)),
            offset))
      continue;
    row.patches.push_back({offset, std::vector(iteration, row.words[offset])});
    row.patches.back().values.push_back(words[offset]);
  }
}

namespace {
/// Takes the fabric's place.
class RowCollector final : public Computation {
public:
  Error runPhase(uint32_t number, ArrayRef<RowCall> calls) override;

  std::vector<PhaseRows> phases;

private:
  std::vector<size_t> iterations;
};
} // namespace

Error RowCollector::runPhase(uint32_t number, ArrayRef<RowCall> calls) {
  phases.resize(std::max<size_t>(phases.size(), number + 1));
  iterations.resize(phases.size());
  PhaseRows &rows = phases[number];
  size_t iteration = iterations[number]++;
  for (int tile = 0; iteration == 0 && tile < kNumTiles; ++tile)
    if (calls[toPhysical(tile)].isActive())
      rows.emplace_back().tile = tile;
  return checkEach(rows.size(), [&](size_t index) -> Error {
    ExchangeRow &row = rows[index];
    int tile = toPhysical(row.tile);
    const RowCall &call = calls[tile];
    // A loop around the repeat only goes through the same bases again.
    if (call.outgoingBase > (row.m6.empty() ? 0 : row.m6.back()))
      row.m6.push_back(call.outgoingBase);
    if (iteration == 0) {
      row.address = call.address;
      row.incomingBase = call.incomingBase;
      return readWords(tile, call.words).moveInto(row.words);
    }
    if (call.address != row.address)
      return breach("entry", tile, "its row changes between executions");
    addIteration(row, iteration, call.words.take_front(row.words.size()));
    return Error::success();
  });
}

Expected<std::vector<PhaseRows>> tile::getRunningRows(const Package &package) {
  std::unique_ptr<Device> device;
  if (Error error = Device::load(package).moveInto(device))
    return error;
  RowCollector collector;
  CallOptions options{.timingOnly = true};
  for (const HostCall &call : package.hostExchange.calls) {
    if (call.kind != HostCall::Kind::Run)
      continue;
    std::vector<uint8_t> bytes = makeBlankInput(call);
    InputFile input(bytes);
    if (Error error = device->beginCall(call, options, collector))
      return error;
    if (Error error = device->finishCall(call, input, collector).takeError())
      return error;
  }
  return std::move(collector.phases);
}
