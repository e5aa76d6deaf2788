//===- Precedence.h - Which jobs may be placed, and from when ---*- C++ -*-===//

#ifndef TILE_LIB_SCHEDULER_PRECEDENCE_H
#define TILE_LIB_SCHEDULER_PRECEDENCE_H

#include "Jobs.h"

namespace tile::scheduler {

/// Follows the dependencies of a job list while its jobs are placed.
class Precedence {
public:
  explicit Precedence(const JobList &list) : dependencies(list.dependencies) {
    if (!dependencies.empty())
      states.resize(list.jobs.size());
    for (const Dependency &dependency : dependencies)
      ++states[dependency.later].numAwaited;
  }

  /// The earliest start that the placed messages allow.
  int32_t getEarliestStart(uint32_t job) const {
    return states.empty() ? 0 : states[job].earliestStart;
  }

  /// Notes a message of `job`, which has left at `sent` and is in memory at
  /// `drained`.
  void addMessage(uint32_t job, int32_t sent, int32_t drained) {
    for (const Dependency &dependency : getDependents(job)) {
      int32_t &start = states[dependency.later].earliestStart;
      // Stores on one tile keep the order in which they are placed.
      if (dependency.kind == Dependency::ReadAfterWrite)
        start = std::max(start, drained);
      else if (dependency.kind == Dependency::WriteAfterRead)
        start = std::max(start, sent - kMinLatency);
    }
  }

  /// Appends to `released` the jobs that waited only for `job`.
  void finish(uint32_t job, std::vector<uint32_t> &released) {
    for (const Dependency &dependency : getDependents(job))
      if (--states[dependency.later].numAwaited == 0)
        released.push_back(dependency.later);
  }

private:
  /// Less than any time from departure to store.
  static constexpr int32_t kMinLatency = 16;

  struct State {
    int32_t earliestStart = 0;
    uint32_t numAwaited = 0;
  };

  std::ranges::subrange<const Dependency *> getDependents(uint32_t job) const {
    return std::ranges::equal_range(dependencies, job, {},
                                    &Dependency::earlier);
  }

  ArrayRef<Dependency> dependencies;
  /// Empty if there are no dependencies.
  std::vector<State> states;
};

} // namespace tile::scheduler

#endif // TILE_LIB_SCHEDULER_PRECEDENCE_H
