//===- SelectKernels.cpp - Chooses library kernels and their types --------===//
//
// Narrowing happens only here, and only at the operands of library kernels,
// gathers and loops. Everything on the general path keeps the model's types.
//
//===----------------------------------------------------------------------===//

#include "Ranges.h"
#include "Recognizer.h"
#include "Stages.h"

using namespace tile;
using namespace tile::importer;
using enum ScalarType;

namespace {
class Selector {
public:
  Selector(Graph &from, Graph &to, bool narrow)
      : recognizer(from, narrow), gains(from), graph(to), narrow(narrow) {}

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
  Node *rebuild(Node *node);
  Node *build(Node *node, Definition definition);
  Node *buildGemm(Node *node, Definition gemm);
  Node *buildAdd(Node *node, ArrayRef<Node *> operands);
  Node *buildRepeat(Definition repeat);
  Node *store(Node *node, ScalarType type) {
    return type == F16 ? toHalf(graph, node) : graph.convert(node, type);
  }
  bool mayNarrow(Node *node) const {
    return narrow && isFloat(node->type) && !node->fromSum && !node->fromHuge;
  }

  Recognizer recognizer;
  Gains gains;
  Graph &graph;
  bool narrow;
  /// For each node that is needed, itself or the kernel that stands for it.
  llvm::DenseMap<Node *, Node *> matches;
  llvm::DenseMap<Node *, Uses> uses;
  llvm::DenseSet<Node *> narrowCarried;
  /// The elementwise steps that lead to a softmax's scores.
  llvm::DenseSet<Node *> scoreSteps;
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

Node *Selector::rebuild(Node *node) {
  if (Node *done = rebuilt.lookup(node))
    return done;
  Definition definition = *matches.at(node);
  for (Node *&operand : definition.operands)
    operand = rebuild(operand);
  gains.add(node, matches.at(node));
  graph.location = node->location;
  Node *result = build(node, std::move(definition));
  return rebuilt[node] = result;
}

Node *Selector::buildGemm(Node *node, Definition gemm) {
  bool staysWide = narrow && gains.isLarge(node);
  if (narrow && !staysWide)
    gemm.type = F16;
  for (Node *&operand : gemm.operands)
    operand = graph.convert(operand, gemm.type);
  Node *product = graph.get(std::move(gemm));
  product->fromSum |= staysWide;
  return product;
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
    return reduceInStages(graph, definition.op, operands[0], definition.width);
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
    operands[0] = scoresToHalf(graph, operands[0], definition.width);
    break;
  case Kind::Activation:
    operands[0] = activationInputToHalf(graph, operands[0]);
    break;
  case Kind::Add:
    for (Node *&operand : operands)
      operand = store(operand, F16);
    break;
  case Kind::LayerNorm:
    for (Node *&operand : operands)
      operand = graph.convert(operand, F16);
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
