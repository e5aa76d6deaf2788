//===- DotLoop.cpp - The loop of a dot product, all at once ---------------===//
//
// The loop stores nothing, so each worker can take all its trips in turn.
//
//===----------------------------------------------------------------------===//

#include "DotLoop.h"

#include "Addresses.h"
#include "Vectors.h"

#include "llvm/ADT/STLExtras.h"

using namespace tile;
using namespace tile::processor;

constexpr uint32_t kItemBytes = sizeof(Halves<4>);

uint32_t processor::countCommonTrips(Team team) {
  uint32_t trips = ipu::kMaxRepeatCount;
  for (const Context *worker : team)
    trips = std::min(trips, worker->repeat.count);
  return trips;
}

static bool isDotProduct(const Issue &body) {
  static const Handler kAddProducts =
      getAccumulatorHandler(ipu::Opcode::F16v4cmac);
  const Operation &load = body.main, &sum = body.aux;
  return body.opcode == ipu::Opcode::Ld2x64pace && sum.run == kAddProducts &&
         load.immediates[2] == 0 && load.results[2] == load.sources[0] &&
         std::minmax(load.results[0], load.results[1]) ==
             std::minmax(sum.sources[0], sum.sources[1]);
}

/// Whether `worker` may read so many bytes through each of two pointers, and
/// would not stop at a NaN.
static bool keepsRules(const Context &worker, Pointers at, uint32_t bytes) {
  auto getElements = [&](uint32_t first) {
    return (2U << getElement(first + bytes - 1)) - (1U << getElement(first));
  };
  auto isInSram = [&](uint32_t first) {
    return first % kItemBytes == 0 && first >= kSramBegin &&
           first + bytes <= kSramEnd;
  };
  if (worker.fpControl & ipu::csr::kAllEvents || !isInSram(at[0]) ||
      !isInSram(at[1]))
    return false;
  uint32_t first = getElements(at[0]), second = getElements(at[1]);
  return !(first & second) && !((first | second) >> getElement(worker.pc) & 1);
}

INLINE void addAllProducts(Team team, const Operation &load) {
  uint32_t bytes = kItemBytes * countCommonTrips(team);
  for (Context *worker : team) {
    Pointers at = unpack(load.read<PackedPointers>(*worker, 0));
    auto x = readBytes<Halves<4>>(&worker->registers[load.results[0]]);
    auto y = readBytes<Halves<4>>(&worker->registers[load.results[1]]);
    Floats<2> sums = flush<2>(readBytes<Words<2>>(&worker->sums));
    const uint8_t *first = worker->at(at[0]), *second = worker->at(at[1]);
    for (uint32_t offset = 0; offset < bytes; offset += kItemBytes) {
      sums += getDotsOfPairs(x, y);
      x = readBytes<Halves<4>>(first + offset);
      y = readBytes<Halves<4>>(second + offset);
    }
    // A NaN stays to the end, and so does its event.
    writeBytes(&worker->sums, roundModerate<2>(*worker, sums));
    load.write(*worker, x, 0);
    load.write(*worker, y, 1);
    load.write(*worker, pack(Pointers{at[0] + bytes, at[1] + bytes, at[2]}), 2);
  }
}

bool processor::runDotLoop(Team team, const Issue &body) {
  static const TeamHandler kAddAll = vectorize<addAllProducts>();
  const Tile &tile = *team.front()->tile;
  if (tile.mode != Mode::Fast || tile.observer || !kAddAll ||
      !isDotProduct(body))
    return false;
  uint32_t bytes = kItemBytes * countCommonTrips(team);
  if (!llvm::all_of(team, [&](const Context *worker) {
        return keepsRules(
            *worker, unpack(body.main.read<PackedPointers>(*worker, 0)), bytes);
      }))
    return false;
  kAddAll(team, body.main);
  return true;
}
