//===- PhaseEffects.cpp - What a phase touches, and how much --------------===//

#include "PhaseEffects.h"

using namespace mlir;
using namespace tile;
using namespace tile::exchange;

void PhaseEffects::occupy(size_t port, int64_t halfCycles) {
  if (port >= ports.size())
    ports.resize(port + 1);
  busiest = std::max(busiest, ports[port] += halfCycles);
}

PhaseEffects::PhaseEffects(PhaseOp phase) {
  const TransferTable &table = *phase.getTransfers();
  OperandRange buffers = phase.getBuffers();
  SmallVector<bool> isSent(buffers.size()), isStored(buffers.size());
  std::vector<const TransferTable::Entry *> lastTransferTo(kNumTiles);
  for (const TransferTable::Entry &entry : table) {
    isSent[entry.source.buffer] = true;
    occupy(2 * size_t(entry.source.tile), 2 * int64_t(entry.words));
    for (Endpoint to : table.getDestinations(entry)) {
      isStored[to.buffer] = true;
      lastTransferTo[to.tile] = &entry;
    }
    for (Endpoint to : table.getDestinations(entry)) {
      bool paired = lastTransferTo[getPartner(to.tile)] == &entry;
      occupy(2 * size_t(to.tile) + 1, int64_t(paired ? 1 : 2) * entry.words);
    }
  }
  for (auto [number, buffer] : llvm::enumerate(buffers)) {
    if (isSent[number])
      sent.insert(buffer);
    if (isStored[number])
      stored.insert(buffer);
  }
}

void PhaseEffects::add(const PhaseEffects &other) {
  sent.insert_range(other.sent);
  stored.insert_range(other.stored);
  for (auto [port, halfCycles] : llvm::enumerate(other.ports))
    occupy(port, halfCycles);
}

static bool intersect(ArrayRef<Value> a, ArrayRef<Value> b) {
  return std::ranges::find_first_of(a, b) != a.end();
}

bool PhaseEffects::isChainedWith(const PhaseEffects &other) const {
  return intersect(stored.getArrayRef(), other.sent.getArrayRef()) ||
         intersect(sent.getArrayRef(), other.stored.getArrayRef());
}

bool PhaseEffects::commutesWith(const PhaseEffects &other) const {
  return !isChainedWith(other) &&
         !intersect(stored.getArrayRef(), other.stored.getArrayRef());
}

int64_t PhaseEffects::getOverlap(const PhaseEffects &other) const {
  int64_t together = std::max(busiest, other.busiest);
  for (auto [own, more] : llvm::zip(ports, other.ports))
    together = std::max(together, own + more);
  return (busiest + other.busiest - together) / 2;
}

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

namespace {
struct Access {
  /// The phase's number for the buffer.
  uint16_t buffer;
  bool written;
  int64_t begin, end;
};
} // namespace

/// The bytes of the phase's buffers that `call` touches, by tile.
static std::vector<SmallVector<Access, 2>>
getAccesses(PhaseOp phase, CallOp call, SymbolTableCollection &symbols) {
  SmallVector<worker::KernelOp> kernels = call.getKernelOps(symbols);
  OperandRange buffers = phase.getBuffers();
  std::vector<SmallVector<Access, 2>> accesses(kNumTiles);
  for (const CallGroup &group : *call.getCalls())
    for (auto [operand, rule] :
         llvm::zip(group.operands, kernels[group.kernel].getOperandRules())) {
      auto found = llvm::find(buffers, call.getBuffers()[operand.buffer]);
      if (found == buffers.end())
        continue;
      for (TileNumber tile : group.tiles)
        accesses[tile].push_back({uint16_t(found - buffers.begin()),
                                  rule.written, operand.offset,
                                  int64_t(operand.offset) + operand.bytes});
    }
  return accesses;
}

bool exchange::conflicts(PhaseOp phase, CallOp call,
                         SymbolTableCollection &symbols) {
  if (llvm::none_of(call.getBuffers(), [&](Value buffer) {
        return llvm::is_contained(phase.getBuffers(), buffer);
      }))
    return false;
  auto accesses = getAccesses(phase, call, symbols);
  auto meets = [&](Endpoint at, uint32_t words, bool written) {
    return llvm::any_of(accesses[at.tile], [&](const Access &access) {
      return access.buffer == at.buffer && (written || access.written) &&
             at.offset < access.end &&
             access.begin < at.offset + 4 * int64_t(words);
    });
  };
  const TransferTable &table = *phase.getTransfers();
  return llvm::any_of(table, [&](const TransferTable::Entry &entry) {
    return meets(entry.source, entry.words, /*written=*/false) ||
           llvm::any_of(table.getDestinations(entry), [&](Endpoint to) {
             return meets(to, entry.words, /*written=*/true);
           });
  });
}
