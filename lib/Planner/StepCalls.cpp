//===- StepCalls.cpp - The calls of fills, sums and casts -----------------===//

#include "tile/Planner/StepCalls.h"

#include "tile/Target/Machine/Machine.h"

#include "llvm/Support/Alignment.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::planner;

static constexpr ScalarType kWord = ScalarType::I32;

bool planner::isEasyToPlace(int64_t bytes) {
  return bytes <= kInterleavedElementBytes;
}

Walk planner::getFlatWalk(ScalarType type, int buffer, int64_t elements) {
  int64_t bytes = elements * getByteSize(type);
  // A vector that ran past the end would round stale bytes to FP8, and they
  // would be reported as saturated values.
  int64_t slack =
      type == ScalarType::F8
          ? 0
          : llvm::offsetToAlignment(bytes, llvm::Align(kBufferUnit));
  return {.type = type, .place = {buffer}, .strides = {1}, .slack = slack};
}

Calls planner::getCopyCalls(KernelLibrary &library, int64_t bytes,
                            bool isSourceParameter) {
  int64_t words = llvm::alignTo(bytes, kBufferUnit) / getByteSize(kWord);
  Calls calls;
  library.appendCalls(
      library.getCopy(kWord),
      {.extents = {words},
       .outputs = {getFlatWalk(kWord, 0, words)},
       .inputs = {getFlatWalk(kWord, 1, words)},
       .mayConstrainBanks = !isSourceParameter && isEasyToPlace(bytes)},
      calls);
  return calls;
}

Calls planner::getQuantizeCalls(KernelLibrary &library, int64_t elements,
                                int fp8Scale, bool isSourceParameter) {
  Calls calls;
  library.appendCalls(
      library.getQuantize(fp8Scale),
      {.extents = {elements},
       .outputs = {getFlatWalk(ScalarType::F8, 0, elements)},
       .inputs = {getFlatWalk(ScalarType::F16, 1, elements)},
       .mayConstrainBanks = !isSourceParameter && isEasyToPlace(2 * elements)},
      calls);
  return calls;
}
