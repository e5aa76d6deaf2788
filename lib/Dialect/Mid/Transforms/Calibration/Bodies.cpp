//===- Bodies.cpp - Runs maps and reduces on the host ---------------------===//
//
// Each lane of the evaluator works on one element of the result.
//
//===----------------------------------------------------------------------===//

#include "Bodies.h"

#include "Evaluator.h"

#include "tile/Dialect/Mid/IR/ScalarEvaluator.h"
#include "tile/Target/Layout/FloatFormats.h"

#include <cstring>

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// Steps `index` through `shape` in row-major order, and around.
static void advance(MutableArrayRef<int64_t> index, ArrayRef<int64_t> shape) {
  for (size_t dim = index.size(); dim-- > 0;) {
    if (++index[dim] < shape[dim])
      return;
    index[dim] = 0;
  }
}

/// Loads the elements that lie `shift` past `positions`.
static void load(const HostTensor &tensor, ArrayRef<int64_t> positions,
                 int64_t shift, Lanes &lanes) {
  if (!isFloat(tensor.type)) {
    for (auto [lane, position] : llvm::zip(lanes.ints, positions)) {
      lane = tensor.getInteger(position + shift);
      if (tensor.type == ScalarType::I1 && lane != 0)
        lane = -1;
    }
    return;
  }
  if (tensor.type == ScalarType::F64) {
    for (auto [lane, position] : llvm::zip(lanes.doubles, positions))
      lane = tensor.getReal(position + shift);
    return;
  }
  auto gather = [&]<typename Bits>(Bits) {
    Bits elements[Lanes::kCount];
    for (auto [element, position] : llvm::zip(elements, positions))
      std::memcpy(&element, &tensor.bytes[(position + shift) * sizeof(Bits)],
                  sizeof(Bits));
    decodeFloats(tensor.type, reinterpret_cast<uint8_t *>(elements),
                 {lanes.floats, positions.size()});
  };
  int bytes = getByteSize(tensor.type);
  bytes == 1   ? gather(uint8_t{})
  : bytes == 2 ? gather(uint16_t{})
               : gather(uint32_t{});
}

static void store(const Lanes &lanes, size_t count, ScalarType type,
                  uint8_t *elements) {
  if (isFloat(type) && type != ScalarType::F64) {
    encodeFloats(type, {lanes.floats, count}, elements);
    return;
  }
  size_t bytes = getByteSize(type);
  for (size_t lane = 0; lane < count; ++lane) {
    int64_t value =
        type == ScalarType::I1 ? lanes.ints[lane] & 1 : lanes.ints[lane];
    std::memcpy(elements + lane * bytes, &value, bytes);
  }
}

namespace {
/// A linear function of the indices: an input's position, or a mid.index.
struct Walker {
  Value value;
  const HostTensor *input = nullptr;
  Index strides;
  /// For each lane, as the reduction starts.
  SmallVector<int64_t, Lanes::kCount> starts;

  int64_t at(ArrayRef<int64_t> index) const {
    return std::inner_product(index.begin(), index.end(), strides.begin(),
                              int64_t{0});
  }

  /// Sets the lanes of `value` for one step of the reduction.
  void read(ArrayRef<int64_t> step, Lanes &lanes) const {
    if (input)
      return load(*input, starts, at(step), lanes);
    llvm::transform(starts, lanes.ints, [shift = at(step)](int64_t start) {
      return start + shift;
    });
  }
};
} // namespace

static SmallVector<Walker, 0>
getWalkers(Block &body, ArrayRef<HostTensor> inputs, size_t rank) {
  SmallVector<Walker, 0> walkers;
  for (auto [input, argument] : llvm::zip(inputs, body.getArguments())) {
    Index strides(rank);
    for (auto [dim, stride] : llvm::enumerate(strides))
      if (input.shape[dim] > 1)
        stride = getNumElements(ArrayRef(input.shape).drop_front(dim + 1));
    walkers.push_back({argument, &input, strides});
  }
  for (auto index : body.getOps<IndexOp>()) {
    walkers.push_back({index, nullptr, Index(rank)});
    walkers.back().strides[index.getDim()] = 1;
  }
  return walkers;
}

std::vector<uint8_t> mid::runBody(Operation *op, ArrayRef<HostTensor> inputs) {
  HostTensor result = describeValue(op->getResult(0));
  Shape reduced(result.shape.size(), 1);
  ArrayRef<Attribute> initial;
  if (auto reduce = dyn_cast<ReduceOp>(op)) {
    llvm::copy(reduce.getExtents(), reduced.end() - reduce.getExtents().size());
    initial = reduce.getInitial().getValue();
  }
  Block &body = op->getRegion(0).front();
  ValueRange accumulators = body.getArguments().drop_front(inputs.size());
  ValueRange yielded = body.back().getOperands();
  SmallVector<Walker, 0> walkers = getWalkers(body, inputs, reduced.size());
  ScalarEvaluator lanes(body);
  std::vector<Lanes> carried(accumulators.size());

  std::vector<uint8_t> bytes(result.size() * getByteSize(result.type));
  Index point(reduced.size()), step(reduced.size());
  for (int64_t done = 0; done < result.size(); done += Lanes::kCount) {
    int count = std::min<int64_t>(result.size() - done, Lanes::kCount);
    for (Walker &walker : walkers)
      walker.starts.clear();
    for (int lane = 0; lane < count; ++lane, advance(point, result.shape))
      for (Walker &walker : walkers)
        walker.starts.push_back(walker.at(point));
    for (auto [state, value] : llvm::zip(carried, initial))
      state.fill(value);
    for (int64_t left = getNumElements(reduced); left > 0;
         --left, advance(step, reduced)) {
      for (const Walker &walker : walkers)
        walker.read(step, lanes[walker.value]);
      for (auto [state, accumulator] : llvm::zip(carried, accumulators))
        std::memcpy(&lanes[accumulator], &state, count * sizeof(int64_t));
      lanes.run(count);
      for (auto [state, next] : llvm::zip(carried, yielded))
        std::memcpy(&state, &lanes[next], count * sizeof(int64_t));
    }
    store(carried.empty() ? lanes[yielded.front()] : carried.front(), count,
          result.type, &bytes[done * getByteSize(result.type)]);
  }
  return bytes;
}
