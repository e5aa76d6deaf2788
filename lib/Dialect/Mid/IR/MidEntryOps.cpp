//===- MidEntryOps.cpp - Models with several entry points -----------------===//

#include "tile/Dialect/Mid/IR/MidEntryOps.h"

#include "tile/Target/Layout/Limits.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

#define GET_OP_CLASSES
#include "tile/Dialect/Mid/IR/MidEntryOps.cpp.inc"

std::vector<EntryPoint> mid::getEntryPoints(ModuleOp module) {
  auto toUnsigned = [](ArrayRef<int32_t> positions) {
    return std::vector<unsigned>(positions.begin(), positions.end());
  };
  std::vector<EntryPoint> entries;
  for (auto op : module.getOps<EntryPointOp>())
    entries.push_back({op.getName().str(),
                       toUnsigned(op.getArgumentPositions()),
                       toUnsigned(op.getResultPositions())});
  return entries;
}

void mid::createEntryPointOps(ImplicitLocOpBuilder &builder,
                              ArrayRef<EntryPoint> entries) {
  for (const EntryPoint &entry : entries)
    EntryPointOp::create(builder, entry.name,
                         llvm::to_vector_of<int32_t>(entry.arguments),
                         llvm::to_vector_of<int32_t>(entry.results));
}

SmallVector<Block *> mid::getCallBodies(Operation *function) {
  Block &own = function->getRegion(0).front();
  auto bodies = llvm::map_to_vector(own.getOps<CaseOp>(),
                                    [](CaseOp op) { return op.getBody(); });
  return bodies.empty() ? SmallVector<Block *>{&own} : bodies;
}

Block *mid::getCallBody(Operation *op) {
  while (!isa<CaseOp, FunctionOpInterface>(op->getParentOp()))
    op = op->getParentOp();
  return op->getBlock();
}

bool mid::isReturn(Operation *op) {
  return op->hasTrait<OpTrait::IsTerminator>() &&
         isa<CaseOp, FunctionOpInterface>(op->getParentOp());
}

LogicalResult EntryPointOp::verify() {
  auto isNegative = [](int32_t position) { return position < 0; };
  if (llvm::any_of(getArgumentPositions(), isNegative) ||
      llvm::any_of(getResultPositions(), isNegative))
    return emitOpError("needs positions that are not negative");
  return success();
}

LogicalResult CaseOp::verifyRegions() {
  if (!isa<FunctionOpInterface>((*this)->getParentOp()))
    return emitOpError("must stand directly in a function");
  if (getBody()->empty() || !isa<ReturnOp>(getBody()->back()) ||
      !llvm::equal(getBody()->back().getOperandTypes(), getResultTypes()))
    return emitOpError("must end in a mid.return of its result types");
  for (Value result : getResults())
    if (!result.hasOneUse() || !isReturn(*result.user_begin()) ||
        result.user_begin()->getBlock() != (*this)->getBlock())
      return emitOpError("must have each result returned once, and not read");
  return success();
}
