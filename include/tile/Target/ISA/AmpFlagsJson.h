//===- AmpFlagsJson.h - The file that --amp-flags takes ---------*- C++ -*-===//

#ifndef TILE_TARGET_ISA_AMPFLAGSJSON_H
#define TILE_TARGET_ISA_AMPFLAGSJSON_H

#include "tile/Target/ISA/AmpFlags.h"

namespace tile {

/// Reads an object such as {"f16": [12, 13, 14, 15]}, or one that has such an
/// object as its "amp_flags". A type that it leaves out keeps the assumed
/// flags. The result verifies.
llvm::Expected<ipu::AmpFlags> parseAmpFlags(StringRef json);

} // namespace tile

#endif // TILE_TARGET_ISA_AMPFLAGSJSON_H
