//===- Emitter.cpp - Sources, views, library kernels and loops ------------===//

#include "Emitter.h"

#include "Activations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace tile;
using namespace tile::importer;
using mid::getShapeOf;

/// Keeps the last extent above 1, and merges all the others.
static Shape toMatrix(ArrayRef<int64_t> shape) {
  while (!shape.empty() && shape.back() == 1)
    shape = shape.drop_back();
  if (shape.empty())
    return {1, 1};
  return {getNumElements(shape.drop_back()), shape.back()};
}

/// The shape of one row of `shape`.
static Shape toRow(ArrayRef<int64_t> shape) {
  Shape row(shape.size(), 1);
  row.back() = shape.back();
  return row;
}

static Shape withWidth(ArrayRef<int64_t> shape, int64_t width) {
  Shape result(shape);
  result.back() = width;
  return result;
}

/// The Source that `node` is, or that the host can cast into it.
static Node *getHostSource(Node *node) {
  if (node->isCast())
    node = node->operands[0];
  return node->kind == Kind::Source ? node : nullptr;
}

TypedAttr importer::getNumber(Node *node, Type type) {
  if (type.isFloat())
    return FloatAttr::get(type, node->real);
  return IntegerAttr::get(type, APInt(type.getIntOrFloatBitWidth(),
                                      node->integer, /*isSigned=*/true));
}

//===----------------------------------------------------------------------===//
// Sources and views
//===----------------------------------------------------------------------===//

Value Emitter::emitConstant(Location location, ElementsAttr value) {
  if (value.getElementType().isIndex())
    value = cast<DenseElementsAttr>(value).mapValues(
        builder.getI64Type(), [](const APInt &index) { return index; });
  OpBuilder start(entry.getBody());
  return mid::ConstantOp::create(start, location, value.getType(), names.take(),
                                 value);
}

Value Emitter::getSource(Node *source, ScalarType type) {
  Value raw = sources.lookup({source, Type()});
  if (!raw) {
    raw = source->value;
    if (auto constant = raw.getDefiningOp<arith::ConstantOp>())
      raw = emitConstant(raw.getLoc(), cast<ElementsAttr>(constant.getValue()));
    else if (Operation *named = raw.getDefiningOp())
      raw = OpBuilder(entry.getBody()).clone(*named)->getResult(0);
    sources[{source, Type()}] = raw;
  }
  Value &converted = sources[{source, getType(type)}];
  if (!converted) {
    OpBuilder after(builder.getContext());
    after.setInsertionPointAfterValue(raw);
    converted = after.createOrFold<mid::CastOp>(
        raw.getLoc(), getType(type, getShapeOf(raw)), raw);
  }
  return converted;
}

Value Emitter::createView(Value source, const View &view, Location location) {
  return view.isIdentity()
             ? source
             : mid::ViewOp::create(builder, location, source, view);
}

/// Appends `access`, in as few steps as will lead to `shape`.
static void appendAccess(View &view, const Strides &access,
                         ArrayRef<int64_t> shape) {
  Strides shaped = access.over(shape).value_or(access);
  if (!shaped.locate(view.getShape()))
    view.reshape(getNumElements(view.getShape()));
  view.append(*shaped.locate(view.getShape()));
}

Value Emitter::get(Node *node, ArrayRef<int64_t> shape) {
  std::pair key(node, Shape(shape));
  if (auto found = shaped.find(key); found != shaped.end())
    return found->second;
  if (node->kind == Kind::Constant)
    return shaped[key] = emitConstant(
               node->location,
               DenseElementsAttr::get(getType(node->type, shape),
                                      getNumber(node, getType(node->type))));

  SmallVector<Node *> steps;
  Node *root = node;
  for (; root->isView(); root = root->operands[0])
    steps.push_back(root);
  Value value = values.lookup(root);
  if (Node *source = getHostSource(root))
    value = getSource(source, root->type);
  else if (root->kind == Kind::Constant)
    value = get(root, root->size);
  else if (root->kind == Kind::Iota)
    value = emitMap(root);

  View view(getShapeOf(value));
  for (Node *step : llvm::reverse(steps))
    if (step->kind == Kind::Padded)
      view.reshape(step->view.getSourceShape()).append(step->view);
    else
      appendAccess(view, step->access,
                   step == node ? shape : step->access.extents);
  return shaped[key] = createView(value, view.reshape(shape), node->location);
}

Shape Emitter::chooseShape(ArrayRef<Node *> nodes, int64_t size) {
  Node *producer = nullptr;
  for (Node *node : nodes)
    if (values.contains(node) && !node->isParameter &&
        (!producer || node->id > producer->id))
      producer = node;
  if (producer)
    return Shape(getShapeOf(values.at(producer)));

  // Of the other tensors, a broadcast row tells most about the model's shapes.
  for (Node *node : nodes)
    if (llvm::is_contained(node->access.strides, 0) && node->isView())
      return toMatrix(node->access.extents);
  for (Node *node : nodes) {
    if (Node *source = getHostSource(node))
      return toMatrix(source->shape);
    if (node->kind == Kind::Padded)
      return toMatrix(node->view.getShape());
    if (node->kind == Kind::Strided || node->kind == Kind::Member)
      return toMatrix(node->isView() ? node->access.extents : node->shape);
  }
  return {1, size};
}

Shape Emitter::chooseRows(Node *node, int64_t width) {
  Shape shape = chooseShape(node, node->size);
  return shape.back() == width ? shape : Shape{node->size / width, width};
}

//===----------------------------------------------------------------------===//
// Library kernels
//===----------------------------------------------------------------------===//

Value Emitter::emitAdd(Node *node) {
  Shape shape = chooseShape(node->operands, node->size);
  Value lhs = get(node->operands[0], shape);
  Node *addend = node->operands[1];
  Value rhs = isUniform(addend, shape.back(), node->size)
                  ? get(graph.takeFront(addend, shape.back()), toRow(shape))
                  : get(addend, shape);
  return mid::AddOp::create(builder, node->location, lhs.getType(), lhs, rhs);
}

Value Emitter::emitGemm(Node *node) {
  auto getMatrices = [&](int rows, int columns) {
    Shape shape = {node->shape[rows], node->shape[columns]};
    if (node->shape[0] > 1)
      shape.insert(shape.begin(), node->shape[0]);
    return shape;
  };
  Value lhs = get(node->operands[0], getMatrices(1, 2));
  Value rhs = get(node->operands[1], getMatrices(2, 3));
  return mid::GemmOp::create(builder, node->location,
                             getType(node->type, getMatrices(1, 3)), lhs, rhs,
                             IntegerAttr());
}

Value Emitter::emitRowKernel(Node *node) {
  Location location = node->location;
  Shape shape = chooseRows(node->operands[0], node->width);
  Shape statistics = withWidth(shape, 2);
  Value input = get(node->operands[0], shape);
  FloatAttr number = builder.getF32FloatAttr(node->real);
  if (node->kind == Kind::SoftmaxExp)
    return mid::SoftmaxExpOp::create(builder, location, input.getType(),
                                     getType(ScalarType::F32, statistics),
                                     input, number, IntegerAttr())
        .getValues();
  if (node->kind == Kind::SoftmaxDivide)
    return mid::SoftmaxDivideOp::create(
        builder, location, input.getType(), input,
        input.getDefiningOp<mid::SoftmaxExpOp>().getStatistics());
  Value scale = get(node->operands[1], toRow(shape));
  Value shift = get(node->operands[2], toRow(shape));
  return mid::LayerNormOp::create(builder, location, input.getType(), input,
                                  scale, shift, number, IntegerAttr());
}

/// Folds the add of a row into the GELU that is its only user.
static void fuseBias(mid::GeluOp gelu) {
  auto add = gelu.getInput().getDefiningOp<mid::AddOp>();
  if (!add || !add->hasOneUse() || add->getBlock() != gelu->getBlock() ||
      getShapeOf(add.getRhs()) != ArrayRef(toRow(getShapeOf(add))))
    return;
  gelu.getInputMutable().assign(add.getLhs());
  gelu.getBiasMutable().assign(add.getRhs());
  add.erase();
}

//===----------------------------------------------------------------------===//
// Structure
//===----------------------------------------------------------------------===//

Value Emitter::emitRepeat(Node *node) {
  ArrayRef<Node *> operands = node->operands;
  size_t count = operands.size() / 3;
  ArrayRef<Node *> next = operands.slice(count, count);
  std::vector<Node *> body = collect(next, [](Node *n) { return n->inLoop; });

  SmallVector<Node *> arguments(operands.take_back(count));
  SmallVector<Value> carried, iterated;
  for (auto [initial, argument] : llvm::zip(operands, arguments))
    carried.push_back(get(initial, toMatrix(argument->shape)));
  for (Node *member : body) {
    if (member->kind != Kind::Member)
      continue;
    Shape shape = {node->integer};
    shape.append(member->shape);
    iterated.push_back(get(member->operands[0], shape));
    arguments.push_back(member);
  }
  auto repeat = mid::RepeatOp::create(builder, node->location, node->integer,
                                      carried, iterated);

  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(repeat.getBody());
  llvm::SaveAndRestore scope(shaped, {});
  for (auto [argument, value] :
       llvm::zip_equal(arguments, repeat.getBody()->getArguments()))
    values[argument] = value;
  emitAll(body, /*inLoop=*/true);
  for (auto [value, yielded] : llvm::zip_equal(carried, next))
    value = get(yielded, getShapeOf(value));
  mid::YieldOp::create(builder, node->location, carried);
  return repeat.getResult(0);
}

/// Null for a node that is made on demand, or inside another's body.
Value Emitter::emit(Node *node) {
  Location location = node->location;
  ArrayRef<Node *> operands = node->operands;
  switch (node->kind) {
  case Kind::Scalar:
    return isFused(node) || getHostSource(node) ? Value() : emitMap(node);
  case Kind::Reduce:
  case Kind::Fold:
    return emitReduce(node);
  case Kind::Gather: {
    Value table =
        get(operands[0], {operands[0]->size / node->width, node->width});
    Value indices = get(operands[1], {operands[1]->size, 1});
    return mid::GatherOp::create(
        builder, location,
        getType(node->type, {operands[1]->size, node->width}), table, indices);
  }
  case Kind::Gemm:
    return emitGemm(node);
  case Kind::Add:
    return emitAdd(node);
  case Kind::Activation: {
    Value input = get(operands[0], chooseShape(operands, node->size));
    StringAttr name =
        builder.getStringAttr(getActivations()[node->integer].opName);
    return builder.create(location, name, input, input.getType())->getResult(0);
  }
  case Kind::LayerNorm:
  case Kind::SoftmaxExp:
  case Kind::SoftmaxDivide:
    return emitRowKernel(node);
  case Kind::Repeat:
    return emitRepeat(node);
  case Kind::Result:
    return values.at(operands[0]).getDefiningOp()->getResult(node->integer);
  default:
    return {};
  }
}

void Emitter::emitAll(ArrayRef<Node *> nodes, bool inLoop) {
  for (Node *node : nodes) {
    graph.location = node->location;
    if (node->inLoop == inLoop)
      if (Value value = emit(node))
        values[node] = value;
  }
}

void Emitter::run(ArrayRef<Node *> results) {
  Block &block = entry.front();
  Location location = block.back().getLoc();
  emitAll(collect(results), /*inLoop=*/false);
  SmallVector<Value> returned;
  for (auto [node, type] : llvm::zip_equal(results, entry.getResultTypes())) {
    Value value = get(node, cast<RankedTensorType>(type).getShape());
    returned.push_back(
        builder.createOrFold<mid::CastOp>(location, type, value));
  }
  Operation *last = func::ReturnOp::create(builder, location, returned);
  while (&block.back() != last)
    block.back().erase();
  SmallVector<mid::GeluOp> gelus;
  entry.walk([&](mid::GeluOp gelu) { gelus.push_back(gelu); });
  llvm::for_each(gelus, fuseBias);
}

void importer::emitFunction(func::FuncOp entry, Graph &graph,
                            ArrayRef<Node *> results,
                            const llvm::DenseSet<Node *> &stored,
                            ConstantNames &names) {
  Emitter(entry, graph, stored, names).run(results);
}
