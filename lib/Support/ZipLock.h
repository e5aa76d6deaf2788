//===- ZipLock.h - Opens one archive at a time ------------------*- C++ -*-===//

#ifndef TILE_LIB_SUPPORT_ZIPLOCK_H
#define TILE_LIB_SUPPORT_ZIPLOCK_H

#include <mutex>

namespace tile {

/// Hold this while opening an archive. libzip 1.7 sets two globals as it opens
/// its first, and a thread that comes between them finds its own read-only.
inline std::mutex zipOpening;

} // namespace tile

#endif // TILE_LIB_SUPPORT_ZIPLOCK_H
