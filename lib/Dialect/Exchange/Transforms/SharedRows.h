//===- SharedRows.h - Foresees which rows tiles will share ------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_EXCHANGE_TRANSFORMS_SHAREDROWS_H
#define TILE_LIB_DIALECT_EXCHANGE_TRANSFORMS_SHAREDROWS_H

#include "PhaseScheduler.h"

#include "tile/Placement/RowStorage.h"

namespace tile::exchange {

/// Encodes a scheduled program's rows, and stores them as c600-link will.
class SharedRows {
public:
  SharedRows(const Program &program, ArrayRef<PhaseOutcome> outcomes);

  /// The support needed if rows are shared as far as the reserve demands.
  SupportNeed getLeastNeed() const;
  /// For each phase, what each logical tile must patch in order to fit below
  /// its buffers.
  std::vector<AllocationTable> getPatches() const;

private:
  std::vector<RowStorage>
  store(function_ref<uint32_t(int tile)> getBuffersBegin) const;

  const Program &program;
  std::vector<SupportSizes> sizes;
  std::vector<PhaseRows> phases;
};

} // namespace tile::exchange

#endif // TILE_LIB_DIALECT_EXCHANGE_TRANSFORMS_SHAREDROWS_H
