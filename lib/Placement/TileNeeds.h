//===- TileNeeds.h - What one tile asks of placement ------------*- C++ -*-===//

#ifndef TILE_LIB_PLACEMENT_TILENEEDS_H
#define TILE_LIB_PLACEMENT_TILENEEDS_H

#include "tile/Placement/SupportStorage.h"

namespace tile {

/// One buffer on one tile.
struct Block {
  unsigned buffer = 0;
  Allocation allocation;
  Program::Lifetime lifetime;
  /// The length of a sequence, or 0.
  int members = 0;
  /// Paired transfers need 8.
  uint32_t alignment = 8;
  bool interleaved = false;
  /// May borrow the host window and the spare memory.
  bool temporary = false;
  /// Always live and never written.
  bool constant = false;

  /// The most that a kernel reads past it.
  uint32_t overRead = 0;

  /// Where it must end, for those reads to stay in SRAM.
  uint32_t getLastEnd() const { return kSramEnd - overRead; }
  int64_t getTotalBytes() const {
    return int64_t(allocation.bytes) * std::max(members, 1);
  }
  /// How far the last member of a sequence lies from the first.
  uint32_t getTravel() const {
    return allocation.stride * (std::max(members, 1) - 1);
  }
};

/// Bytes [begin, end) of a block, in each of its members.
struct Span {
  unsigned block = 0;
  uint32_t begin = 0, end = 0;
  /// How many words of it a phase moves.
  uint32_t words = 0;
};

/// Two spans that are in use at once, and belong in different elements.
struct Conflict {
  /// In order of severity.
  enum Kind {
    /// In one element, sending and receiving take turns.
    Duplex,
    /// A message cannot be stored into an element that it reads, so another
    /// tile would have to send the words back.
    Loopback,
    /// The kernel forbids it.
    Operands
  };

  std::array<Span, 2> spans;
  unsigned step = 0;
  Kind kind = Duplex;
};

struct TileNeeds {
  std::vector<Block> blocks;
  std::vector<Conflict> conflicts;
  /// What the support leaves of the stacks' element. Code may follow it, which
  /// no kernel may over-read into.
  uint32_t spareBegin = kStacksEnd, spareEnd = kStacksEnd;

  uint32_t getSpareBytes() const {
    return spareEnd - std::min(spareBegin, spareEnd);
  }
  /// A bit for each element that `span` touches at its block's address.
  uint32_t getElements(const Span &span) const;
  /// The words of the lighter span that lie in elements with the other, if each
  /// is used evenly. It is positive whenever they share an element.
  float getContendedWords(const Conflict &conflict) const;
};

/// One for each tile in use. Blocks start out with the program's addresses.
std::vector<TileNeeds> collectNeeds(const Program &program);

} // namespace tile

#endif // TILE_LIB_PLACEMENT_TILENEEDS_H
