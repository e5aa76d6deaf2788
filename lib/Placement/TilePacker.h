//===- TilePacker.h - Addresses for the blocks of one tile ------*- C++ -*-===//

#ifndef TILE_LIB_PLACEMENT_TILEPACKER_H
#define TILE_LIB_PLACEMENT_TILEPACKER_H

#include "TileNeeds.h"

namespace tile {

/// Packs constants against the two ends of memory, and fits the other blocks
/// between them by lifetime.
class TilePacker {
public:
  /// How to take the blocks of a tile, by buffer. What worked on one tile
  /// usually works on the next.
  struct Strategy {
    struct Entry {
      /// Blocks that were hard to place go first.
      int urgency = 0;
      /// Searches from the other end of memory than it normally would.
      bool reversed = false;
    };
    std::vector<Entry> entries;
    /// The mildest kind of conflict that is avoided.
    Conflict::Kind avoided = Conflict::Duplex;
  };

  /// `importance` weighs the contention in each step.
  TilePacker(TileNeeds &needs, uint32_t supportEnd, ArrayRef<float> importance);

  /// Gives every block an address, or returns false. Starts from `strategy`,
  /// and leaves there the one that worked.
  bool pack(Strategy &strategy);
  /// Takes the addresses that the blocks have, in place of `pack`.
  void adoptAddresses();
  /// Moves packed blocks to less contended places, one at a time.
  /// Returns whether any moved.
  bool improve();

private:
  struct Range {
    uint32_t begin, end;
  };

  bool isStacked(unsigned number) const;
  bool packConstants();
  bool packConstantGroup(ArrayRef<unsigned> group);
  /// Returns the first block that finds no place.
  std::optional<unsigned> tryStrategy(const Strategy &strategy);

  SmallVector<Range> getGaps(const Block &block) const;
  SmallVector<uint32_t, 32> getCandidates(unsigned number, Range gap) const;
  /// The weighted contention of a block with the placed ones, which is infinite
  /// if a kernel forbids it.
  float getCost(unsigned number, Conflict::Kind avoided) const;
  /// Puts a block at the first address that costs least, if that is below
  /// `limit`. Otherwise its address stays.
  bool moveToBest(unsigned number, bool fromTop, Conflict::Kind avoided,
                  float limit);
  void markPlaced(unsigned number);
  void unmarkPlaced(unsigned number);
  /// The part of `placedInPeriod` that lists a block while it is placed.
  MutableArrayRef<std::vector<unsigned>> getPeriods(unsigned number);

  TileNeeds &needs;
  std::vector<Block> &blocks;
  ArrayRef<float> importance;
  /// What the constants leave free, apart from what temporaries may borrow.
  Range free;
  std::vector<SmallVector<const Conflict *, 4>> conflictsOf;
  /// The blocks that are not stacked, and those of them that are placed, by
  /// address.
  std::vector<unsigned> movable, placed;
  /// The same for overlapping periods of the program, so that a short-lived
  /// block need not be compared with all others.
  std::vector<std::vector<unsigned>> placedInPeriod;
};

} // namespace tile

#endif // TILE_LIB_PLACEMENT_TILEPACKER_H
