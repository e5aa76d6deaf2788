//===- IntegerPatterns.cpp - Integers, lane by lane -----------------------===//

#include "Selector.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;
using ipu::Opcode;

static bool isWord(Value value) {
  return getElementTypeOrSelf(value).isInteger(32);
}

template <typename Op>
static void addBinary(Patterns &patterns, Opcode opcode) {
  patterns.add<Op>([=](Selector &selector, Op op, Operands operands) {
    Parts lanes;
    if (isWord(op))
      for (auto [left, right] : llvm::zip_equal(operands[0], operands[1]))
        lanes.push_back(selector.computeInteger(opcode, left, right));
    return lanes;
  });
}

template <typename Op>
static void addUnary(Patterns &patterns, Opcode opcode) {
  patterns.add<Op>([=](Selector &selector, Op op, Operands operands) {
    Parts lanes;
    if (isWord(op))
      for (Value lane : operands[0])
        lanes.push_back(selector.compute(opcode, {lane}));
    return lanes;
  });
}

static Value compare(Selector &selector, arith::CmpIPredicate predicate,
                     Value left, Value right) {
  using enum arith::CmpIPredicate;
  if (predicate == eq || predicate == ne)
    return selector.computeInteger(
        predicate == eq ? Opcode::Cmpeq : Opcode::Cmpne, left, right);
  bool isSigned = llvm::is_contained({slt, sle, sgt, sge}, predicate);
  if (llvm::is_contained({sgt, sle, ugt, ule}, predicate))
    std::swap(left, right);
  Value less = selector.computeInteger(
      isSigned ? Opcode::Cmpslt : Opcode::Cmpult, left, right);
  return llvm::is_contained({slt, sgt, ult, ugt}, predicate)
             ? less
             : selector.computeInteger(Opcode::Cmpeq, less, 0);
}

static Parts selectCompare(Selector &selector, arith::CmpIOp op,
                           Operands operands) {
  Parts lanes;
  if (isWord(op.getLhs()))
    for (auto [left, right] : llvm::zip_equal(operands[0], operands[1]))
      lanes.push_back(compare(selector, op.getPredicate(), left, right));
  return lanes;
}

/// An i16 exists only on its way to or from the bits of an F16.
static Parts selectExtension(Selector &, arith::ExtUIOp op, Operands operands) {
  bool isClean = getElementTypeOrSelf(op.getIn()).isInteger(1) ||
                 op.getIn().getDefiningOp<arith::BitcastOp>();
  return isClean && isWord(op) ? Parts(operands[0]) : Parts();
}

static Parts selectTruncation(Selector &, arith::TruncIOp op,
                              Operands operands) {
  return llvm::all_of(op->getUsers(), llvm::IsaPred<arith::BitcastOp>)
             ? Parts(operands[0])
             : Parts();
}

static Parts selectBitcast(Selector &selector, arith::BitcastOp op,
                           Operands operands) {
  int bytes = getLaneBytes(op.getType());
  Parts moved;
  if (isa<FloatType>(getElementTypeOrSelf(op))) {
    for (Value word : selector.pack(operands[0], bytes))
      moved.push_back(selector.move(word, File::A));
    return selector.fromWords(moved);
  }
  for (Value word : selector.toWords(operands[0])) {
    Value bits = selector.move(word, File::M);
    if (bytes == 4) {
      moved.push_back(bits);
      continue;
    }
    for (Opcode half : {Opcode::Sort4x16lo, Opcode::Sort4x16hi})
      moved.push_back(
          selector.compute(half, {bits, selector.getZero(File::M)}));
  }
  moved.truncate(getLanes(op.getType()));
  return moved;
}

void worker::addIntegerPatterns(Patterns &patterns) {
  addBinary<arith::AddIOp>(patterns, Opcode::Add);
  addBinary<arith::SubIOp>(patterns, Opcode::Sub);
  addBinary<arith::MulIOp>(patterns, Opcode::Mul);
  addBinary<arith::ShLIOp>(patterns, Opcode::Shl);
  addBinary<arith::ShRUIOp>(patterns, Opcode::Shr);
  addBinary<arith::ShRSIOp>(patterns, Opcode::Shrs);
  addBinary<arith::MinSIOp>(patterns, Opcode::Min);
  addBinary<arith::MaxSIOp>(patterns, Opcode::Max);
  addUnary<math::AbsIOp>(patterns, Opcode::Abs);
  addUnary<math::CountLeadingZerosOp>(patterns, Opcode::Clz);
  addUnary<math::CtPopOp>(patterns, Opcode::Popc);
  patterns.add<arith::CmpIOp>(selectCompare);
  patterns.add<arith::ExtUIOp>(selectExtension);
  patterns.add<arith::TruncIOp>(selectTruncation);
  patterns.add<arith::BitcastOp>(selectBitcast);
}
