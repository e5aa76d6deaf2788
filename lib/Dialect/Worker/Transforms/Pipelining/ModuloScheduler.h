//===- ModuloScheduler.h - Overlaps the trips of a loop ---------*- C++ -*-===//
//
// Time counts bundles. A result can be read in the next one, and a register can
// be read and overwritten in the same one.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_DIALECT_WORKER_TRANSFORMS_PIPELINING_MODULOSCHEDULER_H
#define TILE_LIB_DIALECT_WORKER_TRANSFORMS_PIPELINING_MODULOSCHEDULER_H

#include "tile/Dialect/Worker/IR/WorkerOps.h"

namespace tile::worker {

/// A trip may overlap the two before it.
constexpr int kMostStages = 3;

/// The count of a `rpt` takes an m register too, as the loop starts.
inline int getNumSchedulable(File file) {
  return getNumAllocatable(file) - (file == File::M);
}

struct LoopProblem {
  struct Node {
    ipu::Lane lane;
    /// The node with which it forms one instruction, and so takes no lane.
    int ridesOn = -1;
  };
  /// `to` issues at least `delay` after `from` did, `distance` trips earlier.
  struct Dependence {
    int from, to, delay, distance;
  };
  struct Use {
    int node;
    /// How many trips after the value was made.
    int distance;
    /// The node writes a result to the same register.
    bool overwrites = false;
  };
  /// What one register holds.
  struct Value {
    /// -1 if it comes from outside, and so is always live.
    int node;
    int group, offset;
    SmallVector<Use, 2> uses;
  };
  /// Aligned registers.
  struct Group {
    File file;
    int width;
  };

  /// The fewest bundles that the lanes allow.
  int getLeastInterval() const;
  int countInLane(ipu::Lane lane) const;
  /// The most registers of `file` that are live at once, if nodes run in order.
  int getPressure(File file) const;

  /// In an order that keeps few registers live.
  std::vector<Node> nodes;
  /// Besides those that the values imply.
  std::vector<Dependence> dependences;
  std::vector<Value> values;
  std::vector<Group> groups;
};

struct LoopSchedule {
  /// The bundles from the start of one trip to that of the next.
  int interval;
  /// Of each node, from 0.
  std::vector<int> times;
  /// The first register of each group, or -1 for spill slots.
  std::vector<int> registers;

  int getStage(int node) const { return times[node] / interval; }
  int getNumStages() const { return *llvm::max_element(times) / interval + 1; }
};

/// Searches for a short while. No value lives longer than the interval, so the
/// loop needs neither copies nor unrolling.
std::optional<LoopSchedule> scheduleLoop(const LoopProblem &problem,
                                         int interval);

} // namespace tile::worker

#endif // TILE_LIB_DIALECT_WORKER_TRANSFORMS_PIPELINING_MODULOSCHEDULER_H
