//===- BodyLifter.cpp - From a scalar body to ops on tensors --------------===//

#include "tile/Dialect/Mid/Transforms/BodyLifter.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using enum arith::AtomicRMWKind;

Type mid::getStoredType(Type scalar) {
  return scalar.isIndex() ? IntegerType::get(scalar.getContext(), 64) : scalar;
}

Value mid::applyLike(OpBuilder &builder, Location location, Operation *op,
                     ValueRange operands, Type type) {
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op)) {
    unsigned from = getElementTypeOrSelf(operands[0]).getIntOrFloatBitWidth(),
             to = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
    if (from == to)
      return operands[0];
    if (from > to)
      return builder.createOrFold<arith::TruncIOp>(location, type, operands[0]);
    if (isa<arith::IndexCastOp>(op))
      return builder.createOrFold<arith::ExtSIOp>(location, type, operands[0]);
    return builder.createOrFold<arith::ExtUIOp>(location, type, operands[0]);
  }
  // Other flags would only keep equal values apart.
  OperationState state(location, op->getName(), operands, type);
  if (auto rounding = dyn_cast<arith::TruncFOp>(op);
      rounding && rounding.getFastmath() == arith::FastMathFlags::contract)
    state.addAttribute("fastmath", rounding.getFastmathAttr());
  if (isa<arith::CmpIOp, arith::CmpFOp>(op))
    state.addAttribute("predicate", op->getAttr("predicate"));
  return builder.create(state)->getResult(0);
}

void BodyLifter::bind(Value scalar, Value tensor) {
  Elements elements(tensor);
  tensors.map(scalar, elements.size() == size
                          ? flat.reshape(tensor, size)
                          : flat.get(elements.stretch(size),
                                     getElementTypeOrSelf(tensor)));
}

void BodyLifter::lift(Operation *op) {
  Value result = op->getResult(0);
  Type type = getStoredType(getElementTypeOrSelf(result));
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    TypedAttr number = constant.getValue();
    if (auto integer = dyn_cast<IntegerAttr>(number))
      number = IntegerAttr::get(type, integer.getValue());
    return tensors.map(result, flat.splat(number, size));
  }
  SmallVector<Value> operands = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return lookUp(operand); });
  if (!llvm::is_contained(operands, nullptr))
    tensors.map(result, applyLike(flat.builder, flat.location, op, operands,
                                  RankedTensorType::get(size, type)));
}

//===----------------------------------------------------------------------===//
// Reductions in any order
//===----------------------------------------------------------------------===//

std::optional<BodyLifter::Combination>
BodyLifter::matchCombination(unsigned accumulator) const {
  auto [current, start, next] = accumulators[accumulator];
  // A sum accumulates in F32 or wider, however its steps are rounded.
  if (auto rounding = next.getDefiningOp<arith::TruncFOp>())
    next = rounding.getIn().getDefiningOp<arith::AddFOp>() ? rounding.getIn()
                                                           : next;
  Operation *step = next.getDefiningOp();
  std::optional<arith::AtomicRMWKind> kind =
      step ? getCombiningKind(step) : std::nullopt;
  if (!kind)
    return std::nullopt;
  for (unsigned side : {0, 1}) {
    Value state = step->getOperand(side);
    if (auto widening = state.getDefiningOp<arith::ExtFOp>())
      state = widening.getIn();
    if (Value term = lookUp(step->getOperand(1 - side));
        term && state == current)
      return Combination{*kind, term};
  }
  return std::nullopt;
}

Value BodyLifter::addStart(unsigned accumulator, arith::AtomicRMWKind kind,
                           Value total) {
  Value start = accumulators[accumulator].start;
  Type type = getElementTypeOrSelf(start),
       wider = getWiderType(type, getElementTypeOrSelf(total));
  Value lhs = flat.get(total, wider), rhs = flat.get(start, wider);
  Value whole =
      arith::getReductionOp(kind, flat.builder, flat.location, lhs, rhs);
  if (wider == type)
    return whole;
  // The model did not ask for this rounding, so later passes may put it off.
  auto rounding = arith::TruncFOp::create(flat.builder, flat.location,
                                          start.getType(), whole);
  rounding.setFastmath(arith::FastMathFlags::contract);
  return rounding;
}

Value BodyLifter::combine(unsigned accumulator,
                          const Combination &combination) {
  auto [kind, term] = combination;
  Value start = accumulators[accumulator].start;
  if (width == 1)
    return addStart(accumulator, kind, term);
  std::optional<double> number = Elements(start).getReal();
  if ((kind != maxnumf && kind != minnumf) || !number || std::isnan(*number))
    return addStart(accumulator, kind, flat.reduce(kind, term, width));
  // The neutral value of these is NaN, but a start at a number is cheaper.
  double furthest = kind == maxnumf ? -INFINITY : INFINITY;
  Type type = Elements(term).getType();
  if (!APFloat::semanticsHasInf(cast<FloatType>(type).getFloatSemantics()))
    type = flat.builder.getF32Type();
  Value total = flat.reduce(kind, term, width, FloatAttr::get(type, furthest));
  return number == furthest ? flat.convert(total, getElementTypeOrSelf(start))
                            : addStart(accumulator, kind, total);
}

//===----------------------------------------------------------------------===//
// Reductions in order
//===----------------------------------------------------------------------===//

/// A mid.reduce that gives `first`. If that has no current value, it is the
/// conjunction of its next values.
Value BodyLifter::fold(const Accumulator &first) {
  SmallVector<Accumulator> state = {first};
  SetVector<Value> inputs, seen;
  SmallVector<Operation *> steps;
  seen.insert(first.next);
  for (size_t done = 0; done < seen.size(); ++done) {
    Value value = seen[done];
    if (lookUp(value)) {
      inputs.insert(value);
    } else if (Operation *step = value.getDefiningOp()) {
      steps.push_back(step);
      seen.insert_range(step->getOperands());
    } else if (value != first.current) {
      state.push_back(*llvm::find_if(accumulators, [&](Accumulator &other) {
        return other.current == value;
      }));
      seen.insert(state.back().next);
    }
  }
  llvm::sort(steps, std::mem_fn(&Operation::isBeforeInBlock));

  // Accumulators start at numbers, so other starts enter in the first step.
  Shape runs = {size / width, width};
  SmallVector<Value> operands;
  for (Value input : inputs)
    operands.push_back(flat.reshape(lookUp(input), runs));
  SmallVector<Attribute> initial;
  for (const Accumulator &accumulator : state) {
    Elements start(accumulator.start);
    Type type = getElementTypeOrSelf(accumulator.start);
    initial.push_back(Elements(flat.get(start, type)).getNumber());
    if (initial.back())
      continue;
    initial.back() = flat.builder.getZeroAttr(type);
    Value isFirst = flat.compare(arith::CmpIPredicate::eq,
                                 flat.iota(Strides::digit(runs, 1)), 0);
    operands.push_back(flat.reshape(isFirst, runs));
    operands.push_back(flat.get(start.stretch(width), runs, type));
  }

  OpBuilder &builder = flat.builder;
  Location location = flat.location;
  auto op = ReduceOp::create(
      builder, location,
      RankedTensorType::get({runs[0], 1}, getElementTypeOrSelf(first.start)),
      operands, ArrayRef(width), builder.getArrayAttr(initial));
  Value result = flat.reshape(op, runs[0]);

  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(&op.getRegion());
  for (Value operand : operands)
    body->addArgument(getElementTypeOrSelf(operand), location);
  IRMapping scalars;
  scalars.map(inputs, body->getArguments());
  unsigned position = inputs.size();
  for (const Accumulator &accumulator : state) {
    Value current =
        body->addArgument(getElementTypeOrSelf(accumulator.start), location);
    if (!Elements(accumulator.start).getNumber()) {
      current = arith::SelectOp::create(
          builder, location, body->getArgument(position),
          body->getArgument(position + 1), current);
      position += 2;
    }
    if (accumulator.current)
      scalars.map(accumulator.current, current);
  }
  for (Operation *step : steps)
    scalars.map(step->getResult(0),
                applyLike(builder, location, step,
                          llvm::map_to_vector(step->getOperands(),
                                              [&](Value operand) {
                                                return scalars.lookup(operand);
                                              }),
                          getStoredType(step->getResult(0).getType())));
  SmallVector<Value> next;
  for (const Accumulator &accumulator : state)
    next.push_back(scalars.lookup(accumulator.next));
  if (!first.current)
    next[0] = arith::AndIOp::create(builder, location, next[0],
                                    body->getArgument(operands.size()));
  YieldOp::create(builder, location, next);
  return result;
}

Value BodyLifter::reduce(unsigned accumulator) {
  const Accumulator &state = accumulators[accumulator];
  if (Value each = lookUp(state.next))
    return flat.get(Elements(each).view({width - 1, {size / width}, {width}}),
                    getElementTypeOrSelf(each));
  if (std::optional<Combination> combination = matchCombination(accumulator))
    return combine(accumulator, *combination);
  return fold(state);
}

Value BodyLifter::getConditions(Value condition) {
  if (Value each = lookUp(condition))
    return each;
  return fold({.start = flat.integer(condition.getType(), size / width, 1),
               .next = condition});
}

//===----------------------------------------------------------------------===//
// The bodies of mid's own ops
//===----------------------------------------------------------------------===//

/// Lifts the body of a map or a reduce that visits `shape`.
static void liftSteps(Operation *op, ArrayRef<int64_t> shape, FlatBuilder flat,
                      BodyLifter &lifter) {
  Block &body = op->getRegion(0).front();
  for (auto [input, element] :
       llvm::zip(op->getOperands(), body.getArguments()))
    lifter.bind(element,
                flat.get(Elements::broadcast(input, shape), element.getType()));
  for (Operation &step : body.without_terminator()) {
    if (auto index = dyn_cast<IndexOp>(step))
      lifter.bindIndex(index, index.getDim());
    else
      lifter.lift(&step);
  }
}

BodyLifter mid::liftBody(MapOp op, FlatBuilder flat) {
  BodyLifter lifter(flat, op.getType().getShape());
  liftSteps(op, op.getType().getShape(), flat, lifter);
  return lifter;
}

BodyLifter mid::liftBody(ReduceOp op, FlatBuilder flat) {
  Shape shape = op.getIterationShape();
  BodyLifter lifter(flat, shape, getNumElements(op.getExtents()));
  for (auto [accumulator, initial, next] : llvm::zip_equal(
           op.getBody()->getArguments().drop_front(op.getNumOperands()),
           op.getInitial().getAsRange<TypedAttr>(),
           op.getBody()->back().getOperands()))
    lifter.addAccumulator(
        accumulator, flat.splat(initial, op.getType().getNumElements()), next);
  liftSteps(op, shape, flat, lifter);
  return lifter;
}
