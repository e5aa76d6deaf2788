//===- MidRepeatOp.cpp - The loop over layers or steps --------------------===//

#include "Bodies.h"

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Target/Layout/Limits.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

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
