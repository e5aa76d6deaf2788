//===- Fuse.cpp - Gathers elementwise ops into maps and reduces -----------===//

#include "Fusion.h"

#include "tile/Dialect/Mid/Transforms/BodyLifter.h"
#include "tile/Dialect/Mid/Transforms/FusionPasses.h"

#include "mlir/Transforms/RegionUtils.h"

namespace tile::mid {
#define GEN_PASS_DEF_FUSEPASS
#include "tile/Dialect/Mid/Transforms/FusionPasses.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

namespace {
/// Writes the body that computes the operands of one op.
class BodyWriter {
public:
  /// A reduce has a `width`.
  BodyWriter(Operation *op, ValueRange operands, const StoredOps &stored,
             std::optional<int64_t> width = std::nullopt);

  const IterationShape &getShape() const { return *shape; }
  /// The tensors that the body reads, with extent 1 wherever they repeat.
  SmallVector<Value> createInputs(OpBuilder &builder) const;
  /// Makes the body's block, and returns the values of the operands in it.
  SmallVector<Value> write(OpBuilder &builder, Region &region);

private:
  void collect();
  Value get(OpBuilder &builder, Value operand);
  SmallVector<Value> get(OpBuilder &builder, ValueRange range) {
    return llvm::map_to_vector(
        range, [&](Value value) { return get(builder, value); });
  }

  Location location;
  ValueRange operands;
  const StoredOps &stored;
  /// Each after its operands. The order depends on the body alone, so that
  /// equal layers get equal ops.
  SmallVector<Operation *> steps;
  SmallVector<Elements> inputs;
  Boundaries boundaries;
  std::optional<IterationShape> shape;
  DenseMap<Value, Value> scalars;
};
} // namespace

BodyWriter::BodyWriter(Operation *op, ValueRange operands,
                       const StoredOps &stored, std::optional<int64_t> width)
    : location(op->getLoc()), operands(operands), stored(stored),
      boundaries(getNumElements(getShapeOf(op->getResult(0))) *
                 width.value_or(1)) {
  boundaries.add(width.value_or(1));
  collect();
  shape.emplace(getMatrixShape(boundaries), width);
}

void BodyWriter::collect() {
  // MLIR's backward slice recurses, and a chain may be too long for that.
  DenseSet<Operation *> seen;
  SmallVector<std::pair<Operation *, ValueRange>> path = {{nullptr, operands}};
  while (path.size() > 1 || !path.back().second.empty()) {
    ValueRange &rest = path.back().second;
    if (rest.empty()) {
      steps.push_back(path.pop_back_val().first);
      continue;
    }
    Value operand = rest.front();
    rest = rest.drop_front();
    if (Operation *step = stored.getFused(operand)) {
      if (seen.insert(step).second)
        path.emplace_back(step, step->getOperands());
      continue;
    }
    Elements read(operand);
    if (read.getNumber() || llvm::is_contained(inputs, read))
      continue;
    if (std::optional<Strides> values = read.getLinearValues()) {
      boundaries.add(values->getBoundaries());
    } else {
      boundaries.add(read.getDigits().getBroadcastBoundaries());
      inputs.push_back(read);
    }
  }
}

SmallVector<Value> BodyWriter::createInputs(OpBuilder &builder) const {
  return llvm::map_to_vector(inputs, [&](const Elements &input) {
    Shape kept = shape->visited;
    Elements distinct = input.shrink(kept);
    return FlatBuilder(builder, location).get(distinct, kept);
  });
}

Value BodyWriter::get(OpBuilder &builder, Value operand) {
  if (Value known = scalars.lookup(operand))
    return known;
  Elements read(operand);
  Value value;
  if (Operation *step = stored.getFused(operand))
    value = scalars.at(step->getResult(0));
  else if (TypedAttr number = read.getNumber())
    value = arith::ConstantOp::create(builder, location, number);
  else if (std::optional<Strides> values = read.getLinearValues())
    value = writeLinearValues(builder, location, *values, shape->visited);
  else
    value = builder.getBlock()->getArgument(llvm::find(inputs, read) -
                                            inputs.begin());
  Type type = getElementTypeOrSelf(operand);
  if (value.getType() != type && type.isInteger())
    value = arith::TruncIOp::create(builder, location, type, value);
  else if (value.getType() != type)
    value = arith::ExtFOp::create(builder, location, type, value);
  return scalars[operand] = value;
}

SmallVector<Value> BodyWriter::write(OpBuilder &builder, Region &region) {
  Block *body = builder.createBlock(&region);
  for (const Elements &input : inputs)
    body->addArgument(input.getType(), location);
  for (Operation *step : steps) {
    Value scalar = applyLike(builder, step->getLoc(), step,
                             get(builder, step->getOperands()),
                             getElementTypeOrSelf(step->getResult(0)));
    scalars[step->getResult(0)] = scalar;
  }
  return get(builder, operands);
}

/// Whether `op` only converts a tensor between F16 and F32.
static bool isPlainCast(Operation *op, const StoredOps &stored) {
  auto isPlain = [](Type type) { return type.isF16() || type.isF32(); };
  return isa<arith::ExtFOp, arith::TruncFOp>(op) &&
         !stored.getFused(op->getOperand(0)) &&
         isPlain(Elements(op->getOperand(0)).getType()) &&
         isPlain(getElementTypeOrSelf(op->getResult(0)));
}

/// Makes a map of an iota, or of an elementwise op and the ops fused into it.
static Value createMap(OpBuilder &builder, Operation *op,
                       const StoredOps &stored) {
  Location location = op->getLoc();
  Type type = getElementTypeOrSelf(op->getResult(0));
  if (isPlainCast(op, stored) && !roundsWideSums(op) &&
      !roundsPartOfInput(op)) {
    Value source = op->getOperand(0);
    source = FlatBuilder(builder, location).get(source, getShapeOf(source));
    return builder.createOrFold<CastOp>(location, op->getResultTypes()[0],
                                        source);
  }
  BodyWriter writer(op,
                    isa<IotaOp>(op) ? ValueRange(op->getResults())
                                    : ValueRange(op->getOperands()),
                    stored);
  auto map = MapOp::create(
      builder, location, RankedTensorType::get(writer.getShape().result, type),
      writer.createInputs(builder));
  OpBuilder inside(builder.getContext());
  SmallVector<Value> values = writer.write(inside, map.getRegion());
  YieldOp::create(inside, location,
                  isa<IotaOp>(op)
                      ? values[0]
                      : applyLike(inside, location, op, values, type));
  return map;
}

static Value createReduce(OpBuilder &builder, ReduceOp op,
                          const StoredOps &stored) {
  BodyWriter writer(op, op.getInputs(), stored,
                    getNumElements(op.getExtents()));
  auto reduce = ReduceOp::create(
      builder, op.getLoc(), op.getType().clone(writer.getShape().result),
      writer.createInputs(builder), writer.getShape().reduced, op.getInitial());
  OpBuilder inside(builder.getContext());
  SmallVector<Value> values = writer.write(inside, reduce.getRegion());
  for (TypedAttr initial : op.getInitial().getAsRange<TypedAttr>())
    values.push_back(
        reduce.getBody()->addArgument(initial.getType(), op.getLoc()));
  IRMapping scalars;
  scalars.map(op.getBody()->getArguments(), values);
  for (Operation &step : *op.getBody())
    inside.clone(step, scalars);
  return reduce;
}

namespace {
struct FusePass : mid::impl::FusePassBase<FusePass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!isEntry(function))
      return;
    IRRewriter rewriter(&getContext());
    castOnHost(function);
    (void)runRegionDCE(rewriter, function.getBody());
    FailureOr<StoredOps> stored = StoredOps::choose(function);
    if (failed(stored))
      return signalPassFailure();

    // Bodies look through the ops that are replaced, so those stay until all
    // are written.
    SmallVector<std::pair<Operation *, Value>> replacements;
    function.walk([&](Operation *op) {
      if (!stored->contains(op) && !isa<IotaOp>(op) && !isFlatReduce(op))
        return;
      rewriter.setInsertionPoint(op);
      auto reduce = dyn_cast<ReduceOp>(op);
      Value fused = reduce ? createReduce(rewriter, reduce, *stored)
                           : createMap(rewriter, op, *stored);
      replacements.emplace_back(
          op, FlatBuilder(rewriter, op->getLoc())
                  .reshape(fused, getShapeOf(op->getResult(0))));
    });
    for (auto [op, value] : replacements)
      rewriter.replaceOp(op, value);
    (void)runRegionDCE(rewriter, function.getBody());
  }
};
} // namespace
