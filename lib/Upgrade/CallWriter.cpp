//===- CallWriter.cpp - Writes the calls that replace an old one ----------===//

#include "CallWriter.h"

#include "tile/Support/Error.h"
#include "tile/Target/Machine/CallingConvention.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>
#include <set>

using namespace tile;
using namespace tile::upgrade;

constexpr int64_t kTileBytes = kSramEnd - kSramBegin;
/// More than a program has room for.
constexpr size_t kMostCalls = 1 << 13;

bool CallWriter::require(bool condition, const llvm::Twine &message) {
  if (!condition && problem.empty())
    problem = message.str();
  return problem.empty();
}

llvm::Expected<planner::Calls> CallWriter::finish() {
  if (!problem.empty())
    return makeError("{0}", problem);
  return std::move(calls);
}

//===----------------------------------------------------------------------===//
// Arguments
//===----------------------------------------------------------------------===//

int64_t CallWriter::parseInteger(StringRef text, int64_t least, int64_t most) {
  int64_t value = 0;
  return require(llvm::to_integer(text, value, 10) && value >= least &&
                     value <= most,
                 "'" + text + "' is no integer from " + llvm::Twine(least) +
                     " to " + llvm::Twine(most))
             ? value
             : std::clamp<int64_t>(0, least, std::max(least, most));
}

ScalarType CallWriter::parseType(StringRef text) {
  std::optional<ScalarType> type = symbolizeScalarType(text);
  return require(type && type != ScalarType::BF16 && type != ScalarType::F64,
                 "'" + text + "' is no type of the card's")
             ? *type
             : ScalarType::F32;
}

int64_t CallWriter::getSize(StringRef argument, int64_t multiple) {
  int64_t size = parseInteger(getText(argument), 1, kTileBytes);
  return require(size % multiple == 0, "'" + argument +
                                           "' must be a multiple of " +
                                           llvm::Twine(multiple))
             ? size
             : multiple;
}

int64_t CallWriter::getOption(StringRef argument, int64_t least, int64_t most) {
  return getText(argument).empty()
             ? 0
             : parseInteger(getText(argument), least, most);
}

float CallWriter::getReal(StringRef argument) {
  double value = 0;
  return require(llvm::to_float(getText(argument), value) && value >= 0 &&
                     value <= std::numeric_limits<float>::max(),
                 "'" + argument + "' must be finite and not negative")
             ? value
             : 1;
}

planner::Place CallWriter::getOperand(size_t number) {
  if (!require(number < call.operands.size(), "an operand is missing"))
    return {0};
  return {call.operands[number].first, call.operands[number].second};
}

//===----------------------------------------------------------------------===//
// Nests
//===----------------------------------------------------------------------===//

bool upgrade::visitsOnce(ArrayRef<int64_t> strides, ArrayRef<int64_t> extents) {
  SmallVector<std::pair<int64_t, int64_t>> loops;
  for (auto [stride, extent] : llvm::zip(strides, extents))
    if (extent > 1)
      loops.emplace_back(std::abs(stride), extent);
  llvm::sort(loops);
  int64_t span = 1;
  for (auto [stride, extent] : loops) {
    if (stride < span)
      return false;
    span += (extent - 1) * stride;
  }
  return true;
}

/// Adds `start + i * step` to the index along `dim`, for each i below `count`.
/// Every array moves by a constant stride along such a loop.
struct CallWriter::Loop {
  int dim;
  int64_t start, step, count;
};

/// The lengths of the blocks into which any array divides `dim`, longest first.
static SmallVector<int64_t> getSteps(const Body &body, int dim) {
  std::set<int64_t, std::greater<>> steps = {1};
  for (const Array &array :
       llvm::concat<const Array>(body.outputs, body.inputs))
    for (const StorageLoop &loop : array.loops)
      if (loop.dim == dim)
        steps.insert(loop.step);
  return llvm::to_vector(steps);
}

void CallWriter::run(ArrayRef<int64_t> extents, int numReduced,
                     function_ref<void(Body &)> define) {
  Body body(context);
  define(body);
  if (require(body.outputs.size() + body.inputs.size() <= abi::kMaxOperands,
              "it has too many operands"))
    runBoxes(compiler.intern(body.finish(), {call.kernel->name}), body, extents,
             numReduced);
}

void CallWriter::runBoxes(const planner::Computation &computation,
                          const Body &body, ArrayRef<int64_t> extents,
                          int numReduced) {
  if (hasFailed())
    return;
  // A parallel dimension splits into its whole blocks and the rest, again and
  // again. A reduction stays in one piece, and has a limit instead.
  SmallVector<Box> boxes(1);
  planner::Nest nest;
  int64_t padded = 1;
  for (auto [dim, extent] : llvm::enumerate(extents)) {
    bool isReduced = dim + numReduced >= extents.size();
    SmallVector<int64_t> steps = getSteps(body, dim);
    SmallVector<Box> split;
    for (int64_t level = 0, start = 0; start < extent; ++level) {
      int64_t step = steps[level];
      int64_t count = (extent - start + (isReduced ? step - 1 : 0)) / step;
      if (count == 0)
        continue;
      for (Box box : boxes) {
        box.push_back({int(dim), start, step, count});
        for (size_t inner = level + 1; inner < steps.size(); ++inner)
          box.push_back(
              {int(dim), 0, steps[inner], steps[inner - 1] / steps[inner]});
        split.push_back(box);
      }
      start += count * step;
      if (isReduced) {
        nest.numReductions += steps.size();
        padded *= start;
      }
    }
    boxes = split;
  }
  if (int64_t points = getNumElements(extents.take_back(numReduced));
      points != padded)
    nest.limit = points;
  nest.scalars = body.scalars;

  for (Box &box : boxes) {
    // Stores are cheapest in the order of memory.
    auto getStride = [&](const Loop &loop) {
      return std::abs(body.outputs.front().getOffset(loop.dim, loop.step));
    };
    std::stable_sort(box.begin(), box.end() - nest.numReductions,
                     [&](const Loop &left, const Loop &right) {
                       return getStride(left) > getStride(right);
                     });
    runBox(computation, body, box, nest);
  }
}

void CallWriter::runBox(const planner::Computation &computation,
                        const Body &body, const Box &box, planner::Nest nest) {
  nest.extents =
      llvm::map_to_vector<6>(box, [](const Loop &loop) { return loop.count; });
  auto follow = [&](const Array &array) {
    planner::Walk walk{array.type, array.place, {}, array.reach};
    for (auto [dim, start, step, count] : box) {
      walk.place.offset +=
          array.getOffset(dim, start) * getByteSize(array.type);
      walk.strides.push_back(array.getOffset(dim, step));
    }
    return walk;
  };
  auto followInMemory = [&](const Array &array) {
    planner::Walk walk = follow(array);
    int64_t bytes = getByteSize(walk.type);
    int64_t low = walk.place.offset / bytes, high = low + walk.reach;
    for (auto [stride, extent] : llvm::zip(walk.strides, nest.extents))
      (stride < 0 ? low : high) += stride * (extent - 1);
    require(walk.place.offset % bytes == 0, "an operand is not aligned");
    require(low >= 0 && high < kTileBytes / bytes,
            "an operand leaves data memory");
    return walk;
  };
  nest.outputs = llvm::map_to_vector<1>(body.outputs, followInMemory);
  nest.inputs = llvm::map_to_vector<3>(body.inputs, followInMemory);
  for (const planner::Walk &walk : llvm::map_range(body.counters, follow))
    nest.counters.push_back({walk.place.offset, walk.strides});
  for (const planner::Walk &output : nest.outputs)
    require(visitsOnce(output.strides,
                       ArrayRef(nest.extents).drop_back(nest.numReductions)),
            "it stores an element twice");
  if (require(calls.size() < kMostCalls, "it takes too many calls"))
    compiler.appendCalls(computation, nest, calls);
}

void CallWriter::copy(ArrayRef<int64_t> extents, const Array &to,
                      const Array &from) {
  Body body(context);
  body.store(to, body.load(from));
  runBoxes(compiler.getCopy(to.type), body, extents);
}

void CallWriter::fillZero(planner::Place place, int64_t bytes) {
  Body body(context);
  body.write(Array::strided(ScalarType::F32, place, 1), body.constant(0));
  runBoxes(compiler.getZero(ScalarType::F32), body, bytes / sizeof(float));
}

void CallWriter::multiply(const planner::Gemm &gemm) {
  int64_t longest = std::max({gemm.rows * gemm.inner, gemm.inner * gemm.columns,
                              gemm.rows * gemm.columns});
  require((gemm.result.offset | gemm.left.offset | gemm.weights.offset) == 0,
          "an operand is not aligned");
  if (require(longest < kTileBytes, "an operand leaves data memory"))
    compiler.appendCalls(gemm, calls);
}
