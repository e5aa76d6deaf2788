//===- Graph.cpp - Nodes, and the views between them ----------------------===//

#include "Graph.h"

#include "tile/Dialect/Mid/IR/MidOps.h"
#include "tile/Target/Layout/FloatFormats.h"

#include "llvm/ADT/SetVector.h"

#include <bit>
#include <cmath>

using namespace tile;
using namespace tile::importer;

static size_t hash(const Definition &definition) {
  return llvm::hash_combine(definition.kind, definition.op, definition.size,
                            definition.tag, definition.integer,
                            std::bit_cast<uint32_t>(definition.real),
                            definition.access.offset, definition.value,
                            llvm::hash_combine_range(definition.operands));
}

static void deriveFlags(Node &node) {
  auto inherits = [&](bool Node::*flag) {
    return llvm::any_of(node.operands, [&](Node *from) { return from->*flag; });
  };
  node.inFold = node.kind == Kind::Accumulator ||
                (node.kind != Kind::Fold && inherits(&Node::inFold));
  node.inLoop = node.kind == Kind::Carried || node.kind == Kind::Member ||
                (node.kind != Kind::Repeat && inherits(&Node::inLoop));
  if (node.kind == Kind::Source)
    node.isParameter =
        mlir::isa<mlir::OpResult>(node.value) || mid::isParameter(node.value);
  else if (node.isView() || node.isCast() || node.kind == Kind::Member)
    node.isParameter =
        inherits(&Node::isParameter) &&
        !(node.is(ScalarOp::ExtF) && isRounded(node.operands[0]));

  if (node.type != ScalarType::F32)
    return;
  bool elementwise = node.isView() || node.kind == Kind::Scalar;
  node.fromSum = node.kind == Kind::Reduce || node.kind == Kind::Fold ||
                 (elementwise && inherits(&Node::fromSum));
  node.fromHuge =
      node.kind == Kind::Constant
          ? std::isfinite(node.real) && std::abs(node.real) > kLargestF16
          : elementwise && inherits(&Node::fromHuge);
}

Node *Graph::get(Definition definition) {
  size_t key = hash(definition);
  for (auto [_, node] : llvm::make_range(nodesByHash.equal_range(key)))
    if (static_cast<Definition &>(*node) == definition)
      return node;
  nodes.push_back({std::move(definition), int(nodes.size()), location});
  deriveFlags(nodes.back());
  return nodesByHash.emplace(key, &nodes.back())->second;
}

Node *Graph::real(ScalarType type, int64_t size, double value) {
  return get({.kind = Kind::Constant,
              .type = type,
              .size = size,
              .real = roundFloat(type, value)});
}

Node *Graph::integer(ScalarType type, int64_t size, int64_t value) {
  int bits = type == ScalarType::I1 ? 1 : 8 * getByteSize(type);
  return get({.kind = Kind::Constant,
              .type = type,
              .size = size,
              .integer = llvm::SignExtend64(value, bits)});
}

Node *Graph::iota(const Strides &values, ScalarType type) {
  Strides access = values.coalesce();
  if (access.ignores(1, access.size()))
    return integer(type, access.size(), access.offset);
  return get({.kind = Kind::Iota,
              .type = type,
              .size = access.size(),
              .access = access});
}

Node *Graph::view(Node *source, const Strides &positions) {
  Strides access = positions.coalesce();
  if (access == Strides::rowMajor(source->size).coalesce())
    return source;
  if (source->kind == Kind::Constant) {
    Definition resized = *source;
    resized.size = access.size();
    return get(std::move(resized));
  }
  if (source->kind == Kind::Iota || source->kind == Kind::Strided)
    if (std::optional<Strides> both = source->access.after(access))
      return source->kind == Kind::Iota ? iota(*both, source->type)
                                        : view(source->operands[0], *both);
  return get({.kind = Kind::Strided,
              .type = source->type,
              .size = access.size(),
              .operands = {source},
              .access = access});
}

Node *Graph::splat(Node *node, int64_t size) {
  return node->size == 1 ? stretch(node, size) : node;
}

Node *Graph::readLinear(Node *source, ArrayRef<int64_t> shape,
                        ArrayRef<Node *> indices, int64_t size) {
  Boundaries boundaries(size);
  for (Node *index : indices) {
    std::optional<Strides> values = getLinearValues(index);
    if (!values || !boundaries.add(values->getBoundaries()))
      return nullptr;
  }
  ViewStep step{ViewStep::Kind::Linear, boundaries.getShape(), {}};
  for (Node *index : indices) {
    Strides values = *getLinearValues(index)->over(step.shape);
    step.indices.push_back({values.offset, values.strides});
  }
  if (View padded = View(shape).append(step); padded.mayPad())
    return source->isConstant(0) ? splat(takeFront(source, 1), size)
                                 : get({.kind = Kind::Padded,
                                        .type = source->type,
                                        .size = size,
                                        .operands = {source},
                                        .view = padded});

  Strides access{0, step.shape, Index(step.shape.size(), 0)};
  for (auto [index, extent] : llvm::zip(step.indices, shape)) {
    access.offset = access.offset * extent + index.offset;
    for (auto [sum, term] : llvm::zip(access.strides, index.coefficients))
      sum = sum * extent + term;
  }
  return view(source, access);
}

Node *Graph::read(Node *source, ArrayRef<int64_t> shape,
                  ArrayRef<Node *> indices, int64_t size) {
  if (Node *linear = readLinear(source, shape, indices, size))
    return linear;

  // Trailing dimensions that are read whole and in order make up the rows.
  int64_t width = 1;
  while (indices.size() > 1) {
    int64_t wider = width * shape.back();
    auto isSameInRow = [&](Node *index) { return isUniform(index, 1, wider); };
    if (size % wider != 0 ||
        indices.back() !=
            iota(Strides::digit({size / wider, shape.back(), width}, 1)) ||
        !llvm::all_of(indices.drop_back(), isSameInRow))
      break;
    width = wider;
    shape = shape.drop_back();
    indices = indices.drop_back();
  }
  Node *row = integer(ScalarType::I64, size, 0);
  for (auto [index, extent] : llvm::zip(indices, shape))
    row = binary(ScalarOp::AddI, binary(ScalarOp::MulI, row, extent), index);
  return get(
      {.kind = Kind::Gather,
       .type = source->type,
       .size = size,
       .operands = {source, convert(takeColumn(row, width), ScalarType::I32)},
       .width = width});
}

/// Finds the digits above `width` that all of `nodes` ignore. If there are any,
/// removes them from the nodes, and returns the view that puts them back into a
/// result with one element per run of `width`.
std::optional<Strides> Graph::dropBroadcasts(MutableArrayRef<Node *> nodes,
                                             int64_t width) {
  auto isArranged = [](Node *node) {
    return node->kind == Kind::Strided || node->kind == Kind::Iota ||
           node->kind == Kind::Constant;
  };
  // Indices alone are cheaper to compute again than to store.
  if (!llvm::all_of(nodes, isArranged) ||
      llvm::none_of(nodes, [](Node *node) { return node->isView(); }))
    return std::nullopt;
  Boundaries boundaries(nodes.front()->size);
  boundaries.add(width);
  for (Node *node : nodes)
    boundaries.add(node->access.getBroadcastBoundaries());

  Strides all = Strides::rowMajor(boundaries.getShape()), kept, restore;
  for (auto [extent, place] : llvm::zip(all.extents, all.strides)) {
    bool dropped = place >= width && llvm::all_of(nodes, [&](Node *node) {
                     return isUniform(node, place, place * extent);
                   });
    if (!dropped)
      kept.append(extent, place);
    if (place < width)
      continue;
    for (int64_t &stride : restore.strides)
      stride *= dropped ? 1 : extent;
    restore.append(extent, dropped ? 0 : 1);
  }
  if (kept == all)
    return std::nullopt;
  for (Node *&node : nodes)
    node = view(node, kept);
  return restore;
}

Node *Graph::stripRounding(Node *node) {
  if (node->kind == Kind::Strided && node->operands[0]->is(ScalarOp::TruncF))
    return view(node->operands[0]->operands[0], node->access);
  return node->is(ScalarOp::TruncF) ? node->operands[0] : node;
}

Term Graph::decompose(Node *node) {
  node = stripRounding(node);
  if (node->kind == Kind::Scalar)
    return {node->op, node->operands};
  if (node->kind != Kind::Strided || node->operands[0]->kind != Kind::Scalar)
    return {};
  Term term{node->operands[0]->op};
  for (Node *operand : node->operands[0]->operands)
    term.operands.push_back(view(operand, node->access));
  return term;
}

bool importer::isRounded(Node *node) {
  while (node->isView() || node->kind == Kind::Member)
    node = node->operands[0];
  return node->is(ScalarOp::TruncF);
}

std::optional<Strides> importer::getLinearValues(Node *node) {
  if (node->kind == Kind::Iota)
    return node->access;
  if (node->kind == Kind::Constant && !isFloat(node->type) &&
      llvm::isInt<32>(node->integer))
    return Strides{node->integer, {node->size}, {0}}.coalesce();
  return std::nullopt;
}

bool importer::isUniform(Node *node, int64_t inner, int64_t outer) {
  auto isUniformLeaf = [&](Node *leaf) {
    if (leaf->kind == Kind::Strided || leaf->kind == Kind::Iota)
      return leaf->access.ignores(inner, outer);
    return leaf->kind == Kind::Constant || leaf->kind == Kind::Scalar;
  };
  // The first leaf that varies ends the search.
  bool uniform = true;
  if (inner != outer)
    collect(node, [&](Node *next) {
      uniform &= isUniformLeaf(next);
      return uniform && next->kind == Kind::Scalar;
    });
  return uniform;
}

std::vector<Node *> importer::collect(ArrayRef<Node *> roots,
                                      function_ref<bool(Node *)> enter) {
  llvm::SetVector<Node *, std::vector<Node *>> found(roots.begin(),
                                                     roots.end());
  for (size_t next = 0; next < found.size(); ++next)
    if (Node *node = found[next]; enter(node))
      found.insert_range(node->operands);
  std::vector<Node *> nodes = found.takeVector();
  llvm::sort(nodes, [](Node *a, Node *b) { return a->id < b->id; });
  return nodes;
}
