//===- SelectKernels.cpp - Chooses tuned kernels, and with them types -----===//
//
// Narrowing happens only here, and only at the operands of tuned kernels,
// gathers and loops. Everything on the general path keeps the model's types.
//
//===----------------------------------------------------------------------===//

#include "Product.h"
#include "Recognizer.h"
#include "Stages.h"

#include "tile/Target/FloatFormats.h"
#include "tile/Target/Machine.h"

using namespace tile;
using namespace tile::importer;
using enum ScalarType;

/// A further stage of a reduction costs about as much as this many elements.
constexpr int64_t kShortestRun = 24;
/// Undivided, a softmax's row sums to as much as its length. With this many
/// keys, its F16 product with values up to 63 is still finite.
constexpr int64_t kMostUndividedKeys = 1024;
/// A mean has a gain of 1 but for rounding, and the shortest sum one of 2.
constexpr double kLargestNarrowGain = 1.5;

namespace {
class Selector {
public:
  Selector(Graph &from, Graph &to, bool narrow)
      : recognizer(from, narrow), from(from), graph(to), narrow(narrow) {}

  SmallVector<Node *> run(ArrayRef<Node *> results) {
    // Going in order keeps the model's order, and the recursion shallow.
    for (Node *node : match(results))
      rebuild(node);
    return llvm::map_to_vector(results, [&](Node *n) { return rebuild(n); });
  }

private:
  struct Uses {
    int all = 0;
    /// By nodes that become maps or reduces whatever their operands are.
    int general = 0;
  };

  std::vector<Node *> match(ArrayRef<Node *> results);
  void keepScoresWide(Node *scores);
  bool sumsSquares(Node *gemm);
  double findGain(Node *node);
  Node *rebuild(Node *node);
  Node *build(Node *node, Definition definition);
  Node *buildGemm(Node *node, Definition gemm);
  Node *buildScores(Node *scores, int64_t width);
  Node *buildAdd(Node *node, ArrayRef<Node *> operands);
  Node *buildReduce(ScalarOp op, Node *operand, int64_t width);
  Node *padRuns(ScalarOp op, Node *operand, int64_t width, int64_t wider);
  Node *buildRepeat(Definition repeat);
  Node *saturate(Node *node);
  Node *store(Node *node, ScalarType type) {
    return graph.convert(type == F16 && node->fromHuge ? saturate(node) : node,
                         type);
  }
  bool mayNarrow(Node *node) const {
    return narrow && isFloat(node->type) && !node->fromSum && !node->fromHuge;
  }

  Recognizer recognizer;
  Graph &from;
  Graph &graph;
  bool narrow;
  /// For each node that is needed, itself or the kernel that stands for it.
  llvm::DenseMap<Node *, Node *> matches;
  llvm::DenseMap<Node *, Uses> uses;
  llvm::DenseSet<Node *> narrowCarried;
  /// The elementwise steps that lead to a softmax's scores.
  llvm::DenseSet<Node *> scoreSteps;
  llvm::DenseMap<Node *, double> gains;
  llvm::DenseMap<Node *, Node *> rebuilt;
};
} // namespace

/// Works from the results upwards, so that the largest pattern wins. Returns
/// the nodes that are still needed, in order.
std::vector<Node *> Selector::match(ArrayRef<Node *> results) {
  std::vector<Node *> needed;
  auto require = [&](Node *node) {
    if (uses[node].all++ == 0)
      needed.push_back(node);
  };
  llvm::for_each(results, require);
  for (size_t next = 0; next < needed.size(); ++next) {
    Node *node = recognizer.recognize(needed[next]);
    matches[needed[next]] = node;
    bool general = node->kind == Kind::Reduce || node->kind == Kind::Fold ||
                   (node->kind == Kind::Scalar && !node->is(ScalarOp::AddF));
    for (Node *operand : node->operands) {
      require(operand);
      uses[operand].general += general;
    }
  }
  for (Node *node : needed) {
    if (node->kind == Kind::SoftmaxExp)
      keepScoresWide(node->operands[0]);
    size_t count = node->kind == Kind::Repeat ? node->operands.size() / 3 : 0;
    for (size_t number = 0; number < count; ++number)
      if (mayNarrow(matches.at(node->operands[count + number])))
        narrowCarried.insert(node->operands[2 * count + number]);
  }
  llvm::sort(needed, [](Node *a, Node *b) { return a->id < b->id; });
  return needed;
}

/// Any addend of `scores` may be a mask or an offset that F16 cannot add.
void Selector::keepScoresWide(Node *scores) {
  SmallVector<Node *> pending = {scores};
  while (!pending.empty()) {
    Node *node = matches.at(pending.pop_back_val());
    bool elementwise =
        node->kind == Kind::Scalar || node->kind == Kind::Add || node->isView();
    if (elementwise && scoreSteps.insert(node).second)
      llvm::append_range(pending, node->operands);
  }
}

/// Whether `gemm` multiplies squares by a vector, or a vector by itself.
bool Selector::sumsSquares(Node *gemm) {
  Node *lhs = gemm->operands[0], *rhs = gemm->operands[1];
  bool oneRow = gemm->shape[1] == 1, oneColumn = gemm->shape[3] == 1;
  return (oneColumn && Product(from, lhs).getOnly(2)) ||
         (oneRow && Product(from, rhs).getOnly(2)) ||
         (oneRow && oneColumn && lhs == rhs);
}

/// How many times larger than its terms an F32 sum may have made `node`, given
/// the gains of its operands. Zero if no sum shows in its size.
double Selector::findGain(Node *node) {
  using enum ScalarOp;
  if (node->type != F32 || node->operands.empty())
    return 0;
  double gain = 0;
  for (Node *operand : node->operands)
    gain = std::max(gain, gains.lookup(operand));
  Node *first = node->operands.front(), *last = node->operands.back();
  if (node->isView() || node->kind == Kind::Gather)
    return gain;
  if (node->kind == Kind::Gemm)
    return sumsSquares(node) ? double(node->shape[2]) : gain;
  if (node->kind == Kind::Reduce) {
    // Weights set the size of their sum, as they do in a GEMM.
    bool weighted =
        first->is(MulF) && llvm::any_of(first->operands, [](Node *factor) {
          return factor->isParameter;
        });
    return node->op == AddF && !weighted
               ? double(node->width) * std::max(gain, 1.0)
               : gain;
  }
  if (node->is(DivF))
    return last->kind == Kind::Constant ? gain / std::abs(last->real) : 0;
  if (node->is(MulF)) {
    for (Node *factor : node->operands)
      if (factor->kind == Kind::Constant)
        gain *= std::abs(factor->real);
    return gain;
  }
  bool keepsSize = llvm::is_contained(
      {AddF, SubF, NegF, AbsF, MaximumF, MaxNumF, MinimumF, MinNumF, Select},
      node->op);
  return keepsSize ? gain : 0;
}

Node *Selector::rebuild(Node *node) {
  if (Node *done = rebuilt.lookup(node))
    return done;
  Definition definition = *matches.at(node);
  for (Node *&operand : definition.operands)
    operand = rebuild(operand);
  gains[node] = findGain(matches.at(node));
  graph.location = node->location;
  Node *result = build(node, std::move(definition));
  return rebuilt[node] = result;
}

Node *Selector::saturate(Node *node) {
  Node *low = graph.real(F32, node->size, -kLargestF16);
  Node *high = graph.real(F32, node->size, kLargestF16);
  return graph.binary(ScalarOp::MinimumF,
                      graph.binary(ScalarOp::MaximumF, node, low), high);
}

/// Whether `scores` are F16 values, perhaps scaled down, of which a mask
/// replaces some by one number. Saturating that number keeps the order of a
/// row.
static bool isPlainlyMasked(Graph &graph, Node *scores, int64_t width) {
  Term term = graph.decompose(scores);
  if (term.op != ScalarOp::Select)
    return false;
  Node *kept = term.operands[1], *fill = term.operands[2];
  if (isUniform(kept, 1, width))
    std::swap(kept, fill);
  Product product(graph, kept);
  Node *only = product.getOnly(1);
  return only && only->type == F16 && std::abs(product.coefficient) <= 1 &&
         isUniform(fill, 1, width);
}

/// Narrows scores that were computed in F32. Only their distances from the
/// row's maximum matter, and F16 holds those that count whatever the masks
/// were.
Node *Selector::buildScores(Node *scores, int64_t width) {
  Node *root = scores;
  while (root->isView())
    root = root->operands[0];
  if (scores->type == F16 || root->kind == Kind::Source)
    return store(scores, F16);
  if (isPlainlyMasked(graph, scores, width))
    return graph.convert(saturate(scores), F16);
  Node *top =
      graph.stretch(buildReduce(ScalarOp::MaximumF, scores, width), width);
  return graph.convert(saturate(graph.binary(ScalarOp::SubF, scores, top)),
                       F16);
}

Node *Selector::buildGemm(Node *node, Definition gemm) {
  bool staysWide = narrow && gains.lookup(node) > kLargestNarrowGain;
  if (narrow && !staysWide)
    gemm.type = F16;
  for (Node *&operand : gemm.operands)
    operand = store(operand, gemm.type);
  if (staysWide) {
    Node *product = graph.get(std::move(gemm));
    product->fromSum = true;
    return product;
  }
  Node *lhs = gemm.operands[0];
  if (lhs->kind != Kind::SoftmaxDivide || lhs->width != gemm.shape[2] ||
      lhs->width > kMostUndividedKeys)
    return graph.get(std::move(gemm));

  // Dividing rows commutes with the product, which in attention is the smaller.
  gemm.operands[0] = lhs->operands[0];
  Definition divide = *lhs;
  divide.size = gemm.size;
  divide.width = gemm.shape[3];
  divide.operands[0] = graph.get(std::move(gemm));
  return graph.get(std::move(divide));
}

/// An Add for `node`, unless a map has to run there in any case.
Node *Selector::buildAdd(Node *node, ArrayRef<Node *> operands) {
  if (node->inFold || (node->type == F32 && scoreSteps.contains(node)))
    return nullptr;
  for (auto [before, operand] :
       llvm::zip(matches.at(node)->operands, operands)) {
    bool fusible = operand->kind == Kind::Scalar && !operand->isCast() &&
                   uses[before].all == 1;
    bool spread = operand->kind == Kind::Constant
                      ? uses[node].general > 0
                      : operand->kind == Kind::Strided && operand->size > 1 &&
                            operand->access.strides.back() == 0;
    if (fusible || spread || (node->type != F16 && !mayNarrow(operand)))
      return nullptr;
  }
  auto repeats = [](Node *operand) {
    return operand->kind == Kind::Constant ||
           llvm::is_contained(operand->access.strides, 0);
  };
  Node *lhs = operands[0], *rhs = operands[1];
  if (repeats(lhs) || (lhs->isParameter && !repeats(rhs)))
    std::swap(lhs, rhs);
  if (repeats(lhs))
    return nullptr;
  return graph.get(
      {Kind::Add, F16, node->size, {store(lhs, F16), store(rhs, F16)}});
}

/// Lengthens each run of `width` with elements that `op` ignores.
Node *Selector::padRuns(ScalarOp op, Node *operand, int64_t width,
                        int64_t wider) {
  int64_t rows = operand->size / width, size = rows * wider;
  Node *row = graph.iota(Strides::digit({rows, wider}, 0));
  Node *column = graph.iota(Strides::digit({rows, wider}, 1));
  Node *padded = graph.read(operand, {rows, width}, {row, column}, size);
  Node *neutral = graph.getNeutral(op, operand->type, size);
  if (neutral->isConstant(0))
    return padded;
  return graph.select(graph.compare(ScalarOp::CmpISLT, column, width), padded,
                      neutral);
}

/// One worker reduces one run, so a few long runs are reduced in stages.
Node *Selector::buildReduce(ScalarOp op, Node *operand, int64_t width) {
  int64_t ideal =
      std::max(kShortestRun, operand->size / (kNumTiles * kNumWorkers));
  if (width <= 2 * ideal)
    return graph.reduce(op, operand, width);
  int64_t run = 2 * ideal;
  while (run >= ideal / 2 && width % run != 0)
    --run;
  if (run < ideal / 2) {
    run = ideal;
    operand = padRuns(op, operand, width, llvm::alignTo(width, run));
  }
  return buildReduce(op, graph.reduce(op, operand, run),
                     llvm::divideCeil(width, run));
}

Node *Selector::buildRepeat(Definition repeat) {
  size_t count = repeat.operands.size() / 3;
  for (auto [number, operand] : llvm::enumerate(repeat.operands))
    operand = store(operand, repeat.operands[2 * count + number % count]->type);
  return graph.get(std::move(repeat));
}

Node *Selector::build(Node *node, Definition definition) {
  MutableArrayRef<Node *> operands = definition.operands;
  switch (definition.kind) {
  case Kind::Strided:
    return graph.view(operands[0], definition.access);
  case Kind::Scalar:
    if (definition.op == ScalarOp::AddF)
      if (Node *add = buildAdd(node, operands))
        return add;
    return graph.scalar(definition.op, definition.type, operands);
  case Kind::Gemm:
    return buildGemm(node, std::move(definition));
  case Kind::Reduce:
    return buildReduce(definition.op, operands[0], definition.width);
  case Kind::Repeat:
    return buildRepeat(std::move(definition));
  case Kind::Gather:
    if (mayNarrow(operands[0]))
      operands[0] = store(operands[0], F16);
    [[fallthrough]];
  case Kind::Padded:
  case Kind::Member:
    definition.type = operands[0]->type;
    break;
  case Kind::SoftmaxExp:
    operands[0] = buildScores(operands[0], definition.width);
    break;
  case Kind::Add:
  case Kind::Gelu:
  case Kind::LayerNorm:
    for (Node *&operand : operands)
      operand = store(operand, F16);
    break;
  case Kind::Carried:
    if (narrowCarried.contains(node))
      definition.type = F16;
    break;
  case Kind::Result:
    definition.type = operands[0]->operands[definition.integer]->type;
    break;
  default:
    break;
  }
  return graph.get(std::move(definition));
}

SmallVector<Node *> importer::selectKernels(Graph &from,
                                            ArrayRef<Node *> results, Graph &to,
                                            bool narrow) {
  return Selector(from, to, narrow).run(results);
}
