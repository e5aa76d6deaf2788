//===- MatchGelu.cpp - Knows a GELU by its values -------------------------===//

#include "Evaluate.h"
#include "Recognizer.h"

#include "tile/Target/FloatFormats.h"

#include <cmath>
#include <set>

using namespace tile;
using namespace tile::importer;
using enum ScalarOp;

/// The longest spelling of a GELU that is tried, in ops.
constexpr size_t kLongestGelu = 160;
/// How many of the values that a node is a function of are tried as its input.
constexpr int kMostGeluInputs = 4;
/// Admits both the erf form and constants rounded to 16 bits. The kernel's own
/// error is three times as large.
constexpr float kGeluTolerance = 7e-4F;

static bool isGeluAt(const ScalarBody &body, ArrayRef<float> inputs) {
  return llvm::all_of(
      llvm::zip_equal(inputs, evaluate<float>(body, inputs)), [](auto point) {
        auto [x, y] = point;
        float expected =
            x / 2 * (1 + std::tanh(0.797884583F * (x + 0.044715F * x * x * x)));
        return std::abs(y - expected) <=
               kGeluTolerance * std::min(std::abs(x), 1.0F) +
                   1e-6F * std::abs(x);
      });
}

/// Tries every input that the kernel can be given, so a function that differs
/// anywhere, such as a clipped GELU, is never taken for one.
static bool isGelu(const ScalarBody &body) {
  constexpr uint16_t kInfinityBits = 0x7C00, kSignBit = 0x8000;
  if (!isGeluAt(body, {-2, -0.5, 1}))
    return false;
  std::vector<uint16_t> halves;
  for (uint16_t bits = 0; bits < kInfinityBits; ++bits)
    halves.insert(halves.end(), {bits, uint16_t(bits | kSignBit)});
  std::vector<float> inputs(halves.size());
  decodeFloats(ScalarType::F16, reinterpret_cast<uint8_t *>(halves.data()),
               inputs);
  return isGeluAt(body, inputs);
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

Node *Recognizer::matchGelu(Node *node) {
  // Expanding the latest node first, a lone survivor is all that the rest read.
  auto isLater = [](Node *a, Node *b) { return a->id > b->id; };
  std::set<Node *, decltype(isLater)> pending = {node};
  SmallVector<Node *> ops;
  for (int tried = 0; tried < kMostGeluInputs && ops.size() < kLongestGelu;) {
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
      verdict->second = isGelu(function);
    if (verdict->second)
      return graph.get({Kind::Gelu, ScalarType::F16, node->size, {input}});
  }
  return nullptr;
}
