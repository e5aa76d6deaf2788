//===- ReduceScatter.h - Sums across tiles ----------------------*- C++ -*-===//

#ifndef TILE_PLANNER_REDUCESCATTER_H
#define TILE_PLANNER_REDUCESCATTER_H

#include "tile/Planner/Movement.h"

namespace tile::planner {

/// Adds up slices of the source's leading dimension. Each owner collects them
/// in an inbox, except for one that it holds already. A shard of the
/// destination has one owner.
class ReduceScatter final : public Movement {
public:
  /// Makes the calls of a sum, with whatever joins its kernel.
  using Epilogue = function_ref<Calls(Sweep, const Shard &)>;

  /// One of `stages` that each take a share of the slices. All but the first
  /// add theirs to the subtotal. `isDisjoint` is as for a Sum. With a `view`,
  /// which must leave the leading dimension alone, the slices are those of
  /// that.
  ReduceScatter(KernelLibrary &library, const Form &source,
                const Layout &destination, int64_t stage, int64_t stages,
                bool isDisjoint = false, Epilogue epilogue = nullptr,
                const View *view = nullptr);
  using Movement::deliver;

private:
  Delivery deliver(const Piece &piece) const override;
  Calls finish(const Piece &piece) const override;
  int64_t getFanIn() const override { return slices.size(); }

  /// Whether there is nothing to add, so that the one slice only moves.
  bool isAlone() const { return firstSlice == 0 && slices.size() == 1; }
  /// The source's shard on the tile of `shard`, if the sum can start from it
  /// where it lies.
  std::optional<Shard> findOwnSlice(const Shard &shard) const;

  /// How each slice lies in the inbox: in the source's order if it can, since
  /// runs are then longest.
  Layout inbox;
  std::vector<View> slices;
  int64_t firstSlice;
  bool isDisjoint;
  Epilogue epilogue;
  /// For each tile, the source's shard that it holds whole, or -1.
  std::vector<int> sourceShards;
};

} // namespace tile::planner

#endif // TILE_PLANNER_REDUCESCATTER_H
