//===- RecordingLibrary.h - Keeps nests, and compiles none ------*- C++ -*-===//

#ifndef TILE_TEST_UNIT_PLANNER_RECORDINGLIBRARY_H
#define TILE_TEST_UNIT_PLANNER_RECORDINGLIBRARY_H

#include "tile/Planner/KernelLibrary.h"

#include <deque>
#include <mutex>

namespace tile::planner {

/// Gives one call for each nest, at a plausible price, and can carry out those
/// on integers.
class RecordingLibrary final : public KernelLibrary {
public:
  RecordingLibrary();

  bool isThreadSafe() const override { return true; }
  const Computation &getCopy(ScalarType) override;
  const Computation &getZero(ScalarType) override;
  const Computation &getSum(ScalarType) override;
  const Computation &getDot(ScalarType, ScalarType) override;
  const Computation &getMerge(ScalarType) override;
  const Computation &getQuantize(int) override;
  void appendCalls(const Computation &computation, const Nest &nest,
                   Calls &calls) override;
  void appendCalls(const Gemm &gemm, Calls &calls) override;
  bool hasKernel(const Gemm &) const override { return true; }

  /// Runs a copy, a fill or a sum on the memory that `locate` gives.
  void run(const Call &call, function_ref<uint8_t *(Place)> locate) const;

private:
  /// Takes as many cycles as the first word of its table says. The second is
  /// the number of the nest.
  CompiledKernel kernel;
  std::mutex mutex;
  std::deque<Nest> nests;
};

} // namespace tile::planner

#endif // TILE_TEST_UNIT_PLANNER_RECORDINGLIBRARY_H
