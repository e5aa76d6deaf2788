//===- ConditionPatterns.cpp - Comparisons, logic and selects -------------===//
//
// A condition on floats is made twice: as a mask, and as integers. Whichever
// its users do not take is dead code.
//
//===----------------------------------------------------------------------===//

#include "Selector.h"
#include "tile/Dialect/Worker/IR/Status.h"
#include "tile/Target/Machine/CallingConvention.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;
using ipu::Opcode;

static Parts toIntegers(Selector &selector, const Mask &mask, int lanes) {
  Parts integers;
  for (Value word : mask.words) {
    Value bits = selector.move(word, File::M);
    integers.push_back(selector.computeInteger(Opcode::And, bits, 1));
    if (mask.laneBytes == 2)
      integers.push_back(selector.computeInteger(Opcode::Shr, bits, 31));
  }
  integers.truncate(lanes);
  if (mask.isInverted)
    for (Value &lane : integers)
      lane = selector.computeInteger(Opcode::Cmpeq, lane, 0);
  return integers;
}

static Mask resize(Selector &selector, Mask mask, int laneBytes, int lanes) {
  if (mask.laneBytes == laneBytes)
    return mask;
  Mask resized{{}, laneBytes, mask.isInverted};
  if (laneBytes == 2) {
    resized.words = selector.pack(mask.words, laneBytes);
    return resized;
  }
  for (Value word : mask.words)
    for (Opcode half : {Opcode::Sort4x16lo, Opcode::Sort4x16hi})
      resized.words.push_back(selector.compute(half, {word, word}));
  resized.words.truncate(lanes);
  return resized;
}

/// `condition`, which is `integers` in m registers, as a mask for `type`.
static Mask getMask(Selector &selector, Value condition, ValueRange integers,
                    Type type) {
  int lanes = getLanes(type), bytes = getLaneBytes(type);
  if (auto broadcast = condition.getDefiningOp<vector::BroadcastOp>())
    condition = broadcast.getSource();
  if (lanes > 1 && !isa<VectorType>(condition.getType())) {
    Mask mask =
        getMask(selector, condition, integers.front(), selector.getF32Type());
    mask.words.assign(lanes * bytes / 4, mask.words.front());
    mask.laneBytes = bytes;
    return mask;
  }
  if (auto known = selector.facts.masks.find(condition);
      known != selector.facts.masks.end())
    return resize(selector, known->second, bytes, lanes);

  Parts negated;
  for (Value lane : integers)
    negated.push_back(selector.compute(Opcode::Sub, {int64_t{0}, lane}));
  Mask mask{{}, bytes};
  for (Value word : selector.pack(negated, bytes))
    mask.words.push_back(selector.move(word, File::A));
  return mask;
}

static Parts selectCompare(Selector &selector, arith::CmpFOp op,
                           Operands operands) {
  using enum arith::CmpFPredicate;
  int bytes = getLaneBytes(op.getLhs().getType());
  arith::CmpFPredicate predicate = op.getPredicate();
  if (bytes == 1 || predicate == AlwaysFalse || predicate == AlwaysTrue)
    return {};
  static constexpr std::pair<arith::CmpFPredicate, arith::CmpFPredicate>
      kInverses[] = {{UEQ, ONE}, {UGT, OLE}, {UGE, OLT},
                     {ULT, OGE}, {ULE, OGT}, {UNO, ORD}};
  for (auto [unordered, ordered] : kInverses)
    if (predicate == unordered)
      predicate = ordered;
  bool isInverted = predicate != op.getPredicate();

  Parts parts;
  for (auto [left, right] : llvm::zip_equal(operands[0], operands[1])) {
    auto test = [&](StringRef name, Value left, Value right) {
      return selector.computeFloat(("cmp" + name).str(), bytes, left, right);
    };
    if (predicate == ONE) {
      Value less = test("lt", left, right);
      parts.push_back(
          selector.computeBits(Opcode::Or, less, test("gt", left, right)));
    } else if (predicate == ORD) {
      Value first = test("eq", left, left);
      parts.push_back(left == right
                          ? first
                          : selector.computeBits(Opcode::And, first,
                                                 test("eq", right, right)));
    } else {
      parts.push_back(
          test(arith::stringifyEnum(predicate).drop_front(), left, right));
    }
  }
  Mask &mask = selector.facts.masks[op];
  mask = {selector.toWords(parts), bytes, isInverted};
  return toIntegers(selector, mask, getLanes(op.getType()));
}

static Mask combine(Selector &selector, Opcode opcode, Mask left, Mask right) {
  // By De Morgan's laws, an `or` is an `and` of the inverses.
  bool isOr = opcode == Opcode::Or;
  left.isInverted ^= isOr;
  right.isInverted ^= isOr;
  if (left.isInverted && !right.isInverted)
    std::swap(left, right);
  Opcode both = left.isInverted    ? Opcode::Or
                : right.isInverted ? Opcode::Andc
                                   : Opcode::And;
  Parts parts;
  for (auto [first, second] : llvm::zip_equal(selector.fromWords(left.words),
                                              selector.fromWords(right.words)))
    parts.push_back(selector.computeBits(both, first, second));
  return {selector.toWords(parts), left.laneBytes, left.isInverted != isOr};
}

static Mask invert(Mask mask) {
  mask.isInverted ^= true;
  return mask;
}

/// The mask of a logical op, if its operands have masks.
static std::optional<Mask> combine(Selector &selector, Opcode opcode,
                                   Operation *op) {
  auto &masks = selector.facts.masks;
  if (!masks.contains(op->getOperand(0)))
    return std::nullopt;
  Mask left = masks.lookup(op->getOperand(0));
  if (opcode == Opcode::Xor && matchPattern(op->getOperand(1), m_One()))
    return invert(left);
  if (!masks.contains(op->getOperand(1)))
    return std::nullopt;
  Mask right = resize(selector, masks.lookup(op->getOperand(1)), left.laneBytes,
                      getLanes(op->getResult(0).getType()));
  if (opcode != Opcode::Xor)
    return combine(selector, opcode, left, right);
  Mask either = combine(selector, Opcode::Or, left, right);
  return combine(selector, Opcode::And, either,
                 invert(combine(selector, Opcode::And, left, right)));
}

template <typename Op>
static void addLogic(Patterns &patterns, Opcode opcode) {
  patterns.add<Op>([=](Selector &selector, Op op, Operands operands) {
    if (std::optional<Mask> mask = combine(selector, opcode, op)) {
      selector.facts.masks[op] = *mask;
      return toIntegers(selector, *mask, getLanes(op.getType()));
    }
    Parts lanes;
    for (auto [left, right] : llvm::zip_equal(operands[0], operands[1]))
      lanes.push_back(selector.computeInteger(opcode, left, right));
    return lanes;
  });
}

static Parts selectSelect(Selector &selector, arith::SelectOp op,
                          Operands operands) {
  ValueRange condition = operands[0], chosen = operands[1], other = operands[2];
  Parts parts;
  if (isa<IntegerType>(getElementTypeOrSelf(op))) {
    for (size_t lane = 0; lane < chosen.size(); ++lane)
      parts.push_back(selector.compute(
          Opcode::Movz,
          {other[lane], condition[lane % condition.size()], chosen[lane]}));
    return parts;
  }
  if (getLaneBytes(op.getType()) == 1)
    return {};
  Mask mask = getMask(selector, op.getCondition(), condition, op.getType());
  if (mask.isInverted)
    std::swap(chosen, other);
  for (auto [bits, first, second] :
       llvm::zip_equal(selector.fromWords(mask.words), chosen, other)) {
    Value kept = selector.computeBits(Opcode::And, first, bits);
    parts.push_back(selector.computeBits(
        Opcode::Or, kept, selector.computeBits(Opcode::Andc, second, bits)));
  }
  return parts;
}

/// 1 if `condition`, which is `integers` in m registers, holds in any lane.
static Value holdsAnywhere(Selector &selector, Value condition,
                           Parts integers) {
  Mask mask = selector.facts.masks.lookup(condition);
  bool fillsWords = !mask.words.empty() && !mask.isInverted &&
                    mask.laneBytes * integers.size() >= 4;
  if (fillsWords)
    integers = llvm::map_to_vector<4>(
        mask.words, [&](Value word) { return selector.move(word, File::M); });
  Value any = integers.front();
  for (Value more : llvm::drop_begin(integers))
    any = selector.computeInteger(Opcode::Or, any, more);
  return fillsWords ? selector.computeInteger(Opcode::Cmpne, any, 0) : any;
}

static Selection selectFault(Selector &selector, FaultOp op,
                             Operands operands) {
  Value fails = holdsAnywhere(selector, op.getCondition(), operands[0]);
  Reporter reporter = Reporter::load(selector);
  int offset = tile::abi::kOverflowOffset;
  if (op->getParentOfType<KernelOp>().getCheck() == Check::Truth) {
    // Later assertions may fail only because the first did, so that one stays.
    offset = tile::abi::kAssertionOffset;
    Value earlier = selector.compute(
        Opcode::Ld32, {reporter.address, selector.getZero(File::M), offset},
        File::M);
    fails = selector.computeInteger(
        Opcode::And, fails, selector.computeInteger(Opcode::Cmpeq, earlier, 0));
  }
  reporter.report(selector, selector.computeInteger(Opcode::Shl, fails,
                                                    llvm::Log2_32(offset)));
  return SmallVector<Parts, 1>();
}

void worker::addConditionPatterns(Patterns &patterns) {
  patterns.add<arith::CmpFOp>(selectCompare);
  addLogic<arith::AndIOp>(patterns, Opcode::And);
  addLogic<arith::OrIOp>(patterns, Opcode::Or);
  addLogic<arith::XOrIOp>(patterns, Opcode::Xor);
  patterns.add<arith::SelectOp>(selectSelect);
  patterns.add<FaultOp>(selectFault);
}
