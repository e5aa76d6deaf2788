//===- LawCache.cpp - Compiled laws that many runs share ------------------===//

#include "LawCache.h"

using namespace tile;
using namespace tile::universe;

/// Bounds the memory. Runs that share code come one after another, so starting
/// afresh costs little.
constexpr size_t maxEntries = 256;

std::shared_ptr<LawCache::Entry> LawCache::find(Key key) {
  std::lock_guard guard(mutex);
  if (entries.size() == maxEntries && !entries.contains(key))
    entries.clear();
  return entries.try_emplace(std::move(key), std::make_shared<Entry>())
      .first->second;
}

llvm::Expected<CompiledLaw> LawCache::compile(const Law &law,
                                              const Config &config,
                                              const LawOutputs &outputs) {
  std::shared_ptr<Entry> entry =
      find({law.getText().str(), config.level, config.kappa, config.costTable,
            config.hasRegister, outputs});
  std::lock_guard guard(entry->mutex);
  if (!entry->compiled)
    if (llvm::Error error = CompiledLaw::compile(law, config, outputs)
                                .moveInto(entry->compiled))
      return error;
  return *entry->compiled;
}
