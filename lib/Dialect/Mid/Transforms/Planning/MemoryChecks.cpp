//===- MemoryChecks.cpp - Early bounds on a model's memory ----------------===//

#include "MemoryChecks.h"

#include "Models.h"

#include "tile/Target/Machine/Machine.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

namespace {
/// A tensor, and the least that it takes on the first tile.
struct Claim {
  int64_t bytes;
  Location location;
  StringRef role;
};
} // namespace

static LogicalResult checkClaims(func::FuncOp function,
                                 SmallVector<Claim> claims, int64_t needed) {
  constexpr int64_t kAvailable =
      kLoadableEnd - kEntryPoint - (kRuntimeStateEnd - kRuntimeStateBegin);
  constexpr size_t kMostNotes = 5;
  // Closer calls are left to placement, whose account is exact.
  if (needed <= 3 * kAvailable / 2)
    return success();
  InFlightDiagnostic error = emitError(function.getLoc())
                             << "the model does not fit: tile 0 needs at least "
                             << needed << " bytes for tensors, and "
                             << kAvailable << " are available";
  llvm::stable_sort(claims, [](const Claim &first, const Claim &second) {
    return first.bytes > second.bytes;
  });
  for (const Claim &claim : ArrayRef(claims).take_front(kMostNotes))
    error.attachNote(claim.location)
        << claim.bytes << " bytes for " << claim.role;
  return error;
}

int64_t mid::getEvenShare(OpOperand &operand, int numTiles) {
  // In floating point, no shape can overflow.
  double bytes = getWantedFp8Scale(operand)
                     ? 1
                     : getByteSize(getScalarTypeOf(operand.get()));
  for (int64_t extent : getShapeOf(operand.get()))
    bytes *= extent;
  return std::min(bytes / numTiles, 1e13);
}

/// Visits each operand that the tiles must hold, with the bytes of each tile's
/// share and whether those stay for good.
static void forEachShare(func::FuncOp function, int numTiles,
                         llvm::function_ref<void(Value, int64_t, bool)> visit) {
  function.walk([&](Operation *op) {
    if (!isa<Plannable, func::ReturnOp>(op) || isHostCast(op))
      return;
    for (OpOperand &operand : op->getOpOperands()) {
      auto [root, view] = getOrigin(operand.get());
      bool resident = isParameter(root) && root.hasOneUse() &&
                      operand.get().hasOneUse() && !view.mayRepeat();
      int64_t members =
          resident ? std::max<int64_t>(getNumMembers(root), 1) : 1;
      visit(root, getEvenShare(operand, numTiles) * members, resident);
    }
  });
}

int64_t mid::getParameterShare(func::FuncOp function, int numTiles) {
  int64_t total = 0;
  forEachShare(function, numTiles, [&](Value, int64_t bytes, bool resident) {
    total += resident ? bytes : 0;
  });
  return total;
}

LogicalResult mid::checkEvenShares(func::FuncOp function, int numTiles) {
  SmallVector<Claim> claims;
  int64_t needed = getParameterShare(function, numTiles);
  forEachShare(function, numTiles, [&](Value root, int64_t bytes, bool) {
    needed = std::max(needed, bytes);
    claims.push_back({bytes, root.getLoc(),
                      isParameter(root) ? "this parameter" : "this tensor"});
  });
  return checkClaims(function, claims, needed);
}

LogicalResult mid::checkPlan(func::FuncOp function, const ModelGraph &model,
                             const planner::Plan &plan) {
  SmallVector<Claim> claims = {
      {plan.residentBytes, function.getLoc(), "the parameters"}};
  for (auto [node, subject, choice] :
       llvm::zip(model.graph.nodes, model.subjects, plan.choices))
    if (subject.kind == ModelGraph::Subject::Kind::Op)
      claims.push_back({node.candidates[choice].bytes, subject.value.getLoc(),
                        "the operands and results of this op"});
  return checkClaims(function, claims, plan.residentBytes + plan.peakBytes);
}
