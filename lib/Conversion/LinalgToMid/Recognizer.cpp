//===- Recognizer.cpp - Finds GELU, layernorm and softmax -----------------===//
//
// A GELU is known by its values. Layernorm and softmax are known by their
// factors, in whatever order and grouping those are multiplied.
//
//===----------------------------------------------------------------------===//

#include "Evaluate.h"
#include "Stages.h"

#include "tile/Target/FloatFormats.h"

#include <cmath>
#include <numbers>
#include <set>

using namespace tile;
using namespace tile::importer;
using enum ScalarOp;

Node *Recognizer::recognize(Node *node) {
  if (node->kind != Kind::Scalar || node->inFold || !mayBeHalf(node))
    return node;
  graph.location = node->location;
  for (auto match : {&Recognizer::matchHalfGemm, &Recognizer::matchLayerNorm,
                     &Recognizer::matchSoftmax, &Recognizer::matchGelu})
    if (Node *kernel = (this->*match)(node))
      return kernel;
  return node;
}

/// Frontends write an F16 product as an F32 one that is rounded at once.
Node *Recognizer::matchHalfGemm(Node *node) {
  if (!node->is(TruncF) || node->operands[0]->kind != Kind::Gemm)
    return nullptr;
  Definition gemm = *node->operands[0];
  gemm.type = ScalarType::F16;
  return mayBeHalf(gemm.operands[0]) && mayBeHalf(gemm.operands[1])
             ? graph.get(std::move(gemm))
             : nullptr;
}

//===----------------------------------------------------------------------===//
// GELU
//===----------------------------------------------------------------------===//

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

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

namespace {
struct Factor {
  Node *node;
  double power;
};

/// A number times powers of nodes.
class Product {
public:
  Product(Graph &graph, Node *node, double power = 1) : graph(&graph) {
    multiply(node, power);
  }

  /// Multiplies by a power of `node`, which is split into its own factors.
  void multiply(Node *node, double power);

  /// The only factor, if it has this power.
  Node *getOnly(double power) const {
    return factors.size() == 1 && factors[0].power == power ? factors[0].node
                                                            : nullptr;
  }

  /// Whether the two agree but for the rounding of constants to `type`.
  bool equals(Product other, ScalarType type) const {
    for (auto [node, power] : factors)
      other.include(node, -power);
    double tolerance = type == ScalarType::F16 ? 5e-4 : 1e-6;
    return std::abs(other.coefficient / coefficient - 1) <= tolerance &&
           llvm::all_of(other.factors, [](Factor f) { return f.power == 0; });
  }

  double coefficient = 1;
  SmallVector<Factor, 4> factors;

private:
  void include(Node *node, double power) {
    for (Factor &factor : factors)
      if (graph->stripRounding(factor.node) == graph->stripRounding(node)) {
        factor.power += power;
        return;
      }
    factors.push_back({node, power});
  }

  Graph *graph;
  /// How many more nodes may be split.
  int budget = 32;
};
} // namespace

void Product::multiply(Node *node, double power) {
  if (node->kind == Kind::Constant) {
    coefficient *= std::pow(node->real, power);
    return;
  }
  auto [op, operands] = budget-- > 0 ? graph->decompose(node) : Term();
  if (op == MulF || op == DivF) {
    multiply(operands[0], power);
    multiply(operands[1], op == MulF ? power : -power);
  } else if (op == Sqrt || op == Rsqrt) {
    include(operands[0], op == Sqrt ? power / 2 : -power / 2);
  } else if (op == PowF && operands[1]->kind == Kind::Constant) {
    include(operands[0], power * operands[1]->real);
  } else {
    include(node, power);
  }
}

/// The Reduce whose sums `node` repeats along the rows that they came from.
static Node *getRowSum(Graph &graph, Node *node) {
  node = graph.stripRounding(node);
  Node *sum = node->kind == Kind::Strided ? node->operands[0] : node;
  bool isSum = sum->kind == Kind::Reduce && sum->op == AddF;
  return isSum && graph.stretch(sum, sum->width) == node ? sum : nullptr;
}

/// The product whose mean along each row is `node`. Sets `width` if it is 0.
static std::optional<Product> getAveraged(Graph &graph, Node *node,
                                          int64_t &width) {
  Product mean(graph, node);
  Node *sum = mean.getOnly(1) ? getRowSum(graph, mean.getOnly(1)) : nullptr;
  if (!sum || (width != 0 && width != sum->width))
    return std::nullopt;
  width = sum->width;
  Product averaged(graph, sum->operands[0]);
  averaged.coefficient *= mean.coefficient * double(width);
  return averaged;
}

/// If `node` is `op` of a constant and another value, replaces it by the other
/// value and returns the constant.
static Node *peelConstant(Graph &graph, Node *&node, ScalarOp op) {
  Term term = graph.decompose(node);
  for (int side : {0, 1})
    if (term.op == op && term.operands[side]->kind == Kind::Constant) {
      node = term.operands[1 - side];
      return term.operands[side];
    }
  return nullptr;
}

//===----------------------------------------------------------------------===//
// Layernorm
//===----------------------------------------------------------------------===//

/// The kernel takes rows whose width is a multiple of this.
constexpr int64_t kLayerNormGrain = 4;

static bool isMeanOf(Graph &graph, Node *node, Node *x, double power,
                     int64_t &width) {
  std::optional<Product> averaged = getAveraged(graph, node, width);
  return averaged && averaged->equals(Product(graph, x, power), x->type);
}

/// The `x` of `x - mean(x)`.
static Node *getCentred(Graph &graph, Node *node, int64_t &width) {
  auto [op, operands] = graph.decompose(node);
  return op == SubF && isMeanOf(graph, operands[1], operands[0], 1, width)
             ? operands[0]
             : nullptr;
}

static bool isVarianceOf(Graph &graph, Node *node, Node *x, int64_t width) {
  for (ScalarOp maximum : {MaximumF, MaxNumF}) {
    Node *inner = node, *bound = peelConstant(graph, inner, maximum);
    if (bound && bound->isConstant(0))
      node = inner;
  }
  if (auto [op, operands] = graph.decompose(node); op == SubF) {
    // mean(x^2) - mean(x)^2
    Product square(graph, operands[1]);
    Node *sum = square.getOnly(2) ? getRowSum(graph, square.getOnly(2)) : nullptr;
    if (!sum || sum->width != width)
      return false;
    Product averaged(graph, sum->operands[0]);
    averaged.coefficient *= std::sqrt(square.coefficient) * double(width);
    return averaged.equals(Product(graph, x), x->type) &&
           isMeanOf(graph, operands[0], x, 2, width);
  }
  std::optional<Product> square = getAveraged(graph, node, width);
  Node *deviation = square ? square->getOnly(2) : nullptr;
  Node *centred = deviation ? getCentred(graph, deviation, width) : nullptr;
  return centred && graph.stripRounding(centred) == graph.stripRounding(x) &&
         square->equals(Product(graph, deviation, 2), x->type);
}

/// Matches `(x - mean) / sqrt(variance + epsilon) * scale + shift`.
Node *Recognizer::matchScaledNorm(Node *scaled, Node *shift) {
  Product product(graph, scaled);
  Node *x = nullptr, *variance = nullptr;
  int64_t width = 0;
  SmallVector<Node *> scales;
  for (auto [node, power] : product.factors) {
    int64_t found = 0;
    if (power == -0.5 && !variance)
      variance = node;
    else if (power != 1)
      return nullptr;
    else if (Node *centred = x ? nullptr : getCentred(graph, node, found))
      std::tie(x, width) = std::pair(centred, found);
    else
      scales.push_back(node);
  }
  if (!x || !variance || !mayBeHalf(x) || width % kLayerNormGrain != 0)
    return nullptr;
  Node *addend = peelConstant(graph, variance, AddF);
  float epsilon = addend ? addend->real : 0;
  auto isRow = [&](Node *node) { return isUniform(node, width, node->size); };
  if (!std::isfinite(epsilon) || epsilon < 0 || !isRow(shift) ||
      !llvm::all_of(scales, isRow) || !isVarianceOf(graph, variance, x, width))
    return nullptr;

  Node *scale = graph.real(ScalarType::F32, width, product.coefficient);
  for (Node *factor : scales)
    scale = graph.binary(MulF, scale, graph.takeFront(factor, width));
  return graph.get({.kind = Kind::LayerNorm,
                    .type = ScalarType::F16,
                    .size = x->size,
                    .operands = {x, scale, graph.takeFront(shift, width)},
                    .width = width,
                    .real = epsilon});
}

Node *Recognizer::matchLayerNorm(Node *node) {
  auto [op, operands] = graph.decompose(node);
  if (op != AddF)
    return matchScaledNorm(node, graph.real(ScalarType::F16, node->size, 0));
  Node *norm = matchScaledNorm(operands[0], operands[1]);
  return norm ? norm : matchScaledNorm(operands[1], operands[0]);
}

//===----------------------------------------------------------------------===//
// Softmax
//===----------------------------------------------------------------------===//

/// What a mask adds to a score at least. It leaves half of F16's range to the
/// scores themselves.
constexpr float kMaskFloor = -32768;

/// The kernel rounds its scale to F16, and the scale must take `kMaskFloor` to
/// where the exponential is zero.
static bool isUsableScale(double scale) { return scale >= 0x1p-8 && scale <= 0x1p8; }

/// Moves constant factors of `scores`, or of the matrices that it is the
/// product of, into `scale`.
void Recognizer::extractScale(Node *&scores, double &scale) {
  auto extract = [&](Node *&node) {
    Product product(graph, node);
    Node *only = product.getOnly(1);
    if (only && mayBeHalf(only) && isUsableScale(scale * product.coefficient)) {
      scale *= product.coefficient;
      node = only;
    }
  };
  extract(scores);
  if (scores->kind != Kind::Gemm)
    return;
  Definition gemm = *scores;
  llvm::for_each(gemm.operands, extract);
  scores = graph.get(std::move(gemm));
}

/// Matches scores plus a mask that all queries share. The mask is small, so it
/// is cheap to bring it into a range where an F16 add is safe and accurate.
Node *Recognizer::matchKeyMask(Node *scores, int64_t width, double &scale) {
  auto [op, operands] = graph.decompose(scores);
  auto isKeyMask = [&](Node *node) {
    Index places = node->access.getBroadcastBoundaries();
    return !places.empty() && places[places.size() - 2] == width;
  };
  if (op != AddF)
    return nullptr;
  Node *raw = operands[0], *mask = operands[1];
  if (isKeyMask(raw))
    std::swap(raw, mask);
  double total = scale;
  extractScale(raw, total);
  // A parameter here is a bias, which needs no such care.
  if (!isKeyMask(mask) || mask->isParameter || !mayBeHalf(raw) || raw->fromHuge)
    return nullptr;

  auto constant = [&](double value) {
    return graph.real(ScalarType::F32, mask->size, value);
  };
  Node *top = graph.stretch(graph.reduce(MaximumF, mask, width), width);
  mask = graph.binary(MulF, graph.scalar(SubF, ScalarType::F32, {mask, top}),
                      constant(scale / total));
  mask = graph.binary(MaxNumF, mask, constant(kMaskFloor));
  scale = total;
  return graph.get({Kind::Add, ScalarType::F16, raw->size, {raw, mask}});
}

/// Matches `exp(x) / sum(exp(x))`. Subtracting one number from a whole row of
/// `x` changes nothing, so it does not matter whether that is the maximum.
Node *Recognizer::matchSoftmax(Node *node) {
  Product product(graph, node);
  if (product.coefficient != 1 || product.factors.size() != 2)
    return nullptr;
  auto [power, total] = std::minmax(
      product.factors[0], product.factors[1],
      [](const Factor &a, const Factor &b) { return a.power > b.power; });
  Node *sum = getRowSum(graph, total.node);
  auto [op, operands] = graph.decompose(power.node);
  if (power.power != 1 || total.power != -1 || (op != Exp && op != Exp2) ||
      !sum ||
      graph.stripRounding(sum->operands[0]) != graph.stripRounding(power.node))
    return nullptr;

  int64_t width = sum->width;
  double scale = op == Exp ? 1 : std::numbers::ln2;
  Node *scores = operands[0];
  extractScale(scores, scale);
  if (Term term = graph.decompose(scores);
      term.op == SubF && isUniform(term.operands[1], 1, width))
    scores = term.operands[0];
  extractScale(scores, scale);
  if (Node *masked = matchKeyMask(scores, width, scale))
    scores = masked;
  if (!mayBeHalf(scores))
    return nullptr;
  Node *values = graph.get({.kind = Kind::SoftmaxExp,
                            .type = ScalarType::F16,
                            .size = node->size,
                            .operands = {scores},
                            .width = width,
                            .real = float(scale)});
  return graph.get({.kind = Kind::SoftmaxDivide,
                    .type = ScalarType::F16,
                    .size = node->size,
                    .operands = {values, values},
                    .width = width});
}
