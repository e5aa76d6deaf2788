//===- Viewer.h - A page that shows a universe run --------------*- C++ -*-===//

#ifndef TILE_VIEWER_VIEWER_H
#define TILE_VIEWER_VIEWER_H

#include "tile/Support/LLVM.h"

#include "llvm/Support/Error.h"

namespace tile::universe {

constexpr int64_t kDefaultViewDetail = 100;

/// Writes to `output` the page of the finished run in `directory`, which may be
/// the original program's. What does not fit is summarised, and the page says
/// how. `detail` is the room for cuts, defects and tapes, in percent of the
/// default, which keeps a page under 30 MB.
llvm::Error view(StringRef directory, StringRef output,
                 int64_t detail = kDefaultViewDetail);

} // namespace tile::universe

#endif // TILE_VIEWER_VIEWER_H
