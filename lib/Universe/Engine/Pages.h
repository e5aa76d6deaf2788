//===- Pages.h - Large, zeroed memory ---------------------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_ENGINE_PAGES_H
#define TILE_LIB_UNIVERSE_ENGINE_PAGES_H

#include "llvm/Support/Error.h"

#include <memory>

namespace tile::universe {

/// Zeroed memory that costs nothing until it is written.
class Pages {
public:
  /// Uses huge pages where the system has them: random access is otherwise
  /// bound by address translation.
  static llvm::Expected<Pages> allocate(size_t bytes);

  /// Uses small pages, for memory of which little is written.
  static llvm::Expected<Pages> allocateSparse(size_t bytes);

  /// Uses huge pages for a part that is written whole.
  void makeDense(size_t offset, size_t bytes);

  template <typename T = char>
  T *get(size_t offset = 0) const {
    return reinterpret_cast<T *>(start + offset);
  }

private:
  std::shared_ptr<void> mapping;
  char *start = nullptr;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_ENGINE_PAGES_H
