//===- Combiner.cpp - The body of a scan or a scatter ---------------------===//

#include "Combiner.h"

#include "tile/Dialect/Mid/Transforms/BodyLifter.h"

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
  return flat.applyBody(body, arguments, body.back().getOperands());
}

Values Combiner::applyToScalars(OpBuilder &builder, ValueRange held,
                                ValueRange terms) const {
  if (kind)
    return {arith::getReductionOp(*kind, builder, flat.location, held.front(),
                                  terms.front())};
  IRMapping values;
  values.map(body.getArguments().take_front(held.size()), held);
  values.map(body.getArguments().drop_front(held.size()), terms);
  for (Operation &op : body.without_terminator())
    builder.clone(op, values);
  return llvm::map_to_vector<2>(body.back().getOperands(), [&](Value result) {
    return values.lookup(result);
  });
}

Value Combiner::fold(Value terms, Value mask, int64_t width) const {
  int64_t size = getSize(terms);
  if (kind) {
    TypedAttr neutral = arith::getIdentityValueAttr(
        *kind, getElementTypeOrSelf(terms), flat.builder, flat.location);
    Value kept = flat.choose(mask, terms, flat.splat(neutral, size));
    return flat.reduce(*kind, kept, width, neutral);
  }
  Value steps = flat.count(Strides::digit({size / width, width}, 1));
  mask = flat.create<arith::AndIOp>(
      mask, flat.compare(arith::CmpIPredicate::ne, steps, 0));
  Value firsts = flat.read(terms, {0, {size / width}, {width}});
  return foldInOrder(firsts, terms, mask, width).front();
}

Values Combiner::foldInOrder(ValueRange starts, ValueRange terms, Value mask,
                             int64_t width) const {
  BodyLifter lifter(flat, getSize(mask), width);
  Block step;
  auto addArgument = [&](Value tensor) -> Value {
    return step.addArgument(getElementTypeOrSelf(tensor), flat.location);
  };
  auto addInput = [&](Value tensor) {
    Value scalar = addArgument(tensor);
    lifter.bind(scalar, tensor);
    return scalar;
  };
  Value isKept = addInput(mask);
  Values held = llvm::map_to_vector<2>(starts, addArgument);
  auto builder = OpBuilder(mask.getContext());
  builder.setInsertionPointToEnd(&step);
  Values combined =
      applyToScalars(builder, held, llvm::map_to_vector(terms, addInput));
  for (auto [current, start, next] : llvm::zip_equal(held, starts, combined))
    lifter.addAccumulator(
        current, start,
        arith::SelectOp::create(builder, flat.location, isKept, next, current));
  for (Operation &op : step)
    lifter.lift(&op);
  return llvm::map_to_vector<2>(llvm::seq(held.size()), [&](size_t number) {
    return lifter.reduce(number);
  });
}
