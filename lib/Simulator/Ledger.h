//===- Ledger.h - Adds up where the cycles go -------------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_LEDGER_H
#define TILE_LIB_SIMULATOR_LEDGER_H

#include "Device.h"

#include <map>

namespace tile::sim {

class Ledger {
public:
  Ledger(const Package &package, Device &device);

  int64_t getCycle() const { return report.cycles; }
  std::string getPhaseName(uint32_t number) const;

  /// Adds what the tiles have done since the last barrier.
  void addStretch();
  /// Adds a phase that starts now.
  Error addPhase(uint32_t number, const Phase &phase, Trace *trace);
  void addHostPhase(int64_t bytes);
  void addRelay(const Phase &phase);

  Report getReport() const;

private:
  void tracePhase(uint32_t place, const Phase &phase, Trace &trace) const;

  const Package &package;
  Device &device;
  /// Its kernels are in `tallies`.
  Report report;
  /// For each phase's number, its index in the report.
  llvm::DenseMap<uint32_t, uint32_t> places;
  /// The calls of all kernels that have one label.
  std::map<StringRef, KernelCycles> tallies;
  /// For each of DebugInfo::routines, its label's tally.
  std::vector<KernelCycles *> talliesByRoutine;
  /// The slowest tile's cycles in the last stretch.
  int64_t work = 0;
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_LEDGER_H
