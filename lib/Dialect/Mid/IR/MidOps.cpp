//===- MidOps.cpp - The ops that a model is made of -----------------------===//

#include "tile/Dialect/Mid/IR/MidOps.h"

#include "Rows.h"

#include "tile/Dialect/Mid/IR/Elements.h"
#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidRecipeOps.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

Value mid::getRoot(Value value) {
  // Verifiers call this before MLIR has checked that no op feeds itself.
  SmallPtrSet<Operation *, 8> seen;
  for (Operation *op = value.getDefiningOp();
       isa_and_present<ViewOp, CastOp, arith::ExtFOp, arith::TruncFOp>(op) &&
       op->getNumOperands() == 1 && seen.insert(op).second;
       op = value.getDefiningOp())
    value = op->getOperand(0);
  return value;
}

bool mid::isEntry(Operation *function) {
  auto entry = function->getParentOp()->getAttrOfType<FlatSymbolRefAttr>(
      MidDialect::EntryAttrHelper::getNameStr());
  StringAttr name = SymbolTable::getSymbolName(function);
  return !entry || entry.getAttr() == name ||
         llvm::any_of(
             function->getBlock()->getOps<EntryPointOp>(),
             [&](EntryPointOp other) { return other.getNameAttr() == name; });
}

static bool isFunctionArgument(Value value) {
  return isa<BlockArgument>(value) &&
         isa<FunctionOpInterface>(value.getParentBlock()->getParentOp());
}

static bool isArgumentOrConstant(Value value) {
  return isFunctionArgument(value) || value.getDefiningOp<ConstantOp>();
}

bool mid::isHostValue(Value value) {
  return isFunctionArgument(value) || value.getDefiningOp<StackOp>() ||
         (getRoot(value) == value && isParameter(value));
}

void mid::keepOnlyEntry(ModuleOp module) {
  StringRef name = MidDialect::EntryAttrHelper::getNameStr();
  if (!module->hasAttr(name))
    return;
  for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
    if (isa<FunctionOpInterface>(op)
            ? !isEntry(&op)
            : !isa<GlobalOp, RecipeOp, PassesOp, EntryPointOp>(op))
      op.erase();
  module->removeAttr(name);
}

bool mid::isParameter(Value value) {
  value = getRoot(value);
  if (auto stack = value.getDefiningOp<StackOp>())
    return llvm::all_of(stack.getMembers(), isArgumentOrConstant) &&
           llvm::all_of(stack.getMembers(), isParameter);
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument)
    return isa<TensorType>(value.getType()) &&
           isa<ConstantOp, arith::ConstantOp>(value.getDefiningOp());
  Operation *owner = argument.getOwner()->getParentOp();
  if (auto repeat = dyn_cast<RepeatOp>(owner))
    return argument.getArgNumber() >= repeat.getCarried().size();
  auto function = dyn_cast<FunctionOpInterface>(owner);
  return function &&
         function.getArgAttr(argument.getArgNumber(),
                             MidDialect::ParameterAttrHelper::getNameStr());
}

//===----------------------------------------------------------------------===//
// Sources and rearrangements
//===----------------------------------------------------------------------===//

LogicalResult ConstantOp::verify() {
  if (getValue() && getValue()->getType() != getType())
    return emitOpError("must have the type of its value");
  return success();
}

LogicalResult StackOp::verify() {
  if (getMembers().empty())
    return emitOpError("needs a member");
  if (!llvm::all_of(getMembers(), isArgumentOrConstant))
    return emitOpError("can join only arguments and constants");
  auto member = cast<RankedTensorType>(getMembers().front().getType());
  Shape shape = {static_cast<int64_t>(getMembers().size())};
  llvm::append_range(shape, member.getShape());
  if (getType() != member.clone(shape))
    return emitOpError() << "must have a result of type "
                         << member.clone(shape);
  return success();
}

void ViewOp::build(OpBuilder &builder, OperationState &state, Value source,
                   const View &view) {
  build(builder, state,
        RankedTensorType::get(view.getShape(), getElementTypeOrSelf(source)),
        source, ViewAttr::get(builder.getContext(), view));
}

LogicalResult ViewOp::verify() {
  const View &view = getView().getValue();
  if (view.getSourceShape() != getShapeOf(getSource()) ||
      view.getShape() != getType().getShape())
    return emitOpError() << "needs a view from [" << getShapeOf(getSource())
                         << "] to [" << getType().getShape() << "]";
  return success();
}

OpFoldResult ViewOp::fold(FoldAdaptor adaptor) {
  if (auto splat = dyn_cast_if_present<SplatElementsAttr>(adaptor.getSource()))
    if (!getView().getValue().mayPad() ||
        llvm::all_of(splat.getRawData(), [](char byte) { return byte == 0; }))
      return splat.resizeSplat(getType());
  auto first = getSource().getDefiningOp<ViewOp>();
  if (first && !mayMerge(first.getView().getValue(), getView().getValue()))
    first = nullptr;
  if (first) {
    View both = first.getView().getValue();
    both.append(getView().getValue()).simplify();
    setViewAttr(ViewAttr::get(getContext(), both));
    getSourceMutable().assign(first.getSource());
  }
  if (getView().getValue().isIdentity() && getSource().getType() == getType())
    return getSource();
  return first ? getResult() : OpFoldResult();
}

OpFoldResult CastOp::fold(FoldAdaptor) {
  // A cast to a wider type is exact, so the next one may as well skip it.
  auto first = getSource().getDefiningOp<CastOp>();
  bool skip = first && first.getType().getElementTypeBitWidth() >
                           first.getSource().getType().getElementTypeBitWidth();
  if (skip)
    getSourceMutable().assign(first.getSource());
  if (getSource().getType() == getType())
    return getSource();
  return skip ? getResult() : OpFoldResult();
}

//===----------------------------------------------------------------------===//
// Ops with library kernels
//===----------------------------------------------------------------------===//

template <typename Op>
static LogicalResult verifyFp8Result(Op op) {
  if (op.getFp8Scale().has_value() != isFp8(op->getResult(0).getType()))
    return op.emitOpError("takes an fp8_scale exactly when its result is FP8");
  return success();
}

static LogicalResult verifyStatistics(Operation *op, Value values,
                                      Value statistics) {
  Shape shape(getShapeOf(values));
  if (shape.size() < 2)
    return op->emitOpError("needs values of rank 2 or more");
  shape.back() = 2;
  if (getShapeOf(statistics) != ArrayRef(shape))
    return op->emitOpError() << "needs statistics of shape [" << shape << "]";
  return success();
}

LogicalResult GemmOp::verify() {
  ArrayRef<int64_t> lhs = getShapeOf(getLhs()), rhs = getShapeOf(getRhs());
  size_t rank = lhs.size();
  if (rank < 2 || rank > 3 || rhs.size() != rank ||
      lhs.drop_back(2) != rhs.drop_back(2) || lhs.back() != rhs[rank - 2])
    return emitOpError("needs operands [M, K] and [K, N], or a batch of each");
  Shape shape(lhs);
  shape.back() = rhs.back();
  if (getType().getShape() != ArrayRef(shape))
    return emitOpError() << "must have a result of shape [" << shape << "]";

  Type sum = getType().getElementType();
  if (getFp8Scale() && !sum.isF16())
    return emitOpError("must give F16 if it has an fp8_scale");
  if (getBias() && (!sum.isF16() || !isRowOf(getBias(), getResult())))
    return emitOpError("needs F16 sums for a bias, and a row as that bias");
  Type left = getElementTypeOrSelf(getLhs()),
       right = getElementTypeOrSelf(getRhs());
  if (getFp8Scale()) {
    auto isHalfOrFp8 = [](Type type) { return type.isF16() || isFp8(type); };
    if (!isHalfOrFp8(left) || !isHalfOrFp8(right))
      return emitOpError("needs F16 or FP8 operands if it has an fp8_scale");
  } else if (left != right ||
             (left != sum &&
              left.getIntOrFloatBitWidth() >= sum.getIntOrFloatBitWidth())) {
    return emitOpError("needs operands of one type, which is its result's or "
                       "a narrower one");
  }
  return success();
}

LogicalResult AddOp::verify() {
  if (getShapeOf(getRhs()) != getShapeOf(getLhs()) &&
      !isRowOf(getRhs(), getLhs()))
    return emitOpError("must add a tensor of the same shape, or a row");
  if (getFinite() + getMasking() + getHiding() > 1)
    return emitOpError("can be only one of finite, masking and hiding");
  return success();
}

LogicalResult GeluOp::verify() {
  if (getBias() && !isRowOf(getBias(), getInput()))
    return emitOpError("needs a row as its bias");
  return verifyFp8Result(*this);
}

/// Takes over the add of a row that nothing else reads.
LogicalResult GeluOp::canonicalize(GeluOp op, PatternRewriter &rewriter) {
  auto add = op.getInput().getDefiningOp<AddOp>();
  if (op.getBias() || !add || !add->hasOneUse() || add.getHiding() ||
      add.getType().getRank() < 2 || add->getBlock() != op->getBlock() ||
      hasLayout(add.getType()) || !isRowOf(add.getRhs(), add))
    return failure();
  rewriter.modifyOpInPlace(op, [&] {
    op.getInputMutable().assign(add.getLhs());
    op.getBiasMutable().assign(add.getRhs());
  });
  rewriter.eraseOp(add);
  return success();
}

LogicalResult LayerNormOp::verify() {
  if (!isRowOf(getScale(), getInput()) || !isRowOf(getShift(), getInput()))
    return emitOpError("needs rows as its scale and shift");
  return failure(failed(verifyNorm(*this)) || failed(verifyFp8Result(*this)));
}

LogicalResult SoftmaxExpOp::verify() {
  if (!getScale().isFiniteNonZero() || getScale().isNegative())
    return emitOpError("needs a finite, positive scale");
  if (failed(verifyStatistics(*this, getValues(), getStatistics())))
    return failure();
  return verifyFp8Result(*this);
}

LogicalResult SoftmaxDivideOp::verify() {
  return verifyStatistics(*this, getValues(), getStatistics());
}
