//===- EmitBodies.cpp - Maps and reduces ----------------------------------===//

#include "Emitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace tile;
using namespace tile::importer;

namespace {
/// Fills the region of a map or a reduce that visits `shape`.
class BodyWriter {
public:
  BodyWriter(Operation *op, ArrayRef<int64_t> shape, ArrayRef<Node *> arguments)
      : builder(op->getContext()), location(op->getLoc()), shape(shape) {
    Block *block = builder.createBlock(&op->getRegion(0));
    for (Node *node : arguments)
      values[{node, node->type}] =
          block->addArgument(getType(node->type), location);
  }

  /// Computes those of `nodes`, in order, that are not arguments.
  void write(ArrayRef<Node *> nodes) {
    for (Node *node : nodes)
      if (node->kind == Kind::Scalar && !values.contains({node, node->type})) {
        Value value = writeScalar(node);
        values[{node, node->type}] = value;
      }
  }

  /// The value of `node`, which may have to be converted to the float `type`.
  Value get(Node *node, ScalarType type);
  Value apply(ScalarOp op, ScalarType type, ValueRange operands) {
    return createScalarOp(builder, location, op, getType(type), operands);
  }
  void yield(ValueRange results) {
    mid::YieldOp::create(builder, location, results);
  }

private:
  Type getType(ScalarType type) {
    return mid::getElementType(builder.getContext(), type);
  }
  Value applyIndex(ScalarOp op, Value lhs, int64_t rhs) {
    return apply(
        op, ScalarType::I64,
        {lhs, arith::ConstantIntOp::create(builder, location, rhs, 64)});
  }
  Value writeScalar(Node *node);
  Value writeSum(const Strides &terms, llvm::function_ref<Value(size_t)> digit);
  Value writeIota(const Strides &access);

  OpBuilder builder;
  Location location;
  ArrayRef<int64_t> shape;
  DenseMap<std::pair<Node *, ScalarType>, Value> values;
};
} // namespace

Value BodyWriter::writeSum(const Strides &terms,
                           llvm::function_ref<Value(size_t)> digit) {
  Value sum;
  for (auto [dim, stride] : llvm::enumerate(terms.strides)) {
    if (stride == 0 || terms.extents[dim] == 1)
      continue;
    Value term = digit(dim);
    if (stride != 1)
      term = applyIndex(ScalarOp::MulI, term, stride);
    sum = sum ? apply(ScalarOp::AddI, ScalarType::I64, {sum, term}) : term;
  }
  return terms.offset == 0 ? sum
                           : applyIndex(ScalarOp::AddI, sum, terms.offset);
}

Value BodyWriter::writeIota(const Strides &access) {
  auto getIndex = [&](size_t dim) -> Value {
    return mid::IndexOp::create(builder, location, builder.getI64Type(), dim);
  };
  if (std::optional<Strides> aligned = access.over(shape))
    return writeSum(*aligned, getIndex);
  Value position = writeSum(Strides::rowMajor(shape), getIndex);
  Index places = access.getBoundaries();
  return writeSum(access, [&](size_t dim) {
    return applyIndex(ScalarOp::RemUI,
                      applyIndex(ScalarOp::DivUI, position, places[dim]),
                      access.extents[dim]);
  });
}

Value BodyWriter::get(Node *node, ScalarType type) {
  if (Value known = values.lookup({node, type}))
    return known;
  Value value;
  if (node->kind == Kind::Constant) {
    value = arith::ConstantOp::create(builder, location,
                                      getNumber(node, getType(type)));
  } else if (node->kind == Kind::Iota) {
    value = writeIota(node->access);
    if (type != ScalarType::I64)
      value = apply(ScalarOp::TruncI, type, value);
  } else {
    value = apply(type < node->type ? ScalarOp::TruncF : ScalarOp::ExtF, type,
                  values.at({node, node->type}));
  }
  return values[{node, type}] = value;
}

Value BodyWriter::writeScalar(Node *node) {
  // Float operands meet in the op's type or, if it has none, in their widest.
  ScalarType common = node->type;
  if (node->op == ScalarOp::Bitcast)
    common = getByteSize(node->type) == 2 ? ScalarType::F16 : ScalarType::F32;
  else if (!isFloat(common))
    common =
        std::max(node->operands.front()->type, node->operands.back()->type);
  SmallVector<Value> operands;
  for (Node *operand : node->operands)
    operands.push_back(
        get(operand, isFloat(operand->type) ? common : operand->type));
  return node->isCast() ? operands[0] : apply(node->op, node->type, operands);
}

/// The nodes that the body for `self` computes or reads to get `roots`, each
/// after its operands. The order depends on the body alone, so that equal
/// layers get equal ops.
std::vector<Node *> Emitter::collectBody(ArrayRef<Node *> roots, Node *self) {
  std::vector<Node *> body;
  DenseSet<Node *> seen;
  SmallVector<std::pair<Node *, ArrayRef<Node *>>> path = {{nullptr, roots}};
  while (path.size() > 1 || !path.back().second.empty()) {
    if (path.back().second.empty())
      body.push_back(path.pop_back_val().first);
    else if (Node *node = path.back().second.consume_front();
             seen.insert(node).second)
      path.emplace_back(node, node == self || isFused(node)
                                  ? ArrayRef(node->operands)
                                  : ArrayRef<Node *>());
  }
  return body;
}

SmallVector<Node *> Emitter::getInputs(ArrayRef<Node *> body, Node *self) {
  return llvm::filter_to_vector(body, [&](Node *node) {
    return node != self && !isFused(node) && !isComputedInPlace(node);
  });
}

/// A shape whose trailing dimensions make up `width`. As far as they agree, it
/// lets indices and broadcasts follow its dimensions, and keeps its producer's.
Shape Emitter::chooseIterationShape(ArrayRef<Node *> body,
                                    ArrayRef<Node *> inputs, int64_t size,
                                    int64_t width) {
  Boundaries boundaries(size);
  boundaries.add(width);
  for (Node *node : body)
    boundaries.add(node->kind == Kind::Iota
                       ? node->access.getBoundaries()
                       : node->access.getBroadcastBoundaries());
  Shape preferred = chooseShape(inputs, size);
  boundaries.add(Strides::rowMajor(preferred).strides);
  Shape shape = boundaries.getShape();
  if (shape == llvm::filter_to_vector<6>(
                   preferred, [](int64_t extent) { return extent > 1; }))
    return preferred;
  while (shape.size() < 2)
    shape.insert(shape.begin(), 1);
  return shape;
}

/// The values of `inputs`, with extent 1 wherever they do not vary in `shape`.
SmallVector<Value> Emitter::getBroadcasts(ArrayRef<Node *> inputs,
                                          ArrayRef<int64_t> shape) {
  return llvm::map_to_vector(inputs, [&](Node *input) {
    Strides kept = Strides::rowMajor(shape);
    for (auto [extent, place] : llvm::zip(kept.extents, kept.strides))
      if (input->access.ignores(place, place * extent))
        extent = 1;
    return get(graph.view(input, kept), kept.extents);
  });
}

Value Emitter::emitMap(Node *node) {
  std::vector<Node *> body = collectBody(node, node);
  SmallVector<Node *> inputs = getInputs(body, node);
  Shape shape = chooseIterationShape(body, inputs, node->size, 1);
  Type type = getType(node->type, shape);
  if (node->isCast() && !isFused(node->operands[0]))
    return mid::CastOp::create(builder, node->location, type,
                               get(node->operands[0], shape));
  auto map = mid::MapOp::create(builder, node->location, type,
                                getBroadcasts(inputs, shape));
  BodyWriter writer(map, shape, inputs);
  writer.write(body);
  writer.yield(writer.get(node, node->type));
  return map;
}

Value Emitter::emitReduce(Node *node) {
  bool isFold = node->kind == Kind::Fold;
  ArrayRef<Node *> operands = node->operands;
  size_t count = isFold ? operands.size() / 2 : 1;
  Node *total = nullptr;
  if (!isFold) {
    Definition neutral = *graph.getNeutral(node->op, node->type, 1);
    neutral.kind = Kind::Accumulator;
    total = graph.get(std::move(neutral));
  }
  ArrayRef<Node *> accumulators =
      isFold ? operands.take_back(count) : ArrayRef(total);

  std::vector<Node *> body = collectBody(operands, nullptr);
  SmallVector<Node *> inputs = getInputs(body, nullptr);
  Shape shape =
      chooseIterationShape(body, inputs, operands[0]->size, node->width);
  if (node->width == 1)
    shape.push_back(1);
  size_t reduced = 1;
  while (getNumElements(ArrayRef(shape).take_back(reduced)) < node->width)
    ++reduced;
  Shape resultShape(ArrayRef(shape).drop_back(reduced));
  resultShape.append(reduced, 1);
  auto initial = llvm::map_to_vector(accumulators, [&](Node *accumulator) {
    return Attribute(getNumber(accumulator, getType(accumulator->type)));
  });
  auto reduce = mid::ReduceOp::create(
      builder, node->location, getType(node->type, resultShape),
      getBroadcasts(inputs, shape), ArrayRef(shape).take_back(reduced),
      builder.getArrayAttr(initial));

  llvm::append_range(inputs, accumulators);
  BodyWriter writer(reduce, shape, inputs);
  writer.write(body);
  SmallVector<Value> next;
  for (auto [operand, accumulator] : llvm::zip(operands, accumulators))
    next.push_back(writer.get(operand, accumulator->type));
  if (!isFold)
    next[0] = writer.apply(node->op, node->type,
                           {writer.get(total, node->type), next[0]});
  writer.yield(next);
  return reduce;
}
