//===- MidStateOps.cpp - State, and updates at positions ------------------===//

#include "tile/Dialect/Mid/IR/MidStateOps.h"

#include "ValueSyntax.h"

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Target/Layout/Limits.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

static void printGlobalValue(OpAsmPrinter &printer, Operation *op,
                             ElementsAttr value, TypeAttr type) {
  printConstantValue(printer, op, value, type.getValue());
}

static ParseResult parseGlobalValue(OpAsmParser &parser, ElementsAttr &value,
                                    TypeAttr &type) {
  Type parsed;
  if (parseConstantValue(parser, value, parsed))
    return failure();
  type = TypeAttr::get(parsed);
  return success();
}

#include "tile/Dialect/Mid/IR/MidStateInterfaces.cpp.inc"

#define GET_OP_CLASSES
#include "tile/Dialect/Mid/IR/MidStateOps.cpp.inc"

//===----------------------------------------------------------------------===//
// Queries
//===----------------------------------------------------------------------===//

Globals mid::getAccessedGlobals(Operation *op) {
  Globals globals;
  op->walk(
      [&](StateAccess access) { globals.insert_range(access.getGlobals()); });
  return globals;
}

Globals mid::getWrittenGlobals(Operation *op) {
  Globals globals;
  op->walk([&](StateAccess access) {
    if (!isa<LoadOp>(access))
      globals.insert_range(access.getGlobals());
  });
  return globals;
}

bool mid::intersect(const Globals &first, const Globals &second) {
  return llvm::any_of(
      first, [&](Attribute global) { return second.contains(global); });
}

Shape mid::toMatrix(ArrayRef<int64_t> shape) {
  while (!shape.empty() && shape.back() == 1)
    shape = shape.drop_back();
  if (shape.empty())
    return {1, 1};
  return {getNumElements(shape.drop_back()), shape.back()};
}

bool mid::isOfState(Value value) {
  while (true) {
    Operation *op = skipReshapes(value).getDefiningOp();
    // A branch that may be skipped reads its tensors through a select.
    if (auto select = dyn_cast_if_present<arith::SelectOp>(op))
      value = Elements(select.getTrueValue()).getNumber()
                  ? select.getFalseValue()
                  : select.getTrueValue();
    else if (auto update = dyn_cast_if_present<UpdateOp>(op))
      value = update.getWhole();
    else
      return isa_and_present<LoadOp>(op);
  }
}

bool mid::isWorthAnUpdate(int64_t count, int64_t size) {
  // So many take no longer than the phases of any other method.
  constexpr int64_t kFew = 16;
  constexpr int64_t kMost = 1024, kElementsPerPosition = 256;
  return count <= kFew ||
         (count <= kMost && size >= kElementsPerPosition * count);
}

//===----------------------------------------------------------------------===//
// Verifiers
//===----------------------------------------------------------------------===//

LogicalResult GlobalOp::verify() {
  if (getValue() && getValue()->getType() != getType())
    return emitOpError("must have the type of its value");
  return success();
}

static LogicalResult verifyAccess(StateAccess op,
                                  SymbolTableCollection &tables) {
  size_t count = op.getGlobals().size();
  auto repeat = dyn_cast<RepeatOp>(op->getParentOp());
  if (count != 1 &&
      (!repeat || repeat.getConditional() || repeat.getCount() != count))
    return op->emitOpError("must name one global, or one for each iteration");
  RankedTensorType held = op.getHeldType();
  for (auto name : op.getGlobals().getAsRange<FlatSymbolRefAttr>()) {
    auto global = tables.lookupNearestSymbolFrom<GlobalOp>(op, name);
    if (!global)
      return op->emitOpError() << "names " << name << ", which is no global";
    RankedTensorType type = global.getType();
    if (type.getNumElements() != held.getNumElements() ||
        (type.getElementType() != held.getElementType() &&
         !(type.getElementType().isFloat() && held.getElementType().isF16())))
      return op->emitOpError()
             << "cannot hold " << name << ", a " << type << ", as " << held;
  }
  return success();
}

LogicalResult LoadOp::verifySymbolUses(SymbolTableCollection &tables) {
  return verifyAccess(*this, tables);
}

LogicalResult StoreOp::verifySymbolUses(SymbolTableCollection &tables) {
  return verifyAccess(*this, tables);
}

LogicalResult StoreAtOp::verifySymbolUses(SymbolTableCollection &tables) {
  return verifyAccess(*this, tables);
}

template <typename Op>
static LogicalResult verifyUpdate(Op op, RankedTensorType type) {
  ArrayRef<int64_t> whole = type.getShape(), part = getShapeOf(op.getPart()),
                    positions = getShapeOf(op.getPositions());
  if (whole.size() != 3 || part.size() != 3 || part[0] != whole[0] ||
      part[2] != whole[2] ||
      getElementTypeOrSelf(op.getPart()) != type.getElementType())
    return op.emitOpError(
        "must write [B, N, C] into [B, S, C], of the same element type");
  if (positions != ArrayRef<int64_t>{whole[0], part[1], 1} &&
      positions != ArrayRef<int64_t>{1, part[1], 1})
    return op.emitOpError("needs positions of shape [B, N, 1] or [1, N, 1]");
  return success();
}

LogicalResult StoreAtOp::verify() { return verifyUpdate(*this, getHeldType()); }

LogicalResult UpdateOp::verify() { return verifyUpdate(*this, getType()); }

//===----------------------------------------------------------------------===//
// Updates in a branch
//===----------------------------------------------------------------------===//

/// Whether all elements of `condition` are one and the same.
static bool isScalar(const Elements &condition) {
  return condition.isUniform(1, condition.size());
}

/// `value` as it is if the scalar `condition` is `holds`.
static Value assume(Value value, const Elements &condition, bool holds) {
  value = skipReshapes(value);
  auto select = value.getDefiningOp<arith::SelectOp>();
  if (!select || !(Elements(select.getCondition()) == condition))
    return value;
  return skipReshapes(holds ? select.getTrueValue() : select.getFalseValue());
}

/// A choice between a tensor and updates of it need only drop their positions.
static LogicalResult guardPositions(arith::SelectOp op,
                                    PatternRewriter &rewriter) {
  if (!isElementwise(op) || !isa<TensorType>(op.getCondition().getType()))
    return failure();
  for (bool holds : {true, false}) {
    Value updated = holds ? op.getTrueValue() : op.getFalseValue(),
          other = holds ? op.getFalseValue() : op.getTrueValue();
    if (!skipReshapes(updated).getDefiningOp<UpdateOp>())
      continue;
    Elements condition = op.getCondition();
    Value base = assume(other, condition, !holds);
    SmallVector<UpdateOp> chain;
    updated = skipReshapes(updated);
    while (updated != base && updated.getDefiningOp<UpdateOp>()) {
      chain.push_back(updated.getDefiningOp<UpdateOp>());
      updated = assume(chain.back().getWhole(), condition, holds);
    }
    if (updated != base || !isScalar(condition))
      continue;

    FlatBuilder flat(rewriter, op.getLoc());
    for (UpdateOp update : llvm::reverse(chain)) {
      Elements positions = update.getPositions();
      Elements nowhere =
          flat.integer(positions.getType(), positions.size(), -1);
      Value guarded =
          flat.select(condition.takeFront(1).stretch(positions.size()),
                      holds ? positions : nowhere, holds ? nowhere : positions);
      Value whole = flat.reshape(base, update.getType().getShape());
      base = UpdateOp::create(
          rewriter, update.getLoc(), whole, update.getPart(),
          flat.getLike(guarded, update.getPositions()), update.getDistinct());
    }
    rewriter.replaceOp(op, flat.reshape(base, getShapeOf(op)));
    return success();
  }
  return failure();
}

void UpdateOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                           MLIRContext *) {
  patterns.add(guardPositions);
}
