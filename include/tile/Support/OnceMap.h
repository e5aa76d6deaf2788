//===- OnceMap.h - Values that are computed once for each key ---*- C++ -*-===//

#ifndef TILE_SUPPORT_ONCEMAP_H
#define TILE_SUPPORT_ONCEMAP_H

#include <map>
#include <mutex>

namespace tile {

/// Threads that ask for the same key wait for one of them to compute its value.
/// Those with other keys do not wait.
template <typename Key, typename Value>
class OnceMap {
public:
  template <typename Compute>
  const Value &get(Key key, Compute compute) {
    Entry &entry = find(std::move(key));
    std::call_once(entry.once, [&] { entry.value = compute(); });
    return entry.value;
  }

private:
  struct Entry {
    std::once_flag once;
    Value value{};
  };

  Entry &find(Key key) {
    std::lock_guard lock(mutex);
    return entries[std::move(key)];
  }

  std::mutex mutex;
  std::map<Key, Entry> entries;
};

} // namespace tile

#endif // TILE_SUPPORT_ONCEMAP_H
