//===- CutCheck.h - Checks cuts by their definition -------------*- C++ -*-===//
//
// A run makes its cuts from a journal, which relies on the law's depths being
// in the order of its dependences. A second state relies on nothing: it runs
// only the attempts inside each cut, cut by cut.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_UNIVERSE_VERIFY_CUTCHECK_H
#define TILE_LIB_UNIVERSE_VERIFY_CUTCHECK_H

#include "Comparison.h"
#include "Run/Simulation.h"

namespace tile::universe {

class CutCheck {
public:
  /// Checks the cuts that `entries` of run.json list, on the state `inCut`.
  CutCheck(const Simulation &simulation, ArrayRef<Json> entries, Engine &inCut,
           Comparison &files);

  llvm::Error prepare();

  /// Keeps each attempt for the first cut that holds it.
  void absorb(const Window &window);

  /// Checks the cuts that the simulation has closed since the last call.
  llvm::Error checkClosed();

  /// Checks that no cut got an attempt after it was closed.
  void finish();

private:
  llvm::Error runWaiting(int64_t index);
  llvm::Error checkCut(int64_t index);

  const Simulation &simulation;
  const CutDepths &depths;
  ArrayRef<Json> entries;
  Engine &inCut;
  Comparison &files;
  /// For each listed cut, its attempts that no earlier cut holds, in pieces.
  std::vector<std::deque<std::vector<uint32_t>>> waiting;
  size_t numChecked = 0;
};

/// Checks the state that `file` shows. That covers the loads and faces which
/// the file leaves out.
void checkConservation(StringRef file, const Engine &engine,
                       const Simulation &simulation, Comparison &files);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_VERIFY_CUTCHECK_H
