//===- Listing.h - Machine code as lines of text ----------------*- C++ -*-===//

#ifndef TILE_TARGET_ISA_LISTING_H
#define TILE_TARGET_ISA_LISTING_H

#include "tile/Support/LLVM.h"

#include <cstdint>
#include <string>
#include <vector>

namespace tile::ipu {

/// One instruction, or a bundle as `{ main ; aux }`.
struct ListingLine {
  uint32_t address;
  /// Indented in the body of a `rpt`.
  std::string text;
};

/// Disassembles `code`, which lies at `address`.
std::vector<ListingLine> getListing(ArrayRef<uint32_t> code,
                                    uint32_t address = 0);

} // namespace tile::ipu

#endif // TILE_TARGET_ISA_LISTING_H
