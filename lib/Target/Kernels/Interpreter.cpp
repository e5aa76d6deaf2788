//===- Interpreter.cpp - Runs generic kernels -----------------------------===//
//
// Each instruction is dispatched once for a whole block of parallel iterations,
// so that the time goes into short, plain loops.
//
//===----------------------------------------------------------------------===//

#include "Interpreter.h"

#include "tile/Target/FloatFormats.h"

#include <bit>

using namespace tile;
using namespace tile::kernels;

std::vector<bool> kernels::findRepeated(const ScalarBody &body) {
  std::vector<bool> repeated(body.instructions.size());
  for (const ScalarAccumulator &accumulator : body.accumulators)
    repeated[accumulator.next] = true;
  for (size_t value = repeated.size(); value-- > 0;)
    if (repeated[value])
      for (ScalarValue operand : body.instructions[value].operands)
        repeated[operand] = true;
  return repeated;
}

/// Steps `index` through `extents` in row-major order; false after the last.
static bool advance(MutableArrayRef<int64_t> index, ArrayRef<int64_t> extents) {
  for (size_t dim = index.size(); dim-- > 0;) {
    if (++index[dim] < extents[dim])
      return true;
    index[dim] = 0;
  }
  return false;
}

/// Calls `visit` with a signed integer as wide as `type`.
template <typename Visit>
static void withBits(ScalarType type, Visit visit) {
  switch (getByteSize(type)) {
  case 1:
    return visit(int8_t{});
  case 2:
    return visit(int16_t{});
  case 4:
    return visit(int32_t{});
  default:
    return visit(int64_t{});
  }
}

namespace {

class Interpreter {
public:
  Interpreter(const GenericKernel &kernel, const Call &call)
      : kernel(kernel), body(kernel.body), call(call),
        repeated(findRepeated(body)), values(body.instructions.size()),
        carried(body.accumulators.size()), positions(kernel.operands.size()),
        indices(kernel.parallel.size()), step(kernel.reduction.size(), 0) {}

  int64_t run() {
    Index point(kernel.parallel.size(), 0);
    for (int64_t left = getNumElements(kernel.parallel); left > 0;
         left -= lanes) {
      int wanted = std::min<int64_t>(left, Block::kMostLanes);
      for (lanes = 0; lanes < wanted;)
        addLanes(point, wanted - lanes);
      runBlock();
    }
    return saturated;
  }

private:
  /// Adds up to `most` iterations of the innermost parallel loop to the block,
  /// from `point` on, and moves `point` past them.
  void addLanes(Index &point, int64_t most) {
    int64_t count = point.empty()
                        ? 1
                        : std::min(most, kernel.parallel.back() - point.back());
    auto fill = [&](Block &block, int64_t first, int64_t stride) {
      for (int64_t i = 0; i < count; ++i)
        block.ints[lanes + i] = first + i * stride;
    };
    for (size_t loop = 0; loop < point.size(); ++loop)
      fill(indices[loop], point[loop], loop + 1 == point.size());
    for (auto [operand, block] : llvm::zip_equal(kernel.operands, positions))
      fill(block,
           std::inner_product(point.begin(), point.end(),
                              operand.strides.begin(), operand.offset),
           point.empty() ? 0 : operand.strides[point.size() - 1]);
    lanes += count;
    if (!point.empty())
      point.back() += count - 1;
    advance(point, kernel.parallel);
  }

  void runBlock() {
    for (auto [accumulator, block] :
         llvm::zip_equal(body.accumulators, carried))
      fillConstant(body.instructions[accumulator.initial], block);
    for (int64_t left = getNumElements(kernel.reduction); left-- > 0;) {
      for (size_t value = 0; value < values.size(); ++value)
        if (left == 0 || repeated[value])
          execute(value);
      for (auto [accumulator, block] :
           llvm::zip_equal(body.accumulators, carried))
        std::memcpy(&block, &values[accumulator.next], lanes * sizeof(int64_t));
      advance(step, kernel.reduction);
    }
    store(values[body.result]);
  }

  void execute(ScalarValue value) {
    const ScalarInstruction &instruction = body.instructions[value];
    int64_t number = instruction.immediate;
    Block &result = values[value];
    switch (instruction.op) {
    case ScalarOp::Constant:
      return fillConstant(instruction, result);
    case ScalarOp::Load:
      return load(number, nullptr, result);
    case ScalarOp::Gather:
      return load(number, &values[instruction.operands[0]], result);
    case ScalarOp::LoopIndex:
      if (size_t(number) < indices.size())
        std::copy_n(indices[number].ints, lanes, result.ints);
      else
        std::fill_n(result.ints, lanes, step[number - indices.size()]);
      return;
    case ScalarOp::Scalar:
      std::fill_n(result.ints, lanes, int32_t(call.scalars[number]));
      return;
    case ScalarOp::Accumulator:
      std::memcpy(&result, &carried[number], lanes * sizeof(int64_t));
      return;
    default:
      saturated += evaluate(body, value, values, lanes);
    }
  }

  void fillConstant(const ScalarInstruction &constant, Block &block) const {
    if (isFloat(constant.type))
      std::fill_n(block.floats, lanes,
                  std::bit_cast<float>(uint32_t(constant.immediate)));
    else
      std::fill_n(block.ints, lanes, constant.immediate);
  }

  /// Loads an operand's current elements, or those `offsets` past them.
  void load(size_t number, const Block *offsets, Block &result) const {
    const GenericOperand &operand = kernel.operands[number];
    int64_t shift = std::inner_product(step.begin(), step.end(),
                                       operand.strides.begin() + indices.size(),
                                       int64_t{0});
    const uint8_t *data = call[number];
    const int64_t *current = positions[number].ints;
    withBits(operand.type, [&]<typename Bits>(Bits) {
      Bits elements[Block::kMostLanes];
      for (int lane = 0; lane < lanes; ++lane) {
        uint64_t position = current[lane] + shift;
        position += offsets ? offsets->ints[lane] : 0;
        if (offsets && position >= uint64_t(operand.size))
          elements[lane] = 0;
        else
          std::memcpy(&elements[lane], data + position * sizeof(Bits),
                      sizeof(Bits));
      }
      if (isFloat(operand.type))
        decodeFloats(operand.type, reinterpret_cast<uint8_t *>(elements),
                     {result.floats, size_t(lanes)});
      else if (operand.type == ScalarType::I1)
        std::transform(elements, elements + lanes, result.ints,
                       [](Bits bits) { return bits != 0 ? -1 : 0; });
      else
        std::copy_n(elements, lanes, result.ints);
    });
  }

  void store(const Block &result) const {
    ScalarType type = kernel.operands[0].type;
    withBits(type, [&]<typename Bits>(Bits) {
      Bits elements[Block::kMostLanes];
      int64_t mask = type == ScalarType::I1 ? 1 : -1;
      if (isFloat(type))
        encodeFloats(type, {result.floats, size_t(lanes)},
                     reinterpret_cast<uint8_t *>(elements));
      else
        std::transform(result.ints, result.ints + lanes, elements,
                       [&](int64_t value) { return value & mask; });
      for (int lane = 0; lane < lanes; ++lane)
        std::memcpy(call[0] + positions[0].ints[lane] * sizeof(Bits),
                    &elements[lane], sizeof(Bits));
    });
  }

  const GenericKernel &kernel;
  const ScalarBody &body;
  const Call &call;
  std::vector<bool> repeated;

  /// One block per instruction, and one per accumulator.
  std::vector<Block> values, carried;
  /// Each operand's element as the reduction starts; each parallel index.
  std::vector<Block> positions, indices;
  /// The indices of the reduction loops.
  Index step;
  int lanes = 0;
  int64_t saturated = 0;
};

} // namespace

int64_t kernels::interpret(const GenericKernel &kernel, const Call &call) {
  return Interpreter(kernel, call).run();
}

void tile::runOnHost(const GenericKernel &kernel, ArrayRef<uint8_t *> buffers) {
  Call call;
  assert(buffers.size() <= call.buffers.size() && "too many operands");
  llvm::copy(buffers, call.buffers.begin());
  interpret(kernel, call);
}
