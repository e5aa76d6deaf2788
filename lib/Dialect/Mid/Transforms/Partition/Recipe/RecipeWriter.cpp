//===- RecipeWriter.cpp - Copies work into the recipe ---------------------===//

#include "RecipeWriter.h"

#include "FixedValues.h"

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Dialect/Mid/Transforms/HalfSums.h"
#include "tile/Frontend/Numbers.h"
#include "tile/Support/IR/Locations.h"
#include "tile/Target/Layout/Batches.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

RecipeWriter::RecipeWriter(func::FuncOp function)
    : function(function), recipe(findRecipe(function)), builder(function),
      provided(getProvided(function)), names(function, "computed") {
  if (!recipe)
    recipe = RecipeOp::create(builder, function.getLoc());
  builder.setInsertionPointToEnd(recipe.getBody());
  for (StringAttr name : provided.keys())
    names.reserve(name.getValue().split(' ').first);
}

static Shape prepend(int64_t count, ArrayRef<int64_t> shape) {
  Shape all = {count};
  llvm::append_range(all, shape);
  return all;
}

Value RecipeWriter::copyArgument(BlockArgument argument) {
  unsigned position = argument.getArgNumber();
  auto name = function.getArgAttrOfType<StringAttr>(
      position, MidDialect::NameAttrHelper::getNameStr());
  auto op = ArgumentOp::create(
      builder, argument.getLoc(), argument.getType(), position,
      name ? name.str() : "arg" + std::to_string(position));
  for (StringRef key : {frontend::kNumbersAttrName,
                        MidDialect::IndexBoundAttrHelper::getNameStr()})
    if (Attribute attribute = function.getArgAttr(position, key))
      op->setAttr(key, attribute);
  return op;
}

Value RecipeWriter::copyForAllIterations(Operation *op, int64_t count) {
  FlatBuilder flat(builder, op->getLoc());
  auto getAll = [&](Value operand) {
    Value known = copies.at(operand).value;
    if (operand.getParentBlock() == op->getBlock())
      return known;
    Elements once = known;
    return flat.get(once.view({0, {count, once.size()}, {0, 1}}),
                    prepend(count, getShapeOf(operand)),
                    getElementTypeOrSelf(operand));
  };
  if (auto view = dyn_cast<ViewOp>(op))
    return flat.view(getAll(view.getSource()),
                     applyToEach(view.getView().getValue(), count));

  // The iterations join the leading dimension.
  auto lengthen = [&](Value value) {
    Shape shape(getShapeOf(value));
    if (isa<GemmOp>(op) && shape.size() == 2)
      return prepend(count, shape);
    shape.front() *= count;
    return shape;
  };
  IRMapping operands;
  for (Value operand : op->getOperands())
    operands.map(operand, flat.reshape(getAll(operand), lengthen(operand)));
  Value own = op->getResult(0),
        result = builder.clone(*op, operands)->getResult(0);
  result.setType(cast<RankedTensorType>(own.getType()).clone(lengthen(own)));
  return flat.reshape(result, prepend(count, getShapeOf(own)));
}

RecipeWriter::Copy RecipeWriter::copyOne(Value value) {
  if (Value sequence = getSequence(value))
    return copies.at(sequence);
  int64_t size = getNumElements(getShapeOf(value));
  Operation *op = value.getDefiningOp();
  if (!op) {
    Value argument = copyArgument(cast<BlockArgument>(value));
    return {argument, argument.getDefiningOp<ArgumentOp>().getNameAttr(), size};
  }
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    ProvideOp earlier = provided.lookup(constant.getNameAttr());
    return {earlier ? Value(earlier.getValue())
                    : builder.clone(*op)->getResult(0),
            constant.getNameAttr(), size};
  }

  Copy result;
  IRMapping operands;
  for (Value operand : op->getOperands()) {
    const Copy &known = copies.at(operand);
    operands.map(operand, known.value);
    if (known.originSize > result.originSize)
      result = known;
  }
  result.value = isa<RepeatOp>(op->getParentOp())
                     ? copyForAllIterations(op, countIterations(value))
                     : builder.clone(*op, operands)->getResult(0);
  return result;
}

RecipeWriter::Copy RecipeWriter::copy(Value value) {
  SmallVector<Value> pending = {value};
  while (!pending.empty()) {
    Value next = pending.back();
    size_t before = pending.size();
    if (Value sequence = getSequence(next); sequence && !copies.count(sequence))
      pending.push_back(sequence);
    if (Operation *op = next.getDefiningOp())
      for (Value operand : llvm::reverse(op->getOperands()))
        if (!copies.contains(operand))
          pending.push_back(operand);
    if (pending.size() == before && !copies.contains(pending.pop_back_val()))
      copies.insert({next, copyOne(next)});
  }
  return copies.at(value);
}

Value RecipeWriter::provide(Value value) {
  Copy computed = copy(value);
  std::string name = names.take();
  if (computed.origin)
    name += " from " + computed.origin.str();
  ProvideOp::create(builder, value.getLoc(), name, computed.value);

  OpBuilder start = OpBuilder::atBlockBegin(&function.front());
  Value constant = ConstantOp::create(
      start, value.getLoc(), computed.value.getType(), name, ElementsAttr());
  auto repeat = dyn_cast<RepeatOp>(value.getParentBlock()->getParentOp());
  if (!repeat)
    return constant;
  repeat.getIteratedMutable().append(constant);
  return repeat.getBody()->addArgument(value.getType(), value.getLoc());
}

void RecipeWriter::check(AssertOp assertion) {
  Value conditions = copy(assertion.getConditions()).value;
  // A package has no locations, so the message starts with its place.
  AssertOp::create(builder, assertion.getLoc(), conditions,
                   addPlace(assertion->getLoc(), assertion.getMessage()));
}

/// Replaces `gemm` by a contraction, which reads both operands in place.
static void contract(GemmOp gemm) {
  IRRewriter rewriter(gemm);
  FlatBuilder flat(rewriter, gemm.getLoc());
  ArrayRef<int64_t> shape = gemm.getType().getShape();
  int64_t rows = shape.end()[-2], columns = shape.back();
  int64_t size = getNumElements(shape),
          terms = getShapeOf(gemm.getLhs()).back();
  auto repeatFactor = [&](Value factor, const Index &strides) {
    // Behind another view, each repetition might have to be stored.
    if (Elements(factor).isRearranged()) {
      auto copy =
          MapOp::create(rewriter, gemm.getLoc(), factor.getType(), factor);
      OpBuilder::InsertionGuard guard(rewriter);
      Block *body = rewriter.createBlock(
          &copy.getRegion(), {}, getElementTypeOrSelf(factor), gemm.getLoc());
      YieldOp::create(rewriter, gemm.getLoc(), body->getArguments());
      factor = copy;
    }
    Strides access{0, {size / rows / columns, rows, columns, terms}, strides};
    return flat.view(factor,
                     View(getShapeOf(factor)).read(access, {size, terms}));
  };
  Value lhs = repeatFactor(gemm.getLhs(), {rows * terms, terms, 0, 1});
  Value rhs = repeatFactor(gemm.getRhs(), {terms * columns, 0, 1, columns});
  Value sums = ContractOp::create(rewriter, gemm.getLoc(),
                                  gemm.getType().clone({size}), lhs, rhs);
  rewriter.replaceOp(gemm, flat.reshape(sums, shape));
}

void RecipeWriter::finish() {
  recipe.walk(contract);
  widenHalfSums(recipe);
  for (Operation &op : *recipe.getBody())
    if ((isElementwise(&op) || isa<MapOp, ReduceOp>(op)) &&
        getElementTypeOrSelf(op.getResult(0)).isF16())
      op.setAttr(
          kOverflowAttrName,
          builder.getStringAttr(addPlace(
              op.getLoc(), "F16 overflow in " + op.getName().getStringRef())));
}
