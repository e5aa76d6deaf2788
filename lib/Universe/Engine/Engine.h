//===- Engine.h - A compiled law with its state -----------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_ENGINE_ENGINE_H
#define TILE_LIB_UNIVERSE_ENGINE_ENGINE_H

#include "Field.h"
#include "Reports.h"
#include "tile/Universe/Geometry.h"
#include "tile/Universe/Law.h"
#include "tile/Universe/Random.h"
#include "tile/Universe/RunDirectory.h"

namespace tile::universe {

/// Calls `work` on the root, while the other ranks hold shares of the engines
/// that it makes. They return success once it is over.
llvm::Error lead(function_ref<llvm::Error()> work);

/// Returns the ranks that an engine which is made now spreads over.
int getEngineRanks();

/// A state, on which attempts run as if in their order. It uses the threads and
/// ranks that its maker had, and its maker's thread must run it.
class Engine {
public:
  static llvm::Expected<Engine> create(const CompiledLaw &law,
                                       const Geometry &geometry, bool twists);

  Field getField(StringRef name) const {
    return getFieldOnCut(name, FieldKey::kNow);
  }

  /// Returns the loads or the clocks on an open cut.
  Field getFieldOnCut(StringRef name, int64_t cut) const;

  /// Returns the classes of the faces, or their charges in a closed loop.
  Field getClasses() const;

  /// Sets the fields that the preparation does not leave at 0.
  llvm::Error prepare(const Config &config, ArrayRef<int8_t> loads);

  /// Draws a sweep from `generator` and runs it. `read` gets each window in
  /// turn, and must not use an engine.
  llvm::Error runSweep(Pcg64 &generator, const Orders &orders,
                       WindowReader read = nullptr);

  /// Runs other attempts than a sweep's.
  llvm::Error runList(ArrayRef<uint32_t> attempts, const Orders &orders,
                      WindowReader read = nullptr);

  /// Returns how many attempts the engine runs best at a time.
  int64_t getWindowSize() const;

  /// Returns each tally's sum since the last call.
  llvm::StringMap<int64_t> takeTallies();

  /// Gives the bands of the depths from `firstDepth` on. From then on the
  /// engine keeps cuts, for which its law must have been compiled.
  void setBands(int32_t firstDepth, ArrayRef<int32_t> bands);

  /// Opens the cuts before `index`, and returns the next after all that are
  /// open: attempts open those that they pass.
  llvm::Expected<int64_t> openCuts(int64_t index, int64_t sweep);

  /// Drops the cuts before `index`, the last of which is at `depth`.
  void closeCuts(int64_t index, int64_t depth);

  const CompiledLaw &law;
  const Geometry &geometry;
  const bool twists;
  const std::shared_ptr<Shares> shares;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_ENGINE_ENGINE_H
