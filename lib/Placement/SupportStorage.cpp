//===- SupportStorage.cpp - The room for code and rows --------------------===//

#include "tile/Placement/SupportStorage.h"

#include "tile/Target/Instruction.h"

#include "llvm/Support/MathExtras.h"

using namespace tile;

/// Bounds on the supervisor's instructions. One that adds to the record pointer
/// reaches 32 KiB, so a moving address may take several.
constexpr int kFixedInstructions = 16;
constexpr int kPhaseInstructions = 12;
constexpr int kRepeatInstructions = 16;
constexpr int kScalarInstructions = 3;

/// Typical row bytes: a message takes a `send` and a delay or a `sendoff`, and
/// a reception opens the mux, sets the pointer and often closes the mux.
constexpr int kBytesPerRow = 16;
constexpr int kBytesPerSend = 8;
constexpr int kBytesPerReception = 12;

std::vector<int64_t> tile::estimateRowBytes(const Program &program) {
  SmallVector<unsigned> phases = program.getPhases();
  std::vector<int64_t> bytes(program.numTiles, kBytesPerRow * phases.size());
  for (unsigned phase : phases) {
    const TransferTable &table = *program.steps[phase].transfers;
    for (const TransferTable::Entry &entry : table)
      bytes[program.mapping[entry.source.tile]] += kBytesPerSend;
    for (Endpoint destination : table.getDestinations())
      bytes[program.mapping[destination.tile]] += kBytesPerReception;
  }
  return bytes;
}

/// Bounds the instructions of each tile's supervisor program.
static std::vector<int64_t> countInstructions(const Program &program) {
  std::vector<int64_t> counts(
      program.numTiles, kFixedInstructions +
                            kRepeatInstructions * program.repeats.size() +
                            kPhaseInstructions * program.getPhases().size());
  for (const Program::Step &step : program.steps) {
    if (!step.calls)
      continue;
    for (const CallGroup &group : *step.calls)
      for (TileNumber tile : group.tiles) {
        counts[tile] += 1 + kScalarInstructions * group.scalars.size();
        for (CallOperand operand : group.operands) {
          const Program::Buffer &buffer =
              program.buffers[step.buffers[operand.buffer]];
          counts[tile] +=
              1 + buffer.allocations.lookup(tile).stride / INT16_MAX;
        }
      }
  }
  return counts;
}

int64_t SupportNeed::getSupportEnd() const {
  return llvm::alignTo(kKernelCodeEnd + bytes, kExecutableElementBytes);
}

SupportNeed tile::getSupportNeed(const Program &program,
                                 ArrayRef<int64_t> rowBytes) {
  SupportNeed worst;
  for (auto [tile, instructions] :
       llvm::enumerate(countInstructions(program))) {
    int logical = program.mapping[tile];
    int64_t bytes = 4 * instructions + kFetchAheadBytes +
                    (rowBytes.empty() ? 0 : rowBytes[logical]);
    if (bytes > worst.bytes)
      worst = {logical, bytes};
  }
  return worst;
}
