//===- MidOps.cpp - The ops that a model is made of -----------------------===//

#include "tile/Dialect/Mid/IR/MidOps.h"

#include "Rows.h"
#include "ScalarBodies.h"

#include "tile/Dialect/Mid/IR/Elements.h"
#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidRecipeOps.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Dialect/Mid/IR/ScalarEvaluator.h"
#include "tile/Target/Layout/Limits.h"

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

//===----------------------------------------------------------------------===//
// The general path
//===----------------------------------------------------------------------===//

static LogicalResult verifyBlock(Operation *op, TypeRange arguments,
                                 TypeRange results) {
  Block &body = op->getRegion(0).front();
  if (!llvm::equal(body.getArgumentTypes(), arguments))
    return op->emitOpError() << "needs a body that takes (" << arguments << ")";
  if (!isa<YieldOp>(body.back()) ||
      !llvm::equal(body.back().getOperandTypes(), results))
    return op->emitOpError() << "needs a body that yields (" << results << ")";
  return success();
}

static bool isCardScalar(Type type) { return getScalarType(type).has_value(); }

static bool isScalarOp(Operation &op) {
  return (isScalarArithmetic(&op) || isa<IndexOp>(op)) &&
         llvm::all_of(op.getResultTypes(), isCardScalar);
}

LogicalResult mid::verifyScalarBlock(Operation *op, TypeRange arguments,
                                     TypeRange results) {
  if (failed(verifyBlock(op, arguments, results)))
    return failure();
  for (Operation &inner : op->getRegion(0).front().without_terminator())
    if (!isScalarOp(inner))
      return inner.emitOpError("is not scalar arithmetic on the card's types");
  return success();
}

/// Checks a map or a reduce that visits `shape`.
static LogicalResult verifyScalarBody(Operation *op, ArrayRef<int64_t> shape,
                                      TypeRange accumulators,
                                      TypeRange results) {
  SmallVector<Type> arguments;
  for (Value input : op->getOperands()) {
    auto stretches = [](int64_t from, int64_t to) {
      return from == to || from == 1;
    };
    if (!std::ranges::equal(getShapeOf(input), shape, stretches))
      return op->emitOpError() << "cannot broadcast [" << getShapeOf(input)
                               << "] to [" << shape << "]";
    arguments.push_back(getElementTypeOrSelf(input));
  }
  llvm::append_range(arguments, accumulators);
  return verifyScalarBlock(op, arguments, results);
}

LogicalResult MapOp::verifyRegions() {
  return verifyScalarBody(*this, getType().getShape(), {},
                          getType().getElementType());
}

Shape ReduceOp::getIterationShape() {
  Shape shape(getType().getShape().drop_back(getExtents().size()));
  llvm::append_range(shape, getExtents());
  return shape;
}

LogicalResult ReduceOp::verifyRegions() {
  ArrayRef<int64_t> shape = getType().getShape(), extents = getExtents();
  if (extents.empty() || *llvm::min_element(extents) < 1)
    return emitOpError("needs one or more positive extents");
  if (extents.size() > shape.size() ||
      getNumElements(shape.take_back(extents.size())) != 1)
    return emitOpError("must keep each reduced dimension with extent 1");
  if (!isValidShape(getIterationShape()))
    return emitOpError() << "can visit at most " << kMaxElements << " elements";
  if (!llvm::all_of(getInitial(), llvm::IsaPred<IntegerAttr, FloatAttr>))
    return emitOpError("needs numbers as its initial values");
  SmallVector<Type> accumulators;
  for (auto initial : getInitial().getAsRange<TypedAttr>())
    accumulators.push_back(initial.getType());
  if (accumulators.empty() || accumulators[0] != getType().getElementType())
    return emitOpError("needs a first accumulator of its result's type");
  if (!llvm::all_of(accumulators, isCardScalar))
    return emitOpError("needs accumulators of the card's types");
  return verifyScalarBody(*this, getIterationShape(), accumulators,
                          accumulators);
}

LogicalResult IndexOp::verify() {
  size_t rank = getShapeOf((*this)->getParentOp()->getResult(0)).size();
  if (getDim() >= rank)
    return emitOpError() << "needs a dimension below " << rank;
  return success();
}

LogicalResult GatherOp::verify() {
  ArrayRef<int64_t> table = getShapeOf(getTable()),
                    rows = getShapeOf(getIndices());
  if (table.size() != 2 || rows.size() != 2 || rows[1] != 1 ||
      getType().getShape() != ArrayRef<int64_t>{rows[0], table[1]})
    return emitOpError("must take [V, C] and [N, 1] to [N, C]");
  return success();
}

//===----------------------------------------------------------------------===//
// RepeatOp
//===----------------------------------------------------------------------===//

static Type getMemberType(Type sequence) {
  auto type = cast<RankedTensorType>(sequence);
  return RankedTensorType::get(type.getShape().drop_front(),
                               type.getElementType());
}

void RepeatOp::build(OpBuilder &builder, OperationState &state, int64_t count,
                     ValueRange carried, ValueRange iterated) {
  auto &properties = state.getOrAddProperties<Properties>();
  properties.count = builder.getI64IntegerAttr(count);
  properties.operandSegmentSizes = {static_cast<int32_t>(carried.size()),
                                    static_cast<int32_t>(iterated.size())};
  state.addOperands(carried);
  state.addOperands(iterated);
  state.addTypes(carried.getTypes());
  Block &body = state.addRegion()->emplaceBlock();
  for (Value value : carried)
    body.addArgument(value.getType(), value.getLoc());
  for (Value value : iterated)
    body.addArgument(getMemberType(value.getType()), value.getLoc());
}

void RepeatOp::print(OpAsmPrinter &printer) {
  auto printList = [&](StringRef keyword, ValueRange arguments,
                       ValueRange operands) {
    if (operands.empty())
      return;
    printer << ' ' << keyword << '(';
    llvm::interleaveComma(
        llvm::zip(arguments, operands), printer, [&](auto pair) {
          auto [argument, operand] = pair;
          printer.printRegionArgument(cast<BlockArgument>(argument), {},
                                      /*omitType=*/true);
          printer << " = " << operand << " : " << operand.getType();
        });
    printer << ')';
  };
  printer << ' ' << getCount() << (getConditional() ? " conditional" : "");
  printList("carried", getCarriedArguments(), getCarried());
  printList("iterated", getMemberArguments(), getIterated());
  if (!getCollected(*this).empty())
    printer << " collected(" << getCollected(*this).getTypes() << ')';
  printer.printOptionalAttrDictWithKeyword(
      (*this)->getDiscardableAttrDictionary().getValue());
  printer << ' ';
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false);
}

ParseResult RepeatOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> arguments;
  auto parseBinding = [&](bool iterated) -> ParseResult {
    OpAsmParser::Argument &argument = arguments.emplace_back();
    OpAsmParser::UnresolvedOperand operand;
    RankedTensorType type;
    if (parser.parseArgument(argument) || parser.parseEqual() ||
        parser.parseOperand(operand) || parser.parseColonType(type))
      return failure();
    if (iterated && type.getRank() == 0)
      return parser.emitError(operand.location, "cannot iterate over rank 0");
    argument.type = iterated ? getMemberType(type) : type;
    return parser.resolveOperand(operand, type, state.operands);
  };
  auto parseList = [&](StringRef keyword, bool iterated) -> ParseResult {
    if (failed(parser.parseOptionalKeyword(keyword)))
      return success();
    return parser.parseCommaSeparatedList(
        AsmParser::Delimiter::Paren, [&] { return parseBinding(iterated); });
  };

  int64_t count = 0;
  if (parser.parseInteger(count))
    return failure();
  bool conditional = succeeded(parser.parseOptionalKeyword("conditional"));
  if (parseList("carried", false))
    return failure();
  state.addTypes(ValueRange(state.operands).getTypes());
  if (parseList("iterated", true))
    return failure();
  auto &properties = state.getOrAddProperties<Properties>();
  properties.count = parser.getBuilder().getI64IntegerAttr(count);
  properties.conditional =
      conditional ? parser.getBuilder().getUnitAttr() : UnitAttr();
  properties.operandSegmentSizes = {
      static_cast<int32_t>(state.types.size()),
      static_cast<int32_t>(arguments.size() - state.types.size())};
  auto parseCollected = [&]() -> ParseResult {
    Type type;
    if (count < 1 || count > kMaxRepeatCount)
      return parser.emitError(parser.getNameLoc(), "cannot collect ")
             << count << " values";
    if (parser.parseType(type))
      return failure();
    state.types.append(count, type);
    return success();
  };
  if (succeeded(parser.parseOptionalKeyword("collected")) &&
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren,
                                     parseCollected))
    return failure();
  return failure(parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
                 parser.parseRegion(*state.addRegion(), arguments));
}

/// Iterates only over what an operand does not broadcast, so that the rest is
/// stored once. That may be the member itself.
static LogicalResult shrinkMember(RepeatOp op, PatternRewriter &rewriter) {
  for (auto [operand, member] :
       llvm::zip_equal(op.getIteratedMutable(), op.getMemberArguments())) {
    Shape shape(getShapeOf(operand.get()));
    Elements kept = Elements(operand.get()).shrink(shape);
    if (member.use_empty() || ArrayRef(shape) == getShapeOf(operand.get()))
      continue;
    FlatBuilder flat(rewriter, op.getLoc());
    Value small;
    if (shape.front() == 1) {
      small = flat.get(kept, ArrayRef(shape).drop_front());
    } else {
      Value sequence = flat.get(kept, shape);
      rewriter.modifyOpInPlace(op, [&] {
        op.getIteratedMutable().append(sequence);
        small = op.getBody()->addArgument(getMemberType(sequence.getType()),
                                          member.getLoc());
      });
    }
    rewriter.setInsertionPointToStart(op.getBody());
    rewriter.replaceAllUsesWith(
        member,
        flat.getLike(Elements::broadcast(small, getShapeOf(member)), member));
    return success();
  }
  return failure();
}

/// Drops the iterated operands whose members are unused, or the same as those
/// of another.
static LogicalResult dropMembers(RepeatOp op, PatternRewriter &rewriter) {
  DenseMap<Value, Value> members;
  SmallVector<Value> kept;
  BitVector dropped(op.getCarried().size());
  for (auto [sequence, member] :
       llvm::zip_equal(op.getIterated(), op.getMemberArguments())) {
    if (!member.use_empty()) {
      auto [first, isNew] = members.try_emplace(sequence, member);
      if (isNew)
        kept.push_back(sequence);
      else
        rewriter.replaceAllUsesWith(member, first->second);
    }
    dropped.push_back(member.use_empty());
  }
  if (dropped.none())
    return failure();
  rewriter.modifyOpInPlace(op, [&] {
    op.getIteratedMutable().assign(kept);
    op.getBody()->eraseArguments(dropped);
  });
  return success();
}

LogicalResult RepeatOp::canonicalize(RepeatOp op, PatternRewriter &rewriter) {
  return success(succeeded(dropMembers(op, rewriter)) ||
                 succeeded(shrinkMember(op, rewriter)));
}

LogicalResult RepeatOp::verifyRegions() {
  if (getCount() > kMaxRepeatCount)
    return emitOpError() << "can run at most " << kMaxRepeatCount << " times";
  SmallVector<Type> arguments(getCarried().getTypes()), yielded = arguments;
  if (getNumResults() < arguments.size() ||
      !llvm::equal(arguments, getCarriedResults(*this).getTypes()))
    return emitOpError("must give the types that it carries");
  for (ResultRange rest = getResults().drop_front(arguments.size());
       !rest.empty(); rest = rest.drop_front(getCount())) {
    if (rest.size() < getCount() ||
        !llvm::all_equal(rest.take_front(getCount()).getTypes()))
      return emitOpError() << "must give " << getCount()
                           << " results of each type that it collects";
    yielded.push_back(rest.front().getType());
  }
  if (getConditional() &&
      (getCarried().empty() || getNumElements(getShapeOf(getResult(0))) != 1 ||
       !getElementTypeOrSelf(getResult(0)).isInteger(1)))
    return emitOpError("must carry its condition first, as one i1");
  if (getConditional() && !getIterated().empty())
    return emitOpError("cannot iterate if it is conditional");
  if (getConditional() && yielded.size() > arguments.size())
    return emitOpError("cannot collect if it is conditional");
  for (Value sequence : getIterated()) {
    ArrayRef<int64_t> shape = getShapeOf(sequence);
    if (shape.empty() || shape.front() != static_cast<int64_t>(getCount()))
      return emitOpError() << "needs iterated operands of leading extent "
                           << getCount();
    arguments.push_back(getMemberType(sequence.getType()));
  }
  return verifyBlock(*this, arguments, yielded);
}
