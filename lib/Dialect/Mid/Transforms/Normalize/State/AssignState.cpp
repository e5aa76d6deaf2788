//===- AssignState.cpp - Gives each global its type on the card -----------===//

#include "tile/Dialect/Mid/Transforms/StatePasses.h"

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"

#include "llvm/ADT/MapVector.h"

namespace tile::mid {
#define GEN_PASS_DEF_ASSIGNSTATEPASS
#include "tile/Dialect/Mid/Transforms/StatePasses.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// Whether nothing reads `value` before it has been rounded to F16.
static bool isOnlyReadAsHalf(Value value) {
  return getElementTypeOrSelf(value).isF16() ||
         llvm::all_of(value.getUsers(), [](Operation *user) {
           return isa<ViewOp, arith::ExtFOp, arith::TruncFOp>(user) &&
                  isOnlyReadAsHalf(user->getResult(0));
         });
}

static RankedTensorType chooseType(ArrayRef<StateAccess> accesses) {
  RankedTensorType type = StateAccess(accesses.front()).getHeldType();
  const StateAccess *update = llvm::find_if(accesses, llvm::IsaPred<StoreAtOp>);
  type = update != accesses.end() ? StateAccess(*update).getHeldType()
                                  : type.clone(toMatrix(type.getShape()));
  auto loads = llvm::make_filter_range(accesses, llvm::IsaPred<LoadOp>);
  bool narrows =
      type.getElementType().isFloat() && type.getElementTypeBitWidth() >= 16 &&
      !loads.empty() && llvm::all_of(loads, [](StateAccess load) {
        return isInNarrowFunction(load) && isOnlyReadAsHalf(load->getResult(0));
      });
  return narrows ? type.clone(Float16Type::get(type.getContext())) : type;
}

static void retype(StateAccess access, RankedTensorType type) {
  IRRewriter rewriter(access);
  Location location = access.getLoc();
  FlatBuilder flat(rewriter, location);
  ArrayAttr globals = access.getGlobals();
  auto convert = [&](Value value, ArrayRef<int64_t> shape) {
    return getElementTypeOrSelf(value) == type.getElementType()
               ? flat.reshape(value, shape)
               : flat.get(Elements(value).stripRounding(), shape,
                          type.getElementType());
  };
  auto load = [&]() -> Value {
    return LoadOp::create(rewriter, location, type, globals);
  };
  auto store = [&](Value value) {
    rewriter.replaceOpWithNewOp<StoreOp>(
        access, convert(value, type.getShape()), globals);
  };

  if (isa<LoadOp>(access))
    return rewriter.replaceOp(access,
                              flat.getLike(load(), access->getResult(0)));
  if (auto whole = dyn_cast<StoreOp>(*access))
    return store(whole.getValue());
  auto update = cast<StoreAtOp>(*access);
  Value part = convert(update.getPart(), getShapeOf(update.getPart()));
  ArrayRef<int64_t> shape = update.getHeldType().getShape();
  if (shape == type.getShape())
    rewriter.replaceOpWithNewOp<StoreAtOp>(update, part, update.getPositions(),
                                           globals, type, update.getDistinct());
  else
    store(UpdateOp::create(rewriter, location, flat.reshape(load(), shape),
                           part, update.getPositions(), update.getDistinct()));
}

namespace {
struct AssignStatePass : mid::impl::AssignStatePassBase<AssignStatePass> {
  void runOnOperation() override {
    llvm::MapVector<Attribute, SmallVector<StateAccess>> accesses;
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (isEntry(function))
        function.walk(
            [&](StateAccess op) { accesses[op.getGlobals()].push_back(op); });
    for (ArrayRef<StateAccess> ops : llvm::make_second_range(accesses)) {
      RankedTensorType type = chooseType(ops);
      for (StateAccess op : ops)
        if (op.getHeldType() != type)
          retype(op, type);
    }
  }
};
} // namespace
