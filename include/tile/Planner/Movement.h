//===- Movement.h - Changes of layout, for costing and lowering -*- C++ -*-===//
//
// Lowering records every delivery of a movement, and costing adds up a sample
// of the same deliveries, so the two cannot drift apart.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PLANNER_MOVEMENT_H
#define TILE_PLANNER_MOVEMENT_H

#include "tile/Planner/Delivery.h"
#include "tile/Planner/Form.h"
#include "tile/Planner/Sweep.h"

namespace tile::planner {

/// What a phase takes beyond its payload: the barrier, and the fabric's
/// latency.
int64_t getPhaseCycles();

/// The cycles in which each of `tiles` takes in `bytes` that all of them get.
int64_t getReceiveCycles(int64_t bytes, ArrayRef<int> tiles);

/// Fills each distinct piece of a layout from a tensor in another form. It
/// refers to its arguments, which must outlive it.
class Movement {
public:
  virtual ~Movement() = default;

  int64_t getNumTargets() const { return targets.size(); }
  Delivery deliver(int64_t target) const;

  /// Estimates the cost from the ends of a few targets.
  Cost estimate() const;

protected:
  Movement(KernelLibrary &library, const Form &source,
           const Layout &destination);

  /// The tiles that hold `piece`, which is on the first replica if copied.
  SmallVector<int, 1> getTiles(const Piece &piece) const;
  /// Brings the data for `piece`, which may be only one end of a target.
  virtual Delivery deliver(const Piece &piece) const = 0;
  /// The calls that make a whole target out of what was delivered.
  virtual Calls finish(const Piece &) const { return {}; }
  /// How many source elements make one element of the destination.
  virtual int64_t getFanIn() const { return 1; }
  /// How many times each source element that moves at all is fetched.
  virtual double getDuplication() const { return 1; }

  KernelLibrary &library;
  const Form &source;
  const Layout &destination;
  RunTracer tracer;
  /// Whether the source's pieces are easy to place.
  bool isSourceSmall;

private:
  std::vector<Piece> targets;
};

/// Moves a view of a tensor into another layout.
class Relayout final : public Movement {
public:
  Relayout(KernelLibrary &library, const Form &source, const View &view,
           const Layout &destination, bool isSourceParameter = false)
      : Movement(library, source, destination), view(view),
        viewPads(view.mayPad()), isSourceParameter(isSourceParameter) {}
  using Movement::deliver;

private:
  Delivery deliver(const Piece &piece) const override;
  double getDuplication() const override;

  const View &view;
  bool viewPads, isSourceParameter;
};

} // namespace tile::planner

#endif // TILE_PLANNER_MOVEMENT_H
