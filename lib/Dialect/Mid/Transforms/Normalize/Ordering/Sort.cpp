//===- Sort.cpp - What a mid.sort compares, and what it must give ---------===//

#include "Expansions.h"
#include "Sorter.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

//===----------------------------------------------------------------------===//
// Keys
//===----------------------------------------------------------------------===//

/// Whether `second` is computed from the odd arguments of a comparator just as
/// `first` is from the even ones.
static bool mirrors(Value first, Value second) {
  SetVector<std::pair<Value, Value>> pairs;
  pairs.insert({first, second});
  for (size_t next = 0; next < pairs.size(); ++next) {
    auto [left, right] = pairs[next];
    if (auto even = dyn_cast<BlockArgument>(left)) {
      unsigned number = even.getArgNumber();
      if (number % 2 != 0 || right != even.getOwner()->getArgument(number + 1))
        return false;
      continue;
    }
    Operation *op = left.getDefiningOp(), *other = right.getDefiningOp();
    if (!other || op->getNumResults() != 1 ||
        !OperationEquivalence::isEquivalentTo(
            op, other, OperationEquivalence::ignoreValueEquivalence, nullptr,
            OperationEquivalence::IgnoreLocations))
      return false;
    for (auto [own, twin] :
         llvm::zip_equal(op->getOperands(), other->getOperands()))
      pairs.insert({own, twin});
  }
  return true;
}

/// Whether a comparison holds if its left operand is the lesser, or nothing if
/// it does not order its operands.
static std::optional<bool> isAscending(Operation *comparison) {
  if (auto integers = dyn_cast_if_present<arith::CmpIOp>(comparison)) {
    APInt low(2, 0), high(2, 1);
    bool holds = arith::applyCmpPredicate(integers.getPredicate(), low, high);
    if (holds != arith::applyCmpPredicate(integers.getPredicate(), high, low))
      return holds;
  } else if (auto floats = dyn_cast_if_present<arith::CmpFOp>(comparison)) {
    APFloat low(0.0), high(1.0);
    bool holds = arith::applyCmpPredicate(floats.getPredicate(), low, high);
    if (holds != arith::applyCmpPredicate(floats.getPredicate(), high, low))
      return holds;
  }
  return std::nullopt;
}

/// Signed integers in the order of `floats`. Zeros are equal, and so are NaNs,
/// which come last.
static Value getFloatOrder(LineBuilder &flat, Value floats) {
  // Some FP8 kinds have their NaN elsewhere.
  if (getElementTypeOrSelf(floats).getIntOrFloatBitWidth() < 16)
    floats = flat.convert(floats, flat.builder.getF32Type());
  auto type = cast<FloatType>(getElementTypeOrSelf(floats));
  int64_t infinity =
      APFloat::getInf(type.getFloatSemantics()).bitcastToAPInt().getSExtValue();
  Value bits = flat.getBits(floats);
  Value size = flat.apply<arith::AndIOp>(bits, llvm::maxIntN(type.getWidth()));
  Value isNumber = flat.compare(arith::CmpIPredicate::sle, size, infinity);
  Value sign = flat.apply<arith::ShRSIOp>(bits, type.getWidth() - 1);
  Value order =
      flat.create<arith::SubIOp>(flat.create<arith::XOrIOp>(size, sign), sign);
  return flat.orElse(isNumber, order, infinity + 1);
}

/// Signed integers that ascend in the sorted rows, or null if the comparator
/// does more than compare one function of each side.
static Value getKey(LineBuilder &flat, Block &body, ValueRange inputs) {
  Operation *comparison = body.back().getOperand(0).getDefiningOp();
  std::optional<bool> ascends = isAscending(comparison);
  if (!ascends)
    return {};
  Value left = comparison->getOperand(0), right = comparison->getOperand(1);
  if (!mirrors(left, right)) {
    if (!mirrors(right, left))
      return {};
    ascends = !*ascends;
  }
  Values arguments;
  for (Value input : inputs)
    arguments.append(2, input);
  Value key = flat.applyBody(body, arguments, left).front();

  using enum arith::CmpIPredicate;
  auto integers = dyn_cast<arith::CmpIOp>(comparison);
  if (!integers)
    key = getFloatOrder(flat, key);
  else if (llvm::is_contained({ult, ule, ugt, uge}, integers.getPredicate()))
    key = flat.apply<arith::XOrIOp>(
        key, llvm::minIntN(left.getType().getIntOrFloatBitWidth()));
  return *ascends ? key : flat.apply<arith::XOrIOp>(key, -1);
}

/// Sorts with the comparator itself, which reads only some of the `inputs`.
static Sorted sortByBody(LineBuilder &flat, SortShape shape, Block &body,
                         ValueRange inputs, ValueRange payloads) {
  SmallVector<size_t> read;
  Values keys;
  for (auto [number, input] : llvm::enumerate(inputs)) {
    if (body.getArgument(2 * number).use_empty() &&
        body.getArgument(2 * number + 1).use_empty())
      continue;
    read.push_back(number);
    keys.push_back(input);
  }
  if (keys.empty())
    return sortByKey(
        flat, shape,
        flat.integer(flat.builder.getI1Type(), shape.rows * shape.length, 0), 1,
        payloads);
  auto comparator = [&](ValueRange first, ValueRange second) {
    // Any tensor will do for an argument that has no use.
    Values arguments(body.getNumArguments(), first.front());
    for (auto [number, left, right] : llvm::zip_equal(read, first, second)) {
      arguments[2 * number] = left;
      arguments[2 * number + 1] = right;
    }
    return flat.applyBody(body, arguments, body.back().getOperands()).front();
  };
  return sortByComparator(flat, shape, keys, comparator, payloads);
}

//===----------------------------------------------------------------------===//
// The op
//===----------------------------------------------------------------------===//

/// How much of the start of each line the users of `op` read.
static int64_t countWanted(SortOp op, Lines lines) {
  int64_t wanted = 1;
  for (Operation *user : op->getUsers()) {
    auto view = dyn_cast<ViewOp>(user);
    std::optional<Strides> access =
        view ? view.getView().getValue().getStrides() : std::nullopt;
    std::optional<ViewStep> step =
        access ? access->locate({lines.outer, lines.length, lines.inner})
               : std::nullopt;
    if (!step)
      return lines.length;
    wanted =
        std::max(wanted, step->indices[1].getRange(step->shape).second + 1);
  }
  return wanted;
}

FailureOr<Values> mid::expand(LineBuilder &flat, SortOp op) {
  Lines lines = Lines::along(getShapeOf(op.getInputs()[0]), op.getDimension());
  auto [outer, length, inner] = lines;
  SortShape shape{outer * inner, length, countWanted(op, lines)};
  Values inputs = flat.read(
      op.getInputs(), {0, {outer, inner, length}, {length * inner, 1, inner}});

  // An argsort's second input need not move: it is where each came from.
  auto isPositions = [&](Value input) {
    return Elements(input).getLinearValues() ==
           Strides::digit({shape.rows, shape.length}, 1);
  };
  Values payloads;
  for (auto [input, result] : llvm::zip_equal(inputs, op.getResults()))
    if (!result.use_empty() && !isPositions(input))
      payloads.push_back(input);
  Value key = getKey(flat, *op.getBody(), inputs);
  Sorted sorted =
      key ? sortByKey(flat, shape, key,
                      getElementTypeOrSelf(key).getIntOrFloatBitWidth(),
                      payloads)
          : sortByBody(flat, shape, *op.getBody(), inputs, payloads);

  Values results(inputs.size());
  Value *payload = sorted.payloads.begin();
  for (auto [number, input] : llvm::enumerate(inputs)) {
    if (op.getResult(number).use_empty())
      continue;
    int64_t wanted = shape.wanted;
    Value rows = isPositions(input) ? flat.convert(sorted.positions,
                                                   getElementTypeOrSelf(input))
                                    : *payload++;
    Value start = flat.read(
        rows, {0, {outer, wanted, inner}, {inner * wanted, 1, wanted}});
    results[number] = flat.window(start, {outer, wanted, inner}, 0, length);
  }
  return results;
}
