//===- PhaseEffects.h - What a phase touches, and how much ------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_EXCHANGE_TRANSFORMS_PHASEEFFECTS_H
#define TILE_LIB_DIALECT_EXCHANGE_TRANSFORMS_PHASEEFFECTS_H

#include "tile/Dialect/Exchange/IR/ExchangeOps.h"

#include "llvm/ADT/SetVector.h"

namespace tile::exchange {

/// The buffers and the ports that one or more phases use.
class PhaseEffects {
public:
  explicit PhaseEffects(PhaseOp phase);

  void add(const PhaseEffects &other);

  /// Whether one sends from a buffer that the other stores to. Merged, they
  /// would wait for each other on that buffer's elements.
  bool isChainedWith(const PhaseEffects &other) const;
  /// Whether the two may run in either order.
  bool commutesWith(const PhaseEffects &other) const;
  /// The cycles that merging saves them, by using ports that would be idle.
  int64_t getOverlap(const PhaseEffects &other) const;

private:
  void occupy(size_t port, int64_t halfCycles);

  llvm::SmallSetVector<mlir::Value, 4> sent, stored;
  /// The half cycles of each tile's lane and of its receiver, up to the last
  /// tile that has any; and the most of those.
  std::vector<int64_t> ports;
  int64_t busiest = 0;
};

/// Whether running `phase` on the other side of `call` could change a result.
bool conflicts(PhaseOp phase, CallOp call,
               mlir::SymbolTableCollection &symbols);

} // namespace tile::exchange

#endif // TILE_LIB_DIALECT_EXCHANGE_TRANSFORMS_PHASEEFFECTS_H
