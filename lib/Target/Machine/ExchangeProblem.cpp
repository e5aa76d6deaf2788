//===- ExchangeProblem.cpp - What exchange phases must move ---------------===//

#include "tile/Target/Machine/ExchangeProblem.h"

#include "tile/Support/Error.h"

using namespace tile;

AddressSequence AddressSequence::get(ArrayRef<uint32_t> addresses) {
  AddressSequence sequence{addresses.front()};
  if (addresses.size() > 1)
    sequence.stride = int32_t(addresses[1] - addresses[0]);
  for (auto [iteration, address] : llvm::enumerate(addresses))
    if (sequence.at(iteration) != address)
      return {addresses.front(), 0, SmallVector<uint32_t, 0>(addresses)};
  return sequence;
}

std::vector<uint32_t> AddressSequence::expand(int iterations) const {
  std::vector<uint32_t> addresses(moves() ? iterations : 1);
  for (auto [iteration, address] : llvm::enumerate(addresses))
    address = at(iteration);
  return addresses;
}

bool AddressSequence::movesWith(const AddressSequence &other) const {
  return stride == other.stride &&
         llvm::equal(irregular, other.irregular, [&](uint32_t a, uint32_t b) {
           return a - first == b - other.first;
         });
}

AddressSequence AddressSequence::operator+(int32_t bytes) const {
  AddressSequence shifted = *this;
  shifted.first += bytes;
  for (uint32_t &address : shifted.irregular)
    address += bytes;
  return shifted;
}

static llvm::Error verifyRange(StringRef role, int tile, int64_t address,
                               uint32_t words, int tiles) {
  if (tile < 0 || tile >= tiles)
    return makeError("{0} tile {1} does not exist; the tiles are 0 to {2}",
                     role, tile, tiles - 1);
  if (address % 4 != 0)
    return makeError("{0} address {1:x} is not a multiple of 4", role, address);
  if (address < kSramBegin || address + 4 * int64_t(words) > kSramEnd)
    return makeError("{0} words at {1} address {2:x} leave SRAM, which is "
                     "{3:x} to {4:x}",
                     words, role, address, kSramBegin, kSramEnd);
  return llvm::Error::success();
}

static llvm::Error verifyTransfer(const Transfer &transfer, int iterations,
                                  int tiles) {
  if (transfer.words == 0)
    return makeError("it has no words");
  if (transfer.destinations.empty())
    return makeError("it has no destinations");
  const AddressSequence &address = transfer.address;
  if (!address.irregular.empty() &&
      address.irregular.size() != size_t(iterations))
    return makeError("it has {0} source addresses for {1} iterations",
                     address.irregular.size(), iterations);
  for (int iteration = 0; iteration < (address.moves() ? iterations : 1);
       ++iteration)
    if (llvm::Error error =
            verifyRange("source", transfer.source, address.at(iteration),
                        transfer.words, tiles))
      return error;
  for (const Destination &destination : transfer.destinations)
    if (llvm::Error error =
            verifyRange("destination", destination.tile, destination.address,
                        transfer.words, tiles))
      return error;
  return llvm::Error::success();
}

llvm::Error tile::verify(const ExchangePhase &phase, int tiles) {
  if (phase.iterations < 1)
    return makeError("it has {0} iterations", phase.iterations);
  for (auto [index, transfer] : llvm::enumerate(phase.transfers))
    if (llvm::Error error = verifyTransfer(transfer, phase.iterations, tiles))
      return addContext(std::move(error), "transfer " + llvm::Twine(index));
  return llvm::Error::success();
}

std::string tile::describePhase(const ExchangePhase &phase, size_t index) {
  if (phase.name.empty())
    return llvm::formatv("phase {0}", index);
  return llvm::formatv("phase {0} \"{1}\"", index, phase.name);
}
