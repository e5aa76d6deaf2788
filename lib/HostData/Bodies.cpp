//===- Bodies.cpp - Runs maps and reduces on the host ---------------------===//
//
// Each lane works on one element of the result.
//
//===----------------------------------------------------------------------===//

#include "tile/HostData/TensorOps.h"

#include "tile/Target/Layout/FloatFormats.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include <atomic>
#include <cstring>

using namespace tile;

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
                 int64_t shift, ScalarLanes &lanes) {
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
    Bits elements[ScalarLanes::kCount];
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

static void store(const ScalarLanes &lanes, size_t count, ScalarType type,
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

static void fill(const ScalarStep &constant, ScalarLanes &lanes) {
  ArrayRef bytes(reinterpret_cast<const uint8_t *>(&constant.number),
                 sizeof(constant.number));
  static constexpr int64_t kFirst[ScalarLanes::kCount] = {};
  load({constant.type, {}, bytes}, kFirst, 0, lanes);
}

namespace {
/// A linear function of the indices: an input's position, or a mid.index.
struct Walker {
  size_t value;
  const HostTensor *input = nullptr;
  Index strides;
  /// For each lane, as the reduction starts.
  SmallVector<int64_t, ScalarLanes::kCount> starts;

  int64_t at(ArrayRef<int64_t> index) const {
    return std::inner_product(index.begin(), index.end(), strides.begin(),
                              int64_t{0});
  }

  /// Sets the lanes of `value` for one step of the reduction.
  void read(ArrayRef<int64_t> step, ScalarLanes &lanes) const {
    if (input)
      return load(*input, starts, at(step), lanes);
    llvm::transform(starts, lanes.ints, [shift = at(step)](int64_t start) {
      return start + shift;
    });
  }
};

/// Computes some elements of a body's result.
class BodyRunner {
public:
  BodyRunner(const ElementBody &body, ArrayRef<HostTensor> inputs,
             ArrayRef<int64_t> shape);

  /// Writes the elements [begin, end) to `bytes`, and returns whether any step
  /// overflowed F16.
  bool run(int64_t begin, int64_t end, ScalarType type, uint8_t *bytes);

private:
  struct Operation {
    ScalarOperation operation;
    SmallVector<const ScalarLanes *, 3> operands;
    ScalarLanes *result;
  };

  void addWalker(size_t value, const HostTensor &input);
  /// Computes `count` elements, from where the walkers start.
  bool runLanes(int count);

  const ElementBody &body;
  ArrayRef<int64_t> shape;
  size_t numInputs;
  /// The extents that each element visits.
  Shape reduced;
  std::vector<ScalarLanes> lanes, carried;
  SmallVector<Walker, 0> walkers;
  std::vector<Operation> operations;
};
} // namespace

static SmallVector<ScalarType> getTypes(const ElementBody &body,
                                        ArrayRef<HostTensor> inputs) {
  return body.getTypes(llvm::map_to_vector(
      inputs, [](const HostTensor &input) { return input.type; }));
}

void BodyRunner::addWalker(size_t value, const HostTensor &input) {
  Index strides(shape.size());
  for (auto [dim, stride] : llvm::enumerate(strides))
    if (input.shape[dim] > 1)
      stride = getNumElements(ArrayRef(input.shape).drop_front(dim + 1));
  walkers.push_back({value, &input, strides});
}

BodyRunner::BodyRunner(const ElementBody &body, ArrayRef<HostTensor> inputs,
                       ArrayRef<int64_t> shape)
    : body(body), shape(shape), numInputs(inputs.size()),
      reduced(shape.size(), 1), carried(body.initial.size()) {
  llvm::copy(body.extents, reduced.end() - body.extents.size());
  SmallVector<ScalarType> types = getTypes(body, inputs);
  lanes.resize(types.size());
  for (auto [value, input] : llvm::enumerate(inputs))
    addWalker(value, input);
  size_t value = numInputs + carried.size();
  for (const ScalarStep &step : body.steps) {
    if (step.op == ScalarStep::kConstant) {
      fill(step, lanes[value]);
    } else if (step.op == ScalarStep::kIndex) {
      walkers.push_back({value, nullptr, Index(shape.size())});
      walkers.back().strides[step.number] = 1;
    } else {
      operations.push_back(
          {*ElementBody::getOperation(step, types), {}, &lanes[value]});
      for (uint32_t operand : step.operands)
        operations.back().operands.push_back(&lanes[operand]);
    }
    ++value;
  }
}

bool BodyRunner::runLanes(int count) {
  bool overflowed = false;
  for (auto [state, initial] : llvm::zip(carried, body.initial))
    fill(initial, state);
  Index step(reduced.size());
  for (int64_t left = getNumElements(reduced); left > 0;
       --left, advance(step, reduced)) {
    for (const Walker &walker : walkers)
      walker.read(step, lanes[walker.value]);
    for (auto [number, state] : llvm::enumerate(carried))
      std::memcpy(&lanes[numInputs + number], &state, count * sizeof(int64_t));
    for (const auto &[operation, operands, result] : operations)
      overflowed |= operation.run(operands, *result, count);
    for (auto [state, next] : llvm::zip(carried, body.results))
      std::memcpy(&state, &lanes[next], count * sizeof(int64_t));
  }
  return overflowed;
}

bool BodyRunner::run(int64_t begin, int64_t end, ScalarType type,
                     uint8_t *bytes) {
  bool overflowed = false;
  Index point = delinearize(begin, shape);
  for (int64_t done = begin; done < end; done += ScalarLanes::kCount) {
    int count = std::min<int64_t>(end - done, ScalarLanes::kCount);
    for (Walker &walker : walkers)
      walker.starts.clear();
    for (int lane = 0; lane < count; ++lane, advance(point, shape))
      for (Walker &walker : walkers)
        walker.starts.push_back(walker.at(point));
    overflowed |= runLanes(count);
    store(carried.empty() ? lanes[body.results.front()] : carried.front(),
          count, type, &bytes[done * getByteSize(type)]);
  }
  return overflowed;
}

BodyResult tile::runBody(const ElementBody &body, ArrayRef<HostTensor> inputs,
                         ArrayRef<int64_t> shape) {
  ScalarType type = getTypes(body, inputs)[body.results.front()];
  std::vector<uint8_t> bytes(getNumElements(shape) * getByteSize(type));
  std::atomic<bool> overflowed = false;
  forEachChunk(getNumElements(shape), [&](int64_t begin, int64_t end) {
    if (BodyRunner(body, inputs, shape).run(begin, end, type, bytes.data()))
      overflowed = true;
  });
  return {HostTensor::own(type, shape, std::move(bytes)), overflowed};
}
