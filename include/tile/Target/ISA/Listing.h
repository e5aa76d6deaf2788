//===- Listing.h - Machine code as lines of text ----------------*- C++ -*-===//

#ifndef TILE_TARGET_ISA_LISTING_H
#define TILE_TARGET_ISA_LISTING_H

#include "tile/Support/LLVM.h"

#include <cstdint>
#include <string>
#include <vector>

namespace tile::ipu {

/// One instruction, or a bundle.
struct ListingLine {
  uint32_t address = 0;
  /// The text of each lane, which is empty if the lane is not used.
  std::string main, aux;
  /// Whether it lies in the body of a `rpt`.
  bool isRepeated = false;

  /// A bundle is `{ main ; aux }`, and the body of a `rpt` is indented.
  std::string str() const;
};

/// Disassembles `code`, which lies at `address`.
std::vector<ListingLine> getListing(ArrayRef<uint32_t> code,
                                    uint32_t address = 0);

} // namespace tile::ipu

#endif // TILE_TARGET_ISA_LISTING_H
