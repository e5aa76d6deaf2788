//===- TilePacker.cpp - Addresses for the blocks of one tile --------------===//
//
// Blocks are placed greedily, largest first. When one finds no place, it moves
// to the front of the order and all start again. A few such rounds avoid
// every conflict. Later ones accept milder conflicts, and reduce them
// afterwards.
//
//===----------------------------------------------------------------------===//

#include "TilePacker.h"

#include "llvm/Support/MathExtras.h"

#include <limits>
#include <map>
#include <random>

using namespace tile;
using llvm::alignDown;
using llvm::alignToPowerOf2;

constexpr int kRoundsAvoidingContention = 6;
constexpr int kRoundsAvoidingLoopback = 300;
constexpr int kMaxRounds = 400;
constexpr int kMaxSweeps = 3;
/// A period starts every so many steps, and lasts twice as long.
constexpr int kPeriodSteps = 64;
/// More than any contention.
constexpr float kLoopbackCost = 1e15F;
constexpr float kIllegal = std::numeric_limits<float>::infinity();

TilePacker::TilePacker(TileNeeds &needs, uint32_t supportEnd,
                       ArrayRef<float> importance)
    : needs(needs), blocks(needs.blocks), importance(importance),
      free{supportEnd, kLoadableEnd}, conflictsOf(blocks.size()) {
  for (const Conflict &conflict : needs.conflicts)
    for (const Span &span : conflict.spans)
      conflictsOf[span.block].push_back(&conflict);
  int lastStep = 0;
  for (auto [number, block] : llvm::enumerate(blocks)) {
    if (!isStacked(number))
      movable.push_back(number);
    lastStep = std::max(lastStep, block.lifetime.last);
  }
  placedInPeriod.resize(lastStep / kPeriodSteps + 1);
}

//===----------------------------------------------------------------------===//
// Constants
//===----------------------------------------------------------------------===//

/// Constants are stacked without gaps, so one that a kernel needs apart from
/// another is placed as the other blocks are. A sequence cannot be.
bool TilePacker::isStacked(unsigned number) const {
  auto partsConstants = [&](const Conflict *conflict) {
    const auto &[a, b] = conflict->spans;
    return conflict->kind == Conflict::Operands && blocks[a.block].constant &&
           blocks[b.block].constant;
  };
  return blocks[number].constant &&
         (blocks[number].members ||
          llvm::none_of(conflictsOf[number], partsConstants));
}

/// Places one constant, or the sequences that form one record.
bool TilePacker::packConstantGroup(ArrayRef<unsigned> group) {
  int64_t stride = 0;
  uint32_t alignment = 1;
  bool interleaved = false;
  uint32_t end = free.end;
  for (unsigned number : group) {
    Block &block = blocks[number];
    block.allocation.address = alignToPowerOf2(stride, block.alignment);
    stride = block.allocation.address + block.allocation.bytes;
    alignment = std::max(alignment, block.alignment);
    interleaved |= block.interleaved;
    end = std::min(end, block.getLastEnd());
  }
  stride = alignToPowerOf2(stride, alignment);
  int members = blocks[group.front()].members;
  int64_t bytes = stride * std::max(members, 1);
  if (free.begin + bytes > end)
    return false;

  uint32_t begin = interleaved ? alignDown(end - bytes, alignment)
                               : alignToPowerOf2(free.begin, alignment);
  if (begin < (interleaved ? std::max(free.begin, kInterleavedBegin) : 0) ||
      begin + bytes > end)
    return false;
  if (interleaved)
    free.end = begin;
  else
    free.begin = begin + bytes;
  for (unsigned number : group) {
    blocks[number].allocation.address += begin;
    blocks[number].allocation.stride = members ? stride : 0;
  }
  return true;
}

bool TilePacker::packConstants() {
  std::map<int, SmallVector<unsigned>> records;
  SmallVector<unsigned> singles;
  for (auto [number, block] : llvm::enumerate(blocks))
    if (isStacked(number))
      (block.members ? records[block.members] : singles).push_back(number);

  for (SmallVector<unsigned> &record : llvm::make_second_range(records)) {
    llvm::sort(record, [&](unsigned a, unsigned b) {
      return std::pair(blocks[b].alignment, a) <
             std::pair(blocks[a].alignment, b);
    });
    if (!packConstantGroup(record))
      return false;
  }
  for (const Conflict &conflict : needs.conflicts)
    if (const auto &[a, b] = conflict.spans;
        conflict.kind == Conflict::Operands && blocks[a.block].members &&
        blocks[b.block].members && needs.getElements(a) & needs.getElements(b))
      return false;
  // The last constants share an element with other blocks, so they should be
  // those without conflicts.
  llvm::sort(singles, [&](unsigned a, unsigned b) {
    return std::pair(conflictsOf[a].empty(), a) <
           std::pair(conflictsOf[b].empty(), b);
  });
  return llvm::all_of(
      singles, [&](unsigned number) { return packConstantGroup(number); });
}

//===----------------------------------------------------------------------===//
// One block
//===----------------------------------------------------------------------===//

SmallVector<TilePacker::Range> TilePacker::getGaps(const Block &block) const {
  SmallVector<Range> gaps;
  auto addGap = [&](uint32_t begin, uint32_t end) {
    auto addWithin = [&](uint32_t low, uint32_t high) {
      uint32_t first = alignToPowerOf2(std::max(begin, low), block.alignment);
      if (first + block.allocation.bytes <= std::min(end, high))
        gaps.push_back({first, std::min(end, high)});
    };
    if (block.temporary && !block.interleaved) {
      addWithin(kHostWindowBegin, kHostWindowEnd);
      addWithin(needs.spareBegin, needs.spareEnd);
    }
    addWithin(std::max(free.begin, block.interleaved ? kInterleavedBegin : 0),
              std::min(free.end, block.getLastEnd()));
  };
  int period = block.lifetime.first / kPeriodSteps;
  bool isShort = block.lifetime.last < (period + 2) * kPeriodSteps;
  uint32_t cursor = 0;
  for (unsigned number : isShort ? placedInPeriod[period] : placed) {
    const Block &other = blocks[number];
    if (!other.lifetime.overlaps(block.lifetime))
      continue;
    addGap(cursor, other.allocation.address);
    cursor =
        std::max(cursor, other.allocation.address + other.allocation.bytes);
  }
  addGap(cursor, kLoadableEnd);
  return gaps;
}

/// The ends of the gap, and where the block or a span in a grave conflict meets
/// the edge of an element. They ascend.
SmallVector<uint32_t, 32> TilePacker::getCandidates(unsigned number,
                                                    Range gap) const {
  const Block &block = blocks[number];
  uint32_t last = alignDown(gap.end - block.allocation.bytes, block.alignment);
  SmallVector<uint32_t, 32> candidates = {gap.begin, last};
  auto addEdges = [&](uint32_t begin, uint32_t end) {
    for (int element = getElement(gap.begin + begin) + 1;
         element < kNumElements && getElementBegin(element) < last + end;
         ++element) {
      uint32_t edge = getElementBegin(element);
      for (uint64_t address : {alignToPowerOf2(edge - begin, block.alignment),
                               alignDown(edge - end, block.alignment)})
        if (address > gap.begin && address < last)
          candidates.push_back(address);
    }
  };
  addEdges(0, block.allocation.bytes);
  for (const Conflict *conflict : conflictsOf[number])
    for (const Span &span : conflict->spans)
      if (conflict->kind != Conflict::Duplex && span.block == number)
        addEdges(span.begin, span.end);
  llvm::sort(candidates);
  candidates.erase(llvm::unique(candidates), candidates.end());
  return candidates;
}

float TilePacker::getCost(unsigned number, Conflict::Kind avoided) const {
  float cost = 0;
  for (const Conflict *conflict : conflictsOf[number]) {
    const auto &[a, b] = conflict->spans;
    if (conflict->kind < avoided || !blocks[a.block].allocation.address ||
        !blocks[b.block].allocation.address ||
        !(needs.getElements(a) & needs.getElements(b)))
      continue;
    if (conflict->kind == Conflict::Operands)
      return kIllegal;
    cost +=
        conflict->kind == Conflict::Loopback
            ? kLoopbackCost
            : importance[conflict->step] * needs.getContendedWords(*conflict);
  }
  return cost;
}

bool TilePacker::moveToBest(unsigned number, bool fromTop,
                            Conflict::Kind avoided, float limit) {
  uint32_t &address = blocks[number].allocation.address;
  uint32_t best = address;
  float bestCost = limit;
  auto consider = [&](uint32_t candidate) {
    address = candidate;
    if (float cost = getCost(number, avoided); cost < bestCost) {
      best = candidate;
      bestCost = cost;
    }
    return bestCost == 0;
  };
  auto search = [&](Range gap) {
    SmallVector<uint32_t, 32> candidates = getCandidates(number, gap);
    return fromTop ? llvm::any_of(llvm::reverse(candidates), consider)
                   : llvm::any_of(candidates, consider);
  };
  SmallVector<Range> gaps = getGaps(blocks[number]);
  if (fromTop)
    std::ranges::reverse(gaps);
  for (Range gap : gaps)
    if (search(gap))
      break;
  address = best;
  return bestCost < limit;
}

MutableArrayRef<std::vector<unsigned>> TilePacker::getPeriods(unsigned number) {
  auto [first, last] = blocks[number].lifetime;
  return MutableArrayRef(placedInPeriod)
      .take_front(last / kPeriodSteps + 1)
      .drop_front(std::max(first / kPeriodSteps - 1, 0));
}

void TilePacker::markPlaced(unsigned number) {
  auto getAddress = [&](unsigned block) {
    return blocks[block].allocation.address;
  };
  auto insertInto = [&](std::vector<unsigned> &list) {
    list.insert(
        std::ranges::upper_bound(list, getAddress(number), {}, getAddress),
        number);
  };
  insertInto(placed);
  llvm::for_each(getPeriods(number), insertInto);
}

void TilePacker::unmarkPlaced(unsigned number) {
  placed.erase(llvm::find(placed, number));
  for (std::vector<unsigned> &list : getPeriods(number))
    list.erase(llvm::find(list, number));
}

//===----------------------------------------------------------------------===//
// All blocks
//===----------------------------------------------------------------------===//

std::optional<unsigned> TilePacker::tryStrategy(const Strategy &strategy) {
  auto getRank = [&](unsigned number) {
    const Block &block = blocks[number];
    return std::tuple(-strategy.entries[block.buffer].urgency,
                      -block.getTotalBytes(), number);
  };
  llvm::sort(movable,
             [&](unsigned a, unsigned b) { return getRank(a) < getRank(b); });
  placed.clear();
  for (std::vector<unsigned> &list : placedInPeriod)
    list.clear();
  for (unsigned number : movable)
    blocks[number].allocation.address = 0;
  for (unsigned number : movable) {
    const Block &block = blocks[number];
    bool fromTop = block.interleaved != strategy.entries[block.buffer].reversed;
    if (!moveToBest(number, fromTop, strategy.avoided,
                    strategy.avoided == Conflict::Operands ? kIllegal
                                                           : kLoopbackCost))
      return number;
    markPlaced(number);
  }
  return std::nullopt;
}

bool TilePacker::pack(Strategy &strategy) {
  if (!packConstants())
    return false;
  std::minstd_rand random(blocks.size());
  int urgency = 0;
  for (const Strategy::Entry &entry : strategy.entries)
    urgency = std::max(urgency, entry.urgency);
  for (int round = 1; round <= kMaxRounds; ++round) {
    std::optional<unsigned> stuck = tryStrategy(strategy);
    if (!stuck) {
      improve();
      return true;
    }
    Strategy::Entry &entry = strategy.entries[blocks[*stuck].buffer];
    entry.urgency = ++urgency;
    if (round >= kRoundsAvoidingContention) {
      strategy.avoided =
          std::max(strategy.avoided, round < kRoundsAvoidingLoopback
                                         ? Conflict::Loopback
                                         : Conflict::Operands);
      entry.reversed = random() % 2;
    }
  }
  return false;
}

void TilePacker::adoptAddresses() {
  // Constants count as a band at each end of memory, around the widest gap.
  SmallVector<Range> taken = {{0, free.begin}, {free.end, kSramEnd}};
  for (auto [number, block] : llvm::enumerate(blocks))
    if (auto [bytes, address, stride] = block.allocation; isStacked(number))
      taken.push_back({address, address + block.getTravel() + bytes});
  std::ranges::sort(taken, {}, &Range::begin);
  free = {};
  uint32_t cursor = 0;
  for (Range range : taken) {
    if (range.begin > cursor && range.begin - cursor > free.end - free.begin)
      free = {cursor, range.begin};
    cursor = std::max(cursor, range.end);
  }
  for (unsigned number : movable)
    markPlaced(number);
}

bool TilePacker::improve() {
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    bool moved = false;
    for (unsigned number : movable) {
      float cost = getCost(number, Conflict::Duplex);
      if (cost == 0)
        continue;
      unmarkPlaced(number);
      moved |= moveToBest(number, blocks[number].interleaved, Conflict::Duplex,
                          cost);
      markPlaced(number);
    }
    if (!moved)
      return sweep > 0;
  }
  return true;
}
