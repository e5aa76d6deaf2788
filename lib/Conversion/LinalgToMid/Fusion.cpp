//===- Fusion.cpp - Groups scalar nodes into maps and reduces -------------===//

#include "Stages.h"

#include "tile/Dialect/Mid/IR/MidOps.h"

using namespace tile;
using namespace tile::importer;

using NodeSet = llvm::DenseSet<Node *>;

static bool hasBody(Node *node) {
  return node->kind == Kind::Scalar || node->kind == Kind::Reduce ||
         node->kind == Kind::Fold;
}

/// Whether computing `node` in each body that uses it beats one more call.
static bool isCheapToRepeat(Node *node) {
  return !isSlow(node->op) && llvm::none_of(node->operands, [](Node *operand) {
    return operand->kind == Kind::Scalar;
  });
}

/// Stores what library kernels read, and what bodies or iterations share.
static void storeShared(ArrayRef<Node *> nodes, NodeSet &stored) {
  // The node into whose body each node goes.
  llvm::DenseMap<Node *, Node *> owners;
  for (Node *node : llvm::reverse(nodes)) {
    if (node->isCast() && node->operands[0]->kind == Kind::Source)
      stored.insert(node);
    bool fused = node->kind == Kind::Scalar && !stored.contains(node);
    Node *owner = fused ? owners.at(node) : node;
    for (Node *operand : node->operands) {
      bool shared = owners.try_emplace(operand, owner).first->second != owner ||
                    operand->inLoop != node->inLoop;
      if (!operand->inFold &&
          (!hasBody(node) || (shared && !isCheapToRepeat(operand))))
        stored.insert(operand);
    }
  }
}

/// Roughly how many instructions the worst ops of this kind add when they are
/// legalised. The others take less code in a body than in calls of their own.
static int estimateGrowth(Node *node) {
  return isSlow(node->op) ? 128 : node->type == ScalarType::F16 ? 16 : 0;
}

/// Cuts chains whose code would crowd a tile. The pieces of an unrolled loop
/// then share a kernel. Returns whether there was any.
static bool limitCode(ArrayRef<Node *> nodes, NodeSet &stored) {
  constexpr int kInstructionsPerBody = 4096;
  // The code behind each fused node, until its first user takes it over.
  llvm::DenseMap<Node *, int> pending;
  bool changed = false;
  for (Node *node : nodes) {
    if (node->kind != Kind::Scalar || node->inFold || stored.contains(node))
      continue;
    int code = estimateGrowth(node);
    for (Node *operand : node->operands)
      code += std::exchange(pending[operand], 0);
    if (code >= kInstructionsPerBody)
      changed |= stored.insert(node).second;
    else
      pending[node] = code;
  }
  return changed;
}

/// Stores all that the step of a Fold, up to `last`, computes without its
/// state. Returns whether there was any.
static bool storeStateless(Node *last, NodeSet &stored) {
  bool changed = false;
  for (Node *node : collect(last->operands, [](Node *n) { return n->inFold; }))
    if (node->kind == Kind::Scalar && !node->inFold)
      changed |= stored.insert(node).second;
  return changed;
}

/// Stores nodes that bring too many tensors into a body. Returns the first node
/// for which that does not help, if any.
static Node *limitOperands(ArrayRef<Node *> nodes, NodeSet &stored) {
  llvm::DenseMap<Node *, llvm::SmallSetVector<Node *, 8>> inputs;
  auto isFused = [&](Node *node) {
    return node->kind == Kind::Scalar && !stored.contains(node);
  };
  for (Node *node : llvm::make_filter_range(nodes, hasBody)) {
    llvm::SmallSetVector<Node *, 8> all;
    while (true) {
      Node *widest = nullptr;
      for (Node *operand : node->operands) {
        if (isFused(operand)) {
          all.insert_range(inputs.at(operand));
          if (!operand->inFold &&
              (!widest || inputs.at(operand).size() > inputs.at(widest).size()))
            widest = operand;
        } else if (!isComputedInPlace(operand)) {
          all.insert(operand);
        }
      }
      if (all.size() <= mid::kMaxMapOperands)
        break;
      if (!widest)
        return storeStateless(node, stored) ? nullptr : node;
      stored.insert(widest);
      all.clear();
    }
    inputs[node] = std::move(all);
  }
  return nullptr;
}

mlir::FailureOr<NodeSet> importer::chooseStored(ArrayRef<Node *> results) {
  std::vector<Node *> nodes = collect(results);
  NodeSet stored(llvm::from_range, results);
  storeShared(nodes, stored);
  // The bodies on both sides of a cut may share more.
  if (limitCode(nodes, stored))
    storeShared(nodes, stored);
  // A newly stored node is one more input of bodies that were already counted.
  for (size_t before = 0; before != stored.size();) {
    before = stored.size();
    if (Node *node = limitOperands(nodes, stored))
      return mlir::emitError(node->location)
             << "a reduction's step reads more than " << mid::kMaxMapOperands
             << " tensors";
  }
  return stored;
}
