//===- Listing.h - A routine's machine code as text -------------*- C++ -*-===//

#ifndef TILE_LIB_PROFILE_LISTING_H
#define TILE_LIB_PROFILE_LISTING_H

#include "tile/Package/Package.h"

namespace tile::profile {

/// What issues in one slot: an instruction, or a bundle of two.
struct ListingLine {
  uint32_t address = 0;
  /// The text for each lane, which is empty if the lane is not used.
  std::string main, aux;
  /// The address of the `rpt` that repeats the line, if any does.
  std::optional<uint32_t> loop;
};

std::vector<ListingLine> disassemble(const Segment &routine);

} // namespace tile::profile

#endif // TILE_LIB_PROFILE_LISTING_H
