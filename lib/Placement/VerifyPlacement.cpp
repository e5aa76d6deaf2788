//===- VerifyPlacement.cpp - Checks addresses against the rules -----------===//

#include "tile/Placement/Placement.h"

#include "TileNeeds.h"

#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <set>

using namespace tile;

static std::optional<Misplacement>
verifyBlock(const Block &block, const TileNeeds &needs, uint32_t supportEnd) {
  auto [bytes, address, stride] = block.allocation;
  auto fail = [&](std::string message) {
    return Misplacement{std::move(message), block.buffer, std::nullopt};
  };
  uint32_t end = address + block.getTravel() + bytes;
  bool isSpare = address >= needs.spareBegin && end <= needs.spareEnd;
  if (address < supportEnd && end > kRuntimeStateBegin &&
      !(block.temporary && isSpare))
    return fail("overlaps the storage for code and rows");
  if (address % block.alignment != 0 || stride % block.alignment != 0)
    return fail(llvm::formatv("is not aligned to {0} bytes", block.alignment));
  if (block.interleaved && address < kInterleavedBegin)
    return fail("lies outside the interleaved region, where a kernel needs it");
  if (end > block.getLastEnd())
    return fail("ends so late that a kernel would read past the end of SRAM");
  return std::nullopt;
}

/// Sequences of one length share a stride, and lie within one stride.
static std::optional<Misplacement> verifyRecords(ArrayRef<Block> byAddress) {
  std::map<int, const Block *> firstOfRecord;
  for (const Block &block : byAddress) {
    if (!block.members)
      continue;
    const Block *first =
        firstOfRecord.try_emplace(block.members, &block).first->second;
    auto [bytes, address, stride] = block.allocation;
    if (stride != first->allocation.stride ||
        address + bytes > first->allocation.address + stride)
      return Misplacement{"does not form a record with another sequence",
                          block.buffer, first->buffer};
  }
  return std::nullopt;
}

/// Whether two live blocks share bytes. `upper` does not start before `lower`.
static bool collide(const Block &lower, const Block &upper) {
  bool sameRecord = lower.members && lower.members == upper.members;
  return upper.allocation.address < lower.allocation.address +
                                        lower.allocation.bytes +
                                        (sameRecord ? 0 : lower.getTravel());
}

/// Follows the program. While the live blocks are disjoint, one that comes to
/// life need only be compared with its two neighbours among them.
static std::optional<Misplacement> verifyDisjoint(ArrayRef<Block> byAddress) {
  // A step, whether the block dies after it, and the block.
  std::vector<std::tuple<int, bool, const Block *>> events;
  for (const Block &block : byAddress) {
    if (block.lifetime.empty())
      continue;
    events.emplace_back(block.lifetime.first, false, &block);
    events.emplace_back(block.lifetime.last, true, &block);
  }
  llvm::sort(events);

  std::set<const Block *> live;
  for (auto [step, dies, block] : events) {
    if (dies) {
      live.erase(block);
      continue;
    }
    auto own = live.insert(block).first;
    for (auto upper : {own, std::next(own)})
      if (upper != live.begin() && upper != live.end() &&
          collide(**std::prev(upper), **upper))
        return Misplacement{"overlaps another live buffer", (*upper)->buffer,
                            (*std::prev(upper))->buffer};
  }
  return std::nullopt;
}

static std::optional<Misplacement> verifyTile(const TileNeeds &needs,
                                              const Program &program) {
  for (const Block &block : needs.blocks)
    if (auto broken = verifyBlock(block, needs, program.supportEnd))
      return broken;

  std::vector<Block> byAddress = needs.blocks;
  llvm::sort(byAddress, [](const Block &a, const Block &b) {
    return std::pair(a.allocation.address, a.buffer) <
           std::pair(b.allocation.address, b.buffer);
  });
  if (auto broken = verifyRecords(byAddress))
    return broken;
  if (auto broken = verifyDisjoint(byAddress))
    return broken;

  for (const Conflict &conflict : needs.conflicts) {
    const auto &[a, b] = conflict.spans;
    if (conflict.kind == Conflict::Operands &&
        (needs.getElements(a) & needs.getElements(b)))
      return Misplacement{
          "shares an SRAM element with another operand of its kernel",
          needs.blocks[a.block].buffer, needs.blocks[b.block].buffer};
  }
  return std::nullopt;
}

std::optional<Misplacement> tile::verifyPlacement(const Program &program) {
  for (auto [tile, needs] : llvm::enumerate(collectNeeds(program)))
    if (std::optional<Misplacement> broken = verifyTile(needs, program)) {
      broken->message =
          llvm::formatv("on tile {0}, this buffer {1}", tile, broken->message);
      return broken;
    }
  return std::nullopt;
}
