//===- Prefetch.h - Asks for memory before it is needed ---------*- C++ -*-===//

#ifndef TILE_SUPPORT_PREFETCH_H
#define TILE_SUPPORT_PREFETCH_H

#include <cstdint>

namespace tile {

/// Starts to bring [begin, end) into the cache. No address can fault.
[[gnu::always_inline]] inline void prefetch(const void *begin,
                                            const void *end) {
  constexpr uintptr_t kLineBytes = 64;
  const char *line = static_cast<const char *>(begin);
  for (line -= reinterpret_cast<uintptr_t>(begin) % kLineBytes; line < end;
       line += kLineBytes)
    __builtin_prefetch(line);
}

} // namespace tile

#endif // TILE_SUPPORT_PREFETCH_H
