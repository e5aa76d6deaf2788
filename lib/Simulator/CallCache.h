//===- CallCache.h - Kernel calls that need not be timed again --*- C++ -*-===//
//
// A kernel's cycles and addresses follow from its arguments, its work table and
// the slot in which it starts, and no code may change a table or a kernel. So
// where no values are wanted, a tile's call stands for all its later equals.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SIMULATOR_CALLCACHE_H
#define TILE_LIB_SIMULATOR_CALLCACHE_H

#include "tile/Simulator/Processor/Processor.h"
#include "tile/Target/ISA/Registers.h"
#include "tile/Target/Machine/CallingConvention.h"

#include "llvm/ADT/DenseMap.h"

#include <array>

namespace tile::sim {

/// What one call took.
struct CallFigures {
  int64_t cycles = 0;
  int64_t saturatedValues = 0;
  int64_t ampInstructions = 0;
  bool isUnmeasured = false;
};

class CallCache {
public:
  /// If the call that `processor` is about to begin is known, and ends by
  /// `deadline`, takes the processor to its return.
  std::optional<CallFigures> replay(processor::Processor &processor,
                                    int64_t deadline) const;

  /// These come before and after a call that does run.
  void begin(processor::Processor &processor);
  void end(processor::Processor &processor, const CallFigures &figures);

private:
  using Registers = std::array<uint32_t, ipu::kNumWritableM>;
  /// The kernel's address, the work table's, and the slot, which decides the
  /// worker that gets each block of the table.
  using Key = std::tuple<uint32_t, uint32_t, int>;

  struct Entry {
    processor::Dataflow dataflow;
    Registers before, after;
    CallFigures figures;
  };

  static Key getKey(const processor::Processor &processor);
  static Registers getRegisters(const processor::Processor &processor);

  llvm::DenseMap<Key, SmallVector<Entry, 0>> entries;
  /// Of the call that has begun.
  Key key;
  Registers before;
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_CALLCACHE_H
