//===- Vectorizer.h - From a nest to shapes and work tables -----*- C++ -*-===//

#ifndef TILE_VECTORIZER_VECTORIZER_H
#define TILE_VECTORIZER_VECTORIZER_H

#include "tile/Planner/Call.h"
#include "tile/Vectorizer/NestShape.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/Allocator.h"

#include <shared_mutex>

namespace tile::vectorizer {

/// Whether elements of `type` are loaded and stored as integers, as are the
/// floats that no instruction knows.
inline bool isHeldAsInteger(ScalarType type) {
  using enum ScalarType;
  return type != F8 && type != F16 && type != F32;
}

/// A bit for each output, input and counter of a nest, in that order.
using StreamSet = uint64_t;
constexpr StreamSet kAllStreams = ~StreamSet{0};

/// What the vectorizer needs to know of a scalar body.
struct BodyTraits {
  /// Roughly, the issue slots that some ops take for one register's lanes.
  struct Work {
    /// The inputs and counters on which the ops depend.
    StreamSet sources = 0;
    /// For 4 lanes of F16, 2 of F32, and one integer.
    int halfSlots = 0, singleSlots = 0, integerSlots = 0;
    /// For 8 lanes of F16. Fewer lanes take no less, and often more.
    int octetSlots = 0;
  };

  SmallVector<Work, 4> work;
  /// More lanes would not be faster, or would not fit the registers.
  int maxLanes = 1;
  SmallVector<ScalarType, 2> accumulators;
  /// The points may be accumulated in any order, unless one of `readSums` is
  /// stored at each.
  bool isReassociable = false;
  /// The outputs that depend on an accumulator.
  StreamSet readSums = 0;
  /// What the offsets of its lookups depend on.
  StreamSet offsetSources = 0;
  /// If it treats all bits alike, and so can run on elements of any size: a
  /// type of the registers, integer or float, in which it does that.
  std::optional<ScalarType> bitwiseIn;
  /// It is bound by memory, and gains if its input lies apart from its output,
  /// or in interleaved memory.
  bool wantsApart = false, wantsInterleaved = false;
  /// If it only sums products of its last two inputs, the lanes of 64 bits of
  /// them. It gains if those inputs lie apart.
  int dotLanes = 0;
};

/// The part of a body that a kernel runs.
enum class Stage : uint8_t {
  Whole,
  /// A worker's share of a split reduction. The accumulators start from their
  /// identities, and are further outputs.
  Partial,
  /// Accumulates those, which are further inputs, and finishes.
  Finish
};

struct KernelRequest {
  Stage stage = Stage::Whole;
  /// The streams of the whole body that the stage has.
  StreamSet kept = kAllStreams;
  /// For a bitwise body, the size of the elements.
  int elementBytes = 0;
  NestShape shape;
  SmallVector<OperandRule, 4> operands;

  /// Is the same for two requests of one body only if they are.
  std::vector<int64_t> getKey() const;
};

/// Gives the kernel for a request, or null if it cannot be compiled.
using KernelSource =
    function_ref<const CompiledKernel *(const KernelRequest &)>;

/// Finds the calls that run one body over nests. It remembers its answers, and
/// is safe to use from several threads.
class Vectorizer {
public:
  explicit Vectorizer(BodyTraits traits) : traits(std::move(traits)) {}

  const BodyTraits &getTraits() const { return traits; }

  /// A split reduction keeps its partial results in the scratch buffer, after
  /// all that `nest` and the earlier `calls` use of it.
  void appendCalls(const planner::Nest &nest, KernelSource getKernel,
                   planner::Calls &calls);

private:
  const BodyTraits traits;
  std::shared_mutex mutex;
  llvm::BumpPtrAllocator keys;
  /// In these calls, buffer n starts a little before the nest's walk n.
  llvm::DenseMap<ArrayRef<int64_t>, planner::Calls> answers;
};

} // namespace tile::vectorizer

#endif // TILE_VECTORIZER_VECTORIZER_H
