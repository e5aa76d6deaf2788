//===- MatchActivation.cpp - Knows an activation by its values ------------===//

#include "Activations.h"
#include "Emitter.h"
#include "Recognizer.h"

#include "tile/Dialect/Mid/IR/ScalarEvaluator.h"
#include "tile/Target/Layout/FloatFormats.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <bit>
#include <cmath>
#include <set>

using namespace tile;
using namespace tile::importer;
using enum ScalarOp;

/// The longest spelling that is tried, in ops.
constexpr size_t kLongestSpelling = 160;
/// How many of the values that a node is a function of are tried as its input.
constexpr int kMostInputs = 4;
/// The relative error of a few steps in F32.
constexpr float kRoundingError = 1e-6F;

namespace {
/// The F32 code that computes some nodes, last first, from one input.
class Function {
public:
  Function(ArrayRef<Node *> ops, Node *input);
  std::vector<float> operator()(ArrayRef<float> inputs);

private:
  mlir::Block body;
  mlir::Value result;
};
} // namespace

Function::Function(ArrayRef<Node *> ops, Node *input) {
  mlir::Location location = input->location;
  mlir::OpBuilder builder(location.getContext());
  builder.setInsertionPointToEnd(&body);
  auto getType = [&](Node *node) {
    return mid::getElementType(builder.getContext(), isFloat(node->type)
                                                         ? ScalarType::F32
                                                         : node->type);
  };
  llvm::DenseMap<Node *, mlir::Value> values;
  values[input] = body.addArgument(builder.getF32Type(), location);
  auto lookUp = [&](Node *node) -> mlir::Value {
    if (node->kind != Kind::Constant)
      return values.at(node);
    return mlir::arith::ConstantOp::create(builder, location,
                                           getNumber(node, getType(node)));
  };
  for (Node *node : llvm::reverse(ops)) {
    auto operands = llvm::map_to_vector(node->operands, lookUp);
    values[node] = result = node->isCast()
                                ? operands[0]
                                : createScalarOp(builder, location, node->op,
                                                 getType(node), operands);
  }
}

std::vector<float> Function::operator()(ArrayRef<float> inputs) {
  mid::ScalarEvaluator lanes(body);
  std::vector<float> outputs;
  while (!inputs.empty()) {
    ArrayRef<float> some = inputs.take_front(mid::Lanes::kCount);
    llvm::copy(some, lanes[body.getArgument(0)].floats);
    lanes.run(some.size());
    llvm::append_range(outputs, ArrayRef(lanes[result].floats, some.size()));
    inputs = inputs.drop_front(some.size());
  }
  return outputs;
}

static bool agreesAt(const Activation &activation, Function &function,
                     ArrayRef<float> inputs) {
  return llvm::all_of(
      llvm::zip_equal(inputs, function(inputs)), [&](auto point) {
        auto [x, y] = point;
        float expected = activation.function(x);
        return std::abs(y - expected) <=
               activation.tolerance * std::min(std::abs(x), 1.0F) +
                   kRoundingError * std::max(std::abs(x), std::abs(expected));
      });
}

/// Tries every input that the kernel can be given, so a function that differs
/// anywhere, such as a clipped GELU, is never taken for the activation.
static bool agrees(const Activation &activation, Function &function) {
  constexpr uint16_t kInfinityBits = 0x7C00, kSignBit = 0x8000;
  if (!agreesAt(activation, function, {-2, -0.5, 1}))
    return false;
  // The kernel would drop a guard against these.
  if (llvm::any_of(function({NAN, INFINITY, -INFINITY}),
                   [](float y) { return std::isfinite(y); }))
    return false;
  std::vector<uint16_t> halves;
  for (uint16_t bits = 0; bits < kInfinityBits; ++bits)
    halves.insert(halves.end(), {bits, uint16_t(bits | kSignBit)});
  std::vector<float> inputs(halves.size());
  decodeFloats(ScalarType::F16, reinterpret_cast<uint8_t *>(halves.data()),
               inputs);
  return agreesAt(activation, function, inputs);
}

static std::optional<int64_t> findActivation(Function &function) {
  for (auto [number, activation] : llvm::enumerate(getActivations()))
    if (agrees(activation, function))
      return number;
  return std::nullopt;
}

/// A text that is the same for equal functions, whatever their input.
static std::string spell(ArrayRef<Node *> ops) {
  std::string text;
  llvm::raw_string_ostream os(text);
  for (Node *node : ops) {
    os << ';' << int(node->op) << ' ' << int(node->type);
    for (Node *operand : node->operands) {
      if (operand->kind == Kind::Constant)
        os << " =" << std::bit_cast<uint32_t>(operand->real) << ' '
           << operand->integer << ' ' << int(operand->type);
      else
        os << " %" << llvm::find(ops, operand) - ops.begin();
    }
  }
  return text;
}

Node *Recognizer::matchActivation(Node *node) {
  // Expanding the latest node first, a lone survivor is all that the rest read.
  auto isLater = [](Node *a, Node *b) { return a->id > b->id; };
  std::set<Node *, decltype(isLater)> pending = {node};
  SmallVector<Node *> ops;
  for (int tried = 0; tried < kMostInputs && ops.size() < kLongestSpelling;) {
    Node *latest = pending.extract(pending.begin()).value();
    if (latest->kind != Kind::Scalar || latest->is(Bitcast))
      return nullptr;
    ops.push_back(latest);
    for (Node *operand : latest->operands)
      if (operand->kind != Kind::Constant)
        pending.insert(operand);
    Node *input = *pending.begin();
    if (pending.size() > 1 || !mayBeHalf(input))
      continue;
    ++tried;
    auto [verdict, isNew] = verdicts.try_emplace(spell(ops));
    if (isNew) {
      Function function(ops, input);
      verdict->second = findActivation(function);
    }
    if (verdict->second)
      return graph.get({.kind = Kind::Activation,
                        .type = ScalarType::F16,
                        .size = node->size,
                        .operands = {input},
                        .integer = *verdict->second});
  }
  return nullptr;
}
