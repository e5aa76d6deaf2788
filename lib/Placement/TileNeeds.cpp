//===- TileNeeds.cpp - What one tile asks of placement --------------------===//

#include "TileNeeds.h"

#include "tile/Support/Parallel.h"

#include "llvm/ADT/bit.h"

using namespace tile;

uint32_t TileNeeds::getElements(const Span &span) const {
  const Block &block = blocks[span.block];
  uint32_t address = block.allocation.address;
  int first = getElement(address + span.begin);
  int last = getElement(
      std::min(address + block.getTravel() + span.end, kSramEnd) - 1);
  return (2U << last) - (1U << first);
}

float TileNeeds::getContendedWords(const Conflict &conflict) const {
  auto getWordsIn = [&](const Span &span, int element) -> float {
    const Block &block = blocks[span.block];
    // Some member of a sequence may lie wholly in the element.
    if (block.members)
      return span.words;
    uint32_t address = block.allocation.address;
    uint32_t bytes =
        std::min(address + span.end, getElementBegin(element + 1)) -
        std::max(address + span.begin, getElementBegin(element));
    return float(span.words) * bytes / (span.end - span.begin);
  };
  const auto &[a, b] = conflict.spans;
  float words = 0;
  for (uint32_t shared = getElements(a) & getElements(b); shared;
       shared &= shared - 1) {
    int element = llvm::countr_zero(shared);
    words += std::min(getWordsIn(a, element), getWordsIn(b, element));
  }
  return words;
}

namespace {
/// A conflict whose spans name buffers, since blocks are numbered by tile.
using TileConflict = std::pair<size_t, Conflict>;

/// What one phase does on one tile.
struct Traffic {
  SmallVector<Span, 2> sent, received;
  SmallVector<std::array<Span, 2>, 1> loopbacks;
};
} // namespace

static void widen(Span &hull, const Span &span) {
  hull.begin = std::min(hull.begin, span.begin);
  hull.end = std::max(hull.end, span.end);
  hull.words += span.words;
}

static void addSpan(SmallVectorImpl<Span> &hulls, const Span &span) {
  for (Span &hull : hulls)
    if (hull.block == span.block)
      return widen(hull, span);
  hulls.push_back(span);
}

static void addLoopback(Traffic &traffic, const Span &from, const Span &to) {
  // Within one buffer, hulls might overlap where the transfers do not.
  if (from.block != to.block)
    for (auto &[source, destination] : traffic.loopbacks)
      if (source.block == from.block && destination.block == to.block) {
        widen(source, from);
        return widen(destination, to);
      }
  traffic.loopbacks.push_back({from, to});
}

static std::vector<TileConflict> findPhaseConflicts(const Program &program,
                                                    unsigned number) {
  const Program::Step &step = program.steps[number];
  std::vector<Traffic> traffic(program.numTiles);
  for (const TransferTable::Entry &entry : *step.transfers) {
    auto getSpan = [&](Endpoint at) {
      return Span{step.buffers[at.buffer], at.offset,
                  at.offset + 4 * entry.words, entry.words};
    };
    addSpan(traffic[entry.source.tile].sent, getSpan(entry.source));
    for (Endpoint to : step.transfers->getDestinations(entry)) {
      addSpan(traffic[to.tile].received, getSpan(to));
      if (to.tile == entry.source.tile)
        addLoopback(traffic[to.tile], getSpan(entry.source), getSpan(to));
    }
  }

  std::vector<TileConflict> conflicts;
  for (auto [tile, ofTile] : llvm::enumerate(traffic)) {
    for (const std::array<Span, 2> &spans : ofTile.loopbacks)
      conflicts.push_back({tile, {spans, number, Conflict::Loopback}});
    for (const Span &sent : ofTile.sent)
      for (const Span &received : ofTile.received)
        if (sent.block != received.block)
          conflicts.push_back(
              {tile, {{sent, received}, number, Conflict::Duplex}});
  }
  return conflicts;
}

/// Blocks are in the order of their buffers.
static unsigned findBlock(const TileNeeds &needs, unsigned buffer) {
  return std::ranges::lower_bound(needs.blocks, buffer, {}, &Block::buffer) -
         needs.blocks.begin();
}

static void addCall(TileNeeds &needs, const Program::Step &step,
                    unsigned number, const CallGroup &group,
                    ArrayRef<OperandRule> rules) {
  auto getSpan = [&](int index) {
    auto [buffer, offset, bytes] = group.operands[index];
    return Span{findBlock(needs, step.buffers[buffer]), offset,
                offset + bytes + rules[index].overRead, 1};
  };
  for (auto [index, rule] : llvm::enumerate(rules)) {
    Span span = getSpan(index);
    Block &block = needs.blocks[span.block];
    block.alignment = std::max<uint32_t>(block.alignment, rule.alignment);
    block.interleaved |= rule.interleaved;
    block.overRead = std::max<uint32_t>(block.overRead, rule.overRead);
    needs.spareEnd = std::min(needs.spareEnd, kStacksEnd - rule.overRead);
    if (rule.apartFrom >= 0)
      needs.conflicts.push_back(
          {{span, getSpan(rule.apartFrom)}, number, Conflict::Operands});
  }
}

static std::vector<bool> findWrittenBuffers(const Program &program) {
  std::vector<bool> written(program.buffers.size());
  for (const Program::Step &step : program.steps) {
    if (step.transfers) {
      for (Endpoint destination : step.transfers->getDestinations())
        written[step.buffers[destination.buffer]] = true;
      continue;
    }
    for (const CallGroup &group : *step.calls)
      for (auto [operand, rule] :
           llvm::zip(group.operands, program.getKernel(step, group).operands))
        if (rule.written)
          written[step.buffers[operand.buffer]] = true;
  }
  return written;
}

static std::vector<TileNeeds> createBlocks(const Program &program) {
  std::vector<TileNeeds> needs(program.numTiles);
  std::vector<Program::Lifetime> lifetimes = program.getLifetimes();
  std::vector<bool> written = findWrittenBuffers(program);
  for (auto [number, buffer] : llvm::enumerate(program.buffers)) {
    Block block{.buffer = unsigned(number),
                .allocation = {},
                .lifetime = lifetimes[number],
                .members = buffer.members,
                .interleaved = buffer.interleaved,
                .temporary = buffer.isTemporary(),
                .constant = buffer.isPermanent() &&
                            (buffer.members || !written[number])};
    for (int tile = 0; tile < buffer.allocations.getTileLimit(); ++tile) {
      block.allocation = buffer.allocations.lookup(tile);
      if (block.allocation.bytes)
        needs[tile].blocks.push_back(block);
    }
  }
  return needs;
}

std::vector<TileNeeds> tile::collectNeeds(const Program &program) {
  std::vector<TileNeeds> needs = createBlocks(program);
  for (auto [ofTile, sizes] : llvm::zip(needs, getSupportOfCalls(program)))
    ofTile.spareBegin = MemoryMap(sizes).spareBegin;
  std::vector<std::vector<TileConflict>> ofStep(program.steps.size());
  parallelForEach(program.getPhases(), [&](unsigned phase) {
    ofStep[phase] = findPhaseConflicts(program, phase);
  });

  for (auto [number, step] : llvm::enumerate(program.steps)) {
    for (auto &[tile, conflict] : ofStep[number]) {
      for (Span &span : conflict.spans)
        span.block = findBlock(needs[tile], span.block);
      needs[tile].conflicts.push_back(conflict);
    }
    if (!step.calls)
      continue;
    for (const CallGroup &group : *step.calls) {
      ArrayRef<OperandRule> rules = program.getKernel(step, group).operands;
      for (TileNumber tile : group.tiles)
        addCall(needs[tile], step, number, group, rules);
    }
  }
  return needs;
}
