//===- MatchActivation.cpp - Knows an activation by its values ------------===//

#include "Activations.h"
#include "Evaluate.h"
#include "Recognizer.h"

#include "tile/Target/FloatFormats.h"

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

static bool agreesAt(const Activation &activation, const ScalarBody &body,
                     ArrayRef<float> inputs) {
  return llvm::all_of(
      llvm::zip_equal(inputs, evaluate<float>(body, inputs)), [&](auto point) {
        auto [x, y] = point;
        float expected = activation.function(x);
        return std::abs(y - expected) <=
               activation.tolerance * std::min(std::abs(x), 1.0F) +
                   kRoundingError * std::max(std::abs(x), std::abs(expected));
      });
}

/// Tries every input that the kernel can be given, so a function that differs
/// anywhere, such as a clipped GELU, is never taken for the activation.
static bool agrees(const Activation &activation, const ScalarBody &body) {
  constexpr uint16_t kInfinityBits = 0x7C00, kSignBit = 0x8000;
  if (!agreesAt(activation, body, {-2, -0.5, 1}))
    return false;
  // The kernel would drop a guard against these.
  if (llvm::any_of(evaluate<float>(body, {NAN, INFINITY, -INFINITY}),
                   [](float y) { return std::isfinite(y); }))
    return false;
  std::vector<uint16_t> halves;
  for (uint16_t bits = 0; bits < kInfinityBits; ++bits)
    halves.insert(halves.end(), {bits, uint16_t(bits | kSignBit)});
  std::vector<float> inputs(halves.size());
  decodeFloats(ScalarType::F16, reinterpret_cast<uint8_t *>(halves.data()),
               inputs);
  return agreesAt(activation, body, inputs);
}

static std::optional<int64_t> findActivation(const ScalarBody &body) {
  for (auto [number, activation] : llvm::enumerate(getActivations()))
    if (agrees(activation, body))
      return number;
  return std::nullopt;
}

/// The F32 code that computes `ops`, last first, from `input`.
static ScalarBody getFunction(ArrayRef<Node *> ops, Node *input) {
  ScalarBody body;
  llvm::DenseMap<Node *, ScalarValue> values;
  values[input] = body.load(ScalarType::F32, 1);
  auto lookUp = [&](Node *node) {
    if (node->kind != Kind::Constant)
      return values.at(node);
    return isFloat(node->type) ? body.constantFloat(ScalarType::F32, node->real)
                               : body.constantInt(node->type, node->integer);
  };
  for (Node *node : llvm::reverse(ops)) {
    auto operands = llvm::map_to_vector(node->operands, lookUp);
    ScalarType type = isFloat(node->type) ? ScalarType::F32 : node->type;
    values[node] = body.result =
        node->isCast() ? operands[0] : body.apply(node->op, type, operands);
  }
  return body;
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
    ScalarBody function = getFunction(ops, input);
    auto [verdict, isNew] = verdicts.try_emplace(function.str());
    if (isNew)
      verdict->second = findActivation(function);
    if (verdict->second)
      return graph.get({.kind = Kind::Activation,
                        .type = ScalarType::F16,
                        .size = node->size,
                        .operands = {input},
                        .integer = *verdict->second});
  }
  return nullptr;
}
