//===- Combiner.cpp - The body of a scan or a scatter ---------------------===//

#include "Combiner.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using Kind = arith::AtomicRMWKind;

Combiner::Combiner(LineBuilder &flat, Block &body) : flat(flat), body(body) {
  if (Operation *step = getSoleStep())
    kind = getCombiningKind(step);
}

Operation *Combiner::getSoleStep() const {
  Operation *step = body.back().getOperand(0).getDefiningOp();
  if (!step || body.getNumArguments() != 2 ||
      !std::ranges::is_permutation(llvm::to_vector(step->getOperands()),
                                   body.getArguments()))
    return nullptr;
  return step;
}

bool Combiner::replaces() const {
  return llvm::equal(body.back().getOperands(),
                     body.getArguments().take_back(body.getNumArguments() / 2));
}

void Combiner::allowDifference() {
  Operation *step = getSoleStep();
  subtracts = isa_and_present<arith::SubFOp, arith::SubIOp>(step) &&
              step->getOperand(0) == body.getArgument(0);
  if (subtracts)
    kind = isa<arith::SubFOp>(step) ? Kind::addf : Kind::addi;
}

Value Combiner::prepareHeld(Value held) const {
  if (kind != Kind::addf && kind != Kind::mulf)
    return held;
  return flat.convert(held, getWiderType(getElementTypeOrSelf(held),
                                         flat.builder.getF32Type()));
}

Value Combiner::prepareTerm(Value term) const {
  term = prepareHeld(term);
  if (!subtracts)
    return term;
  if (kind == Kind::addf)
    return flat.create<arith::NegFOp>(term);
  return flat.create<arith::SubIOp>(
      flat.integer(getElementTypeOrSelf(term), getSize(term), 0), term);
}

Values Combiner::apply(ValueRange held, ValueRange terms) const {
  if (kind)
    return {arith::getReductionOp(*kind, flat.builder, flat.location,
                                  held.front(), terms.front())};
  Values arguments(held);
  llvm::append_range(arguments, terms);
  if (isa<TensorType>(held.front().getType()))
    return flat.applyBody(body, arguments, body.back().getOperands());
  IRMapping values;
  values.map(body.getArguments(), arguments);
  for (Operation &op : body.without_terminator())
    flat.builder.clone(op, values);
  return llvm::map_to_vector<2>(body.back().getOperands(), [&](Value result) {
    return values.lookup(result);
  });
}

Value Combiner::fold(Value terms, Value mask, int64_t width) const {
  if (!kind)
    return foldInOrder({}, terms, mask, width).front();
  TypedAttr neutral = arith::getIdentityValueAttr(
      *kind, getElementTypeOrSelf(terms), flat.builder, flat.location);
  Value kept = flat.choose(mask, terms, flat.splat(neutral, getSize(terms)));
  return flat.reduce(*kind, kept, width, neutral);
}

/// The `elements` are: whether this step is the first, the mask, the terms and
/// perhaps the starts.
Values Combiner::foldStep(ValueRange elements, ValueRange held) const {
  auto chooseEach = [&](Value condition, ValueRange yes, ValueRange no) {
    Values chosen;
    for (auto [first, second] : llvm::zip_equal(yes, no))
      chosen.push_back(flat.choose(condition, first, second));
    return chosen;
  };
  Value isFirst = elements[0], isKept = elements[1];
  ValueRange terms = elements.slice(2, held.size());
  ValueRange starts = elements.drop_front(2 + held.size());
  Values before =
      starts.empty() ? Values(held) : chooseEach(isFirst, starts, held);
  Values after = chooseEach(isKept, apply(before, terms), before);
  return starts.empty() ? chooseEach(isFirst, terms, after) : after;
}

Values Combiner::foldInOrder(ValueRange starts, ValueRange terms, Value mask,
                             int64_t width) const {
  OpBuilder &builder = flat.builder;
  int64_t rows = getSize(mask) / width;
  Value steps = flat.count(Strides::digit({rows, width}, 1));
  Values operands = {flat.compare(arith::CmpIPredicate::eq, steps, 0), mask};
  llvm::append_range(operands, terms);
  llvm::append_range(operands, flat.read(starts, {0, {rows, width}, {1, 0}}));
  for (Value &operand : operands)
    operand = flat.reshape(operand, {rows, width});

  // A reduce gives only its first accumulator, so each takes that place once.
  Values results;
  for (size_t first : llvm::seq(terms.size())) {
    SmallVector<Attribute> zeros;
    for (Value term : terms)
      zeros.push_back(builder.getZeroAttr(getElementTypeOrSelf(term)));
    std::swap(zeros[0], zeros[first]);
    auto reduce = ReduceOp::create(
        builder, flat.location,
        RankedTensorType::get({rows, 1}, getElementTypeOrSelf(terms[first])),
        operands, ArrayRef(width), builder.getArrayAttr(zeros));
    results.push_back(flat.reshape(reduce, rows));

    OpBuilder::InsertionGuard guard(builder);
    Block *step = builder.createBlock(&reduce.getRegion());
    Values elements, held;
    for (Value operand : operands)
      elements.push_back(
          step->addArgument(getElementTypeOrSelf(operand), flat.location));
    for (Attribute zero : zeros)
      held.push_back(
          step->addArgument(cast<TypedAttr>(zero).getType(), flat.location));
    std::swap(held[0], held[first]);
    held = foldStep(elements, held);
    std::swap(held[0], held[first]);
    YieldOp::create(builder, flat.location, held);
  }
  return results;
}
