//===- AssignShapes.cpp - Gives each op the shape of its producer ---------===//

#include "Fusion.h"

#include "tile/Dialect/Mid/IR/MidLayerOps.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Dialect/Mid/Transforms/ConstantNames.h"
#include "tile/Dialect/Mid/Transforms/FusionPasses.h"

#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace tile::mid {
#define GEN_PASS_DEF_ASSIGNSHAPESPASS
#include "tile/Dialect/Mid/Transforms/FusionPasses.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// The shape in which the model last arranged `elements`.
static Shape getArrangement(const Elements &elements) {
  if (!elements.isRearranged())
    return Shape(getShapeOf(elements.getRoot()));
  if (!elements.getView().mayPad())
    return elements.getDigits().extents;
  return llvm::find_if(llvm::reverse(elements.getView().getSteps()),
                       [](const ViewStep &step) {
                         return step.kind == ViewStep::Kind::Linear;
                       })
      ->shape;
}

namespace {
/// Visits ops in order. Each gets new views of its operands, just before it,
/// and its readers see its results through a view of their old shape.
class ShapeAssigner {
public:
  explicit ShapeAssigner(func::FuncOp function)
      : builder(function.getContext()), names(function, "splat") {}

  void assign(Block &block);

private:
  void assign(Operation *op);
  void assignBody(Operation *op, ArrayRef<int64_t> visited,
                  std::optional<int64_t> width);
  void assignAdd(AddOp op);
  void assignRows(Operation *op);
  void assignRepeat(RepeatOp op);

  Shape chooseShape(ArrayRef<Elements> operands, int64_t size) const;
  /// Makes `operand` a tensor of `elements`.
  void read(OpOperand &operand, const Elements &elements,
            ArrayRef<int64_t> shape);
  void reshape(Value value, ArrayRef<int64_t> shape);

  OpBuilder builder;
  ConstantNames names;
  DenseMap<Attribute, Value> constants;
  /// Those made in the current block.
  DenseMap<std::pair<Value, Attribute>, Value> views;
  /// When each value that the card computes was computed, from 1.
  DenseMap<Value, unsigned> times;
};
} // namespace

/// The shape in which `operands` are cheapest to read together.
Shape ShapeAssigner::chooseShape(ArrayRef<Elements> operands,
                                 int64_t size) const {
  Value latest;
  for (const Elements &operand : operands)
    if (!operand.isRearranged() &&
        times.lookup(operand.getRoot()) > times.lookup(latest))
      latest = operand.getRoot();
  if (latest)
    return Shape(getShapeOf(latest));

  // Of the other tensors, a broadcast row tells most about the model's shapes.
  auto tensors = llvm::make_filter_range(
      operands, [](const Elements &operand) { return !operand.getNumber(); });
  for (const Elements &operand : tensors)
    if (Strides digits = operand.getDigits();
        llvm::is_contained(digits.strides, 0))
      return toMatrix(digits.extents);
  return tensors.empty() ? Shape{1, size}
                         : toMatrix(getArrangement(*tensors.begin()));
}

void ShapeAssigner::read(OpOperand &operand, const Elements &elements,
                         ArrayRef<int64_t> shape) {
  Operation *op = operand.getOwner();
  builder.setInsertionPoint(op);
  Value root = elements.getRoot();
  View view = View(elements.getView()).reshape(shape).simplify();
  if (SplatElementsAttr splat; matchPattern(root, m_Constant(&splat))) {
    if (elements.getNumber()) {
      splat = cast<SplatElementsAttr>(
          splat.resizeSplat(splat.getType().clone(shape)));
      view = View(shape);
    }
    Value &constant = constants[splat];
    if (!constant)
      constant = names.create(builder, op->getLoc(), splat);
    root = constant;
  }
  FlatBuilder flat(builder, operand.get().getLoc());
  Value &known = views[{root, ViewAttr::get(op->getContext(), view)}];
  if (!known)
    known = flat.view(root, view);
  operand.set(flat.convert(known, getElementTypeOrSelf(operand.get())));
}

void ShapeAssigner::reshape(Value value, ArrayRef<int64_t> shape) {
  auto type = cast<RankedTensorType>(value.getType());
  if (type.getShape() == shape)
    return;
  value.setType(type.clone(shape));
  builder.setInsertionPointAfterValue(value);
  auto old = ViewOp::create(builder, value.getLoc(), value,
                            View(shape).reshape(type.getShape()));
  value.replaceAllUsesExcept(old, old);
}

/// Splits the dimensions of a map or a reduce where its producer's are split.
void ShapeAssigner::assignBody(Operation *op, ArrayRef<int64_t> visited,
                               std::optional<int64_t> width) {
  SmallVector<Elements> inputs =
      llvm::map_to_vector(op->getOperands(), [&](Value input) {
        return Elements::broadcast(input, visited);
      });
  Shape preferred = chooseShape(inputs, getNumElements(visited));
  Boundaries boundaries(getNumElements(visited));
  boundaries.add(Strides::rowMajor(visited).strides);
  boundaries.add(Strides::rowMajor(preferred).strides);
  bool fits =
      preferred.size() >= 2 &&
      llvm::equal(boundaries.getShape(),
                  llvm::make_filter_range(
                      preferred, [](int64_t extent) { return extent > 1; }));
  IterationShape shape(fits ? preferred : getMatrixShape(boundaries), width);

  for (auto [operand, input] : llvm::zip_equal(op->getOpOperands(), inputs)) {
    Shape kept = shape.visited;
    Elements distinct = input.shrink(kept);
    read(operand, distinct, kept);
  }
  for (IndexOp index :
       llvm::make_early_inc_range(op->getRegion(0).getOps<IndexOp>())) {
    builder.setInsertionPoint(index);
    index.replaceAllUsesWith(writeLinearValues(
        builder, index.getLoc(), Strides::digit(visited, index.getDim()),
        shape.visited));
    index.erase();
  }
  if (auto reduce = dyn_cast<ReduceOp>(op))
    reduce.setExtents(shape.reduced);
  reshape(op->getResult(0), shape.result);
}

static Shape toRow(ArrayRef<int64_t> shape) {
  Shape row(shape.size(), 1);
  row.back() = shape.back();
  return row;
}

void ShapeAssigner::assignAdd(AddOp op) {
  Elements lhs(op.getLhs()),
      rhs = Elements::broadcast(op.getRhs(), op.getType().getShape());
  Shape shape = chooseShape({lhs, rhs}, lhs.size());
  read(op.getLhsMutable(), lhs, shape);
  if (!shape.empty() && rhs.isUniform(shape.back(), rhs.size()))
    read(op.getRhsMutable(), rhs.takeFront(shape.back()), toRow(shape));
  else
    read(op.getRhsMutable(), rhs, shape);
  reshape(op, shape);
}

/// For an op along the last dimension. Its other tensors are one row, or have
/// something for each row.
void ShapeAssigner::assignRows(Operation *op) {
  Elements input(op->getOperand(0));
  int64_t width = getShapeOf(op->getOperand(0)).back();
  Shape shape = chooseShape(input, input.size());
  if (shape.size() < 2 || shape.back() != width)
    shape = {input.size() / width, width};
  auto getShape = [&](Value value) {
    Shape rows = shape;
    rows.back() = getShapeOf(value).back();
    return getNumElements(rows) == getNumElements(getShapeOf(value))
               ? rows
               : toRow(rows);
  };
  for (OpOperand &operand : op->getOpOperands())
    read(operand, operand.get(), getShape(operand.get()));
  for (Value result : op->getResults())
    reshape(result, getShape(result));
}

void ShapeAssigner::assignRepeat(RepeatOp op) {
  for (OpOperand &sequence : op.getIteratedMutable())
    read(sequence, sequence.get(), getShapeOf(sequence.get()));
  for (auto [initial, argument, result] : llvm::zip_equal(
           op.getCarriedMutable(), op.getCarriedArguments(), op.getResults())) {
    // An update stays in place only if no reshape lies in its way round.
    Value next =
        skipReshapes(op.getBody()->back().getOperand(result.getResultNumber()));
    Shape shape = next.getDefiningOp<UpdateOp>() ? Shape(getShapeOf(next))
                                                 : toMatrix(getShapeOf(result));
    read(initial, initial.get(), shape);
    reshape(argument, shape);
    reshape(result, shape);
    times.try_emplace(argument, times.size() + 1);
  }
  llvm::SaveAndRestore scope(views, decltype(views)());
  assign(*op.getBody());
}

void ShapeAssigner::assign(Operation *op) {
  auto assignAll = [&](ArrayRef<int64_t> shape) {
    read(op->getOpOperand(0), op->getOperand(0), shape);
    for (Value result : op->getResults())
      reshape(result, shape);
  };
  auto assignElementwise = [&](Operation *) {
    Elements input(op->getOperand(0));
    assignAll(chooseShape(input, input.size()));
  };
  TypeSwitch<Operation *>(op)
      .Case([&](MapOp map) {
        assignBody(map, map.getType().getShape(), std::nullopt);
      })
      .Case([&](ReduceOp reduce) {
        assignBody(reduce, reduce.getIterationShape(),
                   getNumElements(reduce.getExtents()));
      })
      .Case([&](CastOp cast) {
        if (isHostValue(getRoot(cast)) ||
            llvm::all_of(op->getUsers(), llvm::IsaPred<func::ReturnOp>))
          assignAll(cast.getType().getShape());
        else
          assignElementwise(op);
      })
      .Case([&](GeluOp gelu) {
        gelu.getBias() ? assignRows(op) : assignElementwise(op);
      })
      .Case<AssertOp>(assignElementwise)
      .Case([&](AddOp add) { assignAdd(add); })
      .Case<LayerNormOp, RmsNormOp, SoftmaxExpOp, SoftmaxDivideOp>(
          [&](Operation *) { assignRows(op); })
      .Case([&](RepeatOp repeat) { assignRepeat(repeat); })
      .Case([&](YieldOp) {
        for (auto [next, result] : llvm::zip_equal(
                 op->getOpOperands(), op->getParentOp()->getResults()))
          read(next, next.get(), getShapeOf(result));
      })
      .Default([&](Operation *) {
        for (OpOperand &operand : op->getOpOperands())
          read(operand, operand.get(), getShapeOf(operand.get()));
      });
}

void ShapeAssigner::assign(Block &block) {
  for (Operation &op : block) {
    if (isa<ViewOp, ConstantOp, StackOp, arith::ConstantOp>(op))
      continue;
    assign(&op);
    for (Value result : op.getResults())
      if (!isHostValue(getRoot(result)))
        times.try_emplace(result, times.size() + 1);
  }
}

namespace {
struct AssignShapesPass : mid::impl::AssignShapesPassBase<AssignShapesPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!isEntry(function) || function.isExternal())
      return;
    ShapeAssigner(function).assign(function.front());
    IRRewriter rewriter(&getContext());
    (void)runRegionDCE(rewriter, function.getBody());

    RewritePatternSet patterns(&getContext());
    GeluOp::getCanonicalizationPatterns(patterns, &getContext());
    SmallVector<Operation *> gelus;
    function.walk([&](GeluOp gelu) { gelus.push_back(gelu); });
    (void)applyOpPatternsGreedily(
        gelus, std::move(patterns),
        GreedyRewriteConfig()
            .enableFolding(false)
            .enableConstantCSE(false)
            .setStrictness(GreedyRewriteStrictness::ExistingOps));
  }
};
} // namespace
