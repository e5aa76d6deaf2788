//===- LawCache.h - Compiled laws that many runs share ----------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_LAW_LAWCACHE_H
#define TILE_LIB_UNIVERSE_LAW_LAWCACHE_H

#include "tile/Universe/Law.h"

#include <map>
#include <mutex>

namespace tile::universe {

class LawCache {
public:
  /// Returns what `CompiledLaw::compile` would. Any thread may call this; of
  /// those that need the same code, one compiles it and the others wait.
  llvm::Expected<CompiledLaw> compile(const Law &law, const Config &config,
                                      const LawOutputs &outputs);

private:
  struct Entry {
    std::mutex mutex;
    std::optional<CompiledLaw> compiled;
  };
  /// The law's text, and all that it is specialised to.
  using Key = std::tuple<std::string, int64_t, int64_t, oph::CostTable, bool,
                         LawOutputs>;

  std::shared_ptr<Entry> find(Key key);

  std::mutex mutex;
  std::map<Key, std::shared_ptr<Entry>> entries;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_LAW_LAWCACHE_H
