//===- Arithmetic.cpp - Simplifies scalar nodes as they are made ----------===//

#include "Graph.h"

#include "tile/Dialect/Mid/IR/MidAttributes.h"
#include "tile/Dialect/Mid/IR/ScalarEvaluator.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include <cmath>

using namespace tile;
using namespace tile::importer;
using enum ScalarOp;

Node *Graph::foldConstants(ScalarOp op, ScalarType type,
                           ArrayRef<Node *> operands) {
  mlir::OpBuilder builder(location.getContext());
  auto widen = [&](ScalarType given) {
    // An F16 operand stands for its widened value, except in a 16-bit cast.
    bool keepsBits = op == Bitcast && getByteSize(type) == 2;
    return mid::getElementType(builder.getContext(),
                               isFloat(given) && !keepsBits ? ScalarType::F32
                                                            : given);
  };
  mlir::Block body;
  for (Node *operand : operands)
    body.addArgument(widen(operand->type), location);
  builder.setInsertionPointToEnd(&body);
  mlir::Value result =
      createScalarOp(builder, location, op, widen(type), body.getArguments());

  mid::ScalarEvaluator lanes(body);
  for (auto [operand, argument] : llvm::zip(operands, body.getArguments())) {
    if (isFloat(operand->type))
      lanes[argument].floats[0] = operand->real;
    else
      lanes[argument].ints[0] = operand->integer;
  }
  lanes.run(1);
  int64_t size = operands.front()->size;
  return isFloat(type) ? real(type, size, lanes[result].floats[0])
                       : integer(type, size, lanes[result].ints[0]);
}

Node *Graph::getNeutral(ScalarOp op, ScalarType type, int64_t size) {
  int bits = type == ScalarType::I1 ? 1 : 8 * getByteSize(type);
  switch (op) {
  case AddF:
    return real(type, size, 0);
  case MulF:
    return real(type, size, 1);
  case MaximumF:
  case MaxNumF:
    return real(type, size, -INFINITY);
  case MinimumF:
  case MinNumF:
    return real(type, size, INFINITY);
  case AddI:
  case OrI:
  case XOrI:
  case MaxUI:
    return integer(type, size, 0);
  case MulI:
    return integer(type, size, 1);
  case AndI:
  case MinUI:
    return integer(type, size, -1);
  case MaxSI:
    return integer(type, size, llvm::minIntN(bits));
  case MinSI:
    return integer(type, size, llvm::maxIntN(bits));
  default:
    return nullptr;
  }
}

/// Whether `node` is a sum along an axis, or a positive multiple of one. Sums
/// start at +0, so adding that again changes nothing.
static bool isScaledSum(Node *node) {
  auto isPositive = [](Node *factor) {
    return factor->kind == Kind::Constant && factor->real > 0;
  };
  while (true) {
    if (node->is(MulF) && isPositive(node->operands[0]))
      node = node->operands[1];
    else if (node->isView() || node->isCast() ||
             ((node->is(MulF) || node->is(DivF)) &&
              isPositive(node->operands[1])))
      node = node->operands[0];
    else
      return node->kind == Kind::Gemm ||
             (node->kind == Kind::Reduce && node->op == AddF);
  }
}

static bool isNeverNaN(Node *node) {
  while (node->kind == Kind::Strided)
    node = node->operands[0];
  return node->kind == Kind::Reduce && skipsNaN(node->op);
}

Node *Graph::simplify(ScalarOp op, ScalarType type, ArrayRef<Node *> operands) {
  Node *first = operands.front(), *last = operands.back();
  if (Node *neutral = getNeutral(op, type, first->size)) {
    auto isNeutral = [&](Node *node) {
      if (node->kind != Kind::Constant)
        return false;
      if (std::isnan(node->real))
        return skipsNaN(op);
      Node *other = node == first ? last : first;
      if (skipsNaN(op) && !isNeverNaN(other))
        return false;
      // Adding +0 turns -0 into +0.
      if (op == AddF && !std::signbit(node->real) && !isScaledSum(other))
        return false;
      return node->real == neutral->real && node->integer == neutral->integer;
    };
    if (isNeutral(first) || isNeutral(last))
      return isNeutral(first) ? last : first;
  }
  switch (op) {
  case SubF:
  case SubI:
    return last->isConstant(0) && !std::signbit(last->real) ? first : nullptr;
  case DivF:
  case DivSI:
    return last->isConstant(1) ? first : nullptr;
  case PowF:
    if (last->isConstant(2))
      return scalar(MulF, type, {first, first});
    if (last->isConstant(3))
      return binary(MulF, scalar(MulF, type, {first, first}), first);
    return last->isConstant(1) ? first : nullptr;
  case Select:
    if (first->kind == Kind::Constant)
      return first->integer ? operands[1] : last;
    if (type == ScalarType::I1 && operands[1]->isConstant(-1) &&
        last->isConstant(0))
      return first;
    return operands[1] == last ? last : nullptr;
  case TruncI:
    return (first->is(ExtSI) || first->is(ExtUI)) &&
                   first->operands[0]->type == type
               ? first->operands[0]
               : nullptr;
  default:
    return nullptr;
  }
}

/// `lhs` plus `factor` times `rhs`.
static std::optional<Strides> addScaled(const Strides &lhs, int64_t factor,
                                        const Strides &rhs) {
  Boundaries boundaries(lhs.size());
  if (!boundaries.add(lhs.getBoundaries()) ||
      !boundaries.add(rhs.getBoundaries()))
    return std::nullopt;
  Strides sum = *lhs.over(boundaries.getShape()), term = *rhs.over(sum.extents);
  sum.offset += factor * term.offset;
  for (auto [total, stride] : llvm::zip(sum.strides, term.strides))
    total += factor * stride;
  return sum;
}

/// The values of `op`, if it keeps linear operands linear.
static std::optional<Strides> applyLinear(ScalarOp op, const Strides &lhs,
                                          const Strides &rhs) {
  auto [low, high] = lhs.getRange();
  auto [least, most] = rhs.getRange();
  Strides zero{0, {lhs.size()}, {0}};
  bool divides = low >= 0 && least == most && least > 0;
  switch (op) {
  case TruncI:
  case ExtSI:
    return lhs;
  case AddI:
  case SubI:
    return addScaled(lhs, op == AddI ? 1 : -1, rhs);
  case MulI:
    if (low == high)
      return addScaled(zero, low, rhs);
    return least == most ? addScaled(zero, least, lhs) : std::nullopt;
  case DivSI:
  case DivUI:
  case FloorDivSI:
    return divides ? Strides{0, {high / least + 1, least}, {1, 0}}.after(lhs)
                   : std::nullopt;
  case RemSI:
  case RemUI:
    return divides ? Strides{0, {high / least + 1, least}, {0, 1}}.after(lhs)
                   : std::nullopt;
  case MaxSI:
  case MinSI:
    if (low < most && least < high)
      return std::nullopt;
    return (low >= most) == (op == MaxSI) ? lhs : rhs;
  default:
    return std::nullopt;
  }
}

Node *Graph::simplifyIndex(ScalarOp op, ScalarType type,
                           ArrayRef<Node *> operands) {
  auto isModerate = [](const std::optional<Strides> &values) {
    return values && llvm::isInt<32>(values->getRange().first) &&
           llvm::isInt<32>(values->getRange().second);
  };
  std::optional<Strides> lhs = getLinearValues(operands.front()),
                         rhs = getLinearValues(operands.back());
  if (!isModerate(lhs) || !isModerate(rhs))
    return nullptr;
  if (op == CmpISLT || op == CmpISGE) {
    bool below = lhs->getRange().second < rhs->getRange().first;
    if (below || lhs->getRange().first >= rhs->getRange().second)
      return integer(type, lhs->size(), below == (op == CmpISLT));
  }
  if (type != ScalarType::I32 && type != ScalarType::I64)
    return nullptr;
  std::optional<Strides> result = applyLinear(op, *lhs, *rhs);
  return isModerate(result) ? iota(*result, type) : nullptr;
}

Node *Graph::scalar(ScalarOp op, ScalarType type, ArrayRef<Node *> operands) {
  if (op == TruncF || op == ExtF)
    return convert(operands.front(), type);
  if (llvm::all_of(operands, [](Node *n) { return n->kind == Kind::Constant; }))
    return foldConstants(op, type, operands);
  if (Node *simpler = simplify(op, type, operands))
    return simpler;
  if (Node *index = simplifyIndex(op, type, operands))
    return index;
  SmallVector<Node *, 3> smaller(operands);
  if (std::optional<Strides> restore = dropBroadcasts(smaller, 1))
    return view(scalar(op, type, smaller), *restore);
  return get({Kind::Scalar, type, operands.front()->size, smaller, op});
}

Node *Graph::convert(Node *node, ScalarType type) {
  if (node->type == type)
    return node;
  if (!isFloat(type))
    return scalar(type < node->type ? TruncI : ExtSI, type, node);
  if (node->kind == Kind::Constant)
    return real(type, node->size, node->real);
  if (node->is(ExtF))
    return node->operands[0];

  // Convert before rearranging if the host can, or if there is no more to do.
  if ((node->kind == Kind::Member && !isRounded(node)) || node->isView()) {
    Node *source = node->operands[0];
    if (source->isParameter || source->kind == Kind::Source ||
        source->size <= node->size) {
      Definition converted = *node;
      converted.type = type;
      converted.operands = {convert(source, type)};
      return get(std::move(converted));
    }
  }
  return get({Kind::Scalar,
              type,
              node->size,
              {node},
              type < node->type ? TruncF : ExtF});
}

Node *Graph::reduce(ScalarOp op, Node *operand, int64_t width) {
  if (width == 1)
    return operand;
  if (std::optional<Strides> restore = dropBroadcasts(operand, width))
    return view(reduce(op, operand, width), *restore);
  ScalarType type = op == AddF || op == MulF ? ScalarType::F32 : operand->type;
  return get({Kind::Reduce, type, operand->size / width, {operand}, op, width});
}
