//===- Builders.cpp - Fill the tables of phases and calls -----------------===//

#include "tile/Dialect/Exchange/IR/Builders.h"

using namespace mlir;
using namespace tile;
using namespace tile::exchange;

unsigned BufferNumbering::getNumber(Value buffer) {
  // An op has few buffers, and the latest is the likeliest.
  for (unsigned number = buffers.size(); number-- > 0;)
    if (buffers[number] == buffer)
      return number;
  buffers.push_back(buffer);
  return buffers.size() - 1;
}

void PhaseBuilder::add(int64_t words, TileRef source,
                       ArrayRef<TileRef> destinations) {
  auto getEndpoint = [&](TileRef ref) {
    return Endpoint{static_cast<TileNumber>(ref.tile),
                    static_cast<uint16_t>(numbering.getNumber(ref.buffer)),
                    static_cast<uint32_t>(ref.offset)};
  };
  Endpoint from = getEndpoint(source);
  table.add(words, from, llvm::map_to_vector<32>(destinations, getEndpoint));
}

void PhaseBuilder::append(PhaseOp phase) {
  auto numbers = llvm::map_to_vector(phase.getBuffers(), [&](Value buffer) {
    return numbering.getNumber(buffer);
  });
  auto renumber = [&](Endpoint endpoint) {
    endpoint.buffer = numbers[endpoint.buffer];
    return endpoint;
  };
  const TransferTable &transfers = *phase.getTransfers();
  for (const TransferTable::Entry &entry : transfers)
    table.add(
        entry.words, renumber(entry.source),
        llvm::map_to_vector<32>(transfers.getDestinations(entry), renumber));
}

PhaseOp PhaseBuilder::create(OpBuilder &builder, Location location,
                             StringRef name) {
  // A copy has no room to spare.
  auto phase = PhaseOp::create(builder, location, name, numbering.getBuffers(),
                               TransferTable(table));
  *this = {};
  return phase;
}

void CallBuilder::add(int tile, FlatSymbolRefAttr kernel,
                      ArrayRef<OperandRef> operands, const WorkTable &work) {
  uint32_t number =
      kernelNumbers.try_emplace(kernel, kernelNumbers.size()).first->second;
  CallGroup call{{}, number, {}, work};
  for (OperandRef operand : operands)
    call.operands.push_back({numbering.getNumber(operand.buffer),
                             static_cast<uint32_t>(operand.offset),
                             static_cast<uint32_t>(operand.bytes)});
  if (tile >= std::ssize(firstOpenGroup))
    firstOpenGroup.resize(tile + 1);

  int &group = latestGroupOfCall.try_emplace({number, call.operands, work}, -1)
                   .first->second;
  if (group < firstOpenGroup[tile]) {
    group = table.size();
    table.push_back(std::move(call));
  }
  table[group].tiles.push_back(tile);
  firstOpenGroup[tile] = group + 1;
}

exchange::CallOp CallBuilder::create(OpBuilder &builder, Location location) {
  for (CallGroup &group : table)
    llvm::sort(group.tiles);
  auto call = CallOp::create(
      builder, location, numbering.getBuffers(),
      builder.getArrayAttr(llvm::to_vector(kernelNumbers.keys())),
      std::move(table), /*assertion=*/nullptr, /*tensors=*/nullptr,
      /*grids=*/nullptr);
  *this = {};
  return call;
}
