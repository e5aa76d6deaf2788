//===- MemoryChecks.cpp - Early bounds on a model's memory ----------------===//

#include "MemoryChecks.h"

#include "Models/Models.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidLayerOps.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Planner/DotProducts.h"
#include "tile/Target/Machine/Machine.h"
#include "tile/Target/Supervisor/MemoryMap.h"
#include "tile/Target/Supervisor/ProgramBuilder.h"

#include "llvm/ADT/MapVector.h"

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

/// The operands that the tiles must hold, by the value that they are views of.
static llvm::MapVector<Value, SmallVector<OpOperand *>>
findReads(Operation *scope) {
  llvm::MapVector<Value, SmallVector<OpOperand *>> reads;
  // The first repeat's member stands for all that are of one sequence.
  DenseMap<Value, Value> roots;
  scope->walk([&](Operation *op) {
    if ((!isa<Plannable>(op) && !isReturn(op)) || isHostCast(op))
      return;
    for (OpOperand &operand : op->getOpOperands()) {
      Value root = getOrigin(operand.get()).root;
      if (Value sequence = getSequence(root))
        root = roots.try_emplace(sequence, root).first->second;
      reads[root].push_back(&operand);
    }
  });
  return reads;
}

/// The least that `root` takes on each tile for good: what one op reads of it.
static int64_t getResidentShare(Value root, ArrayRef<OpOperand *> reads,
                                int numTiles) {
  int64_t bytes = 0;
  for (OpOperand *read : reads)
    if (isParameter(root) && !getOrigin(read->get()).view.mayRepeat())
      bytes = std::max(bytes, getEvenShare(*read, numTiles));
  return bytes * std::max<int64_t>(getNumMembers(root), 1);
}

int64_t mid::getParameterShare(Operation *scope, int numTiles) {
  int64_t total = 0;
  for (const auto &[root, reads] : findReads(scope))
    total += getResidentShare(root, reads, numTiles);
  return total;
}

SmallVector<OpOperand *> mid::findParameterCopies(func::FuncOp function,
                                                  int64_t leastShare,
                                                  int numTiles) {
  SmallVector<OpOperand *> copies;
  for (const auto &[root, reads] : findReads(function))
    for (OpOperand *read : reads) {
      auto overlaps = [&](OpOperand *other) {
        return other != read &&
               getCallBody(other->getOwner()) ==
                   getCallBody(read->getOwner()) &&
               getOrigin(read->get())
                   .view.mayOverlap(getOrigin(other->get()).view);
      };
      if (isParameter(root) && getEvenShare(*read, numTiles) >= leastShare &&
          llvm::any_of(reads, overlaps))
        copies.push_back(read);
    }
  return copies;
}

LogicalResult mid::checkEvenShares(func::FuncOp function, int numTiles) {
  SmallVector<Claim> claims;
  int64_t needed = getParameterShare(function, numTiles);
  for (const auto &[root, reads] : findReads(function)) {
    int64_t bytes = getResidentShare(root, reads, numTiles);
    for (OpOperand *read : reads)
      bytes = std::max(bytes, getEvenShare(*read, numTiles));
    needed = std::max(needed, bytes);
    claims.push_back({bytes, root.getLoc(),
                      isParameter(root) ? "this parameter" : "this tensor"});
  }
  return checkClaims(function, claims, needed);
}

/// Only dotted grids may leave out the first tile.
static bool usesFirstTile(Operation *product, const PinnedGrids &pinned) {
  if (auto grid = pinned.find(product); grid != pinned.end())
    return !grid->second.dotted;
  auto gemm = dyn_cast<GemmOp>(product);
  return gemm ? !planner::suitsDotProducts(getProduct(gemm))
              : isa<ConvOp>(product);
}

/// The GEMMs of which every candidate has the first tile exchange: to copy the
/// left operand to several tiles, or to add up partial sums.
static DenseSet<Operation *> findExchangingGemms(const ModelGraph &model) {
  auto exchanges = [](const planner::Candidate &candidate) {
    planner::Grid grid = llvm::cantFail(planner::Grid::parse(candidate.name));
    return !grid.dotted &&
           (grid.inner > 1 || candidate.operands[0]->layout.hasCopies());
  };
  DenseSet<Operation *> gemms;
  for (auto [node, subject] : llvm::zip(model.graph.nodes, model.subjects))
    if (subject.kind == ModelGraph::Subject::Kind::Op &&
        subject.value.getDefiningOp<GemmOp>() &&
        llvm::all_of(node.candidates, exchanges))
      gemms.insert(subject.value.getDefiningOp());
  return gemms;
}

/// A product that uses the first tile is a call there. Any other is that, or
/// has it sit out a phase. Phases may merge, but not along a chain of products.
LogicalResult mid::checkProgramLength(func::FuncOp function,
                                      const PinnedGrids &pinned,
                                      const ModelGraph *model) {
  int64_t call = supervisor::getCallCost(/*operands=*/3, 0).bytes,
          entry = supervisor::getEntryCost(/*hasMovingBase=*/false).bytes,
          sitOut = supervisor::getSitOutCost().bytes;
  auto exchanging =
      model ? findExchangingGemms(*model) : DenseSet<Operation *>();
  int64_t products = 0, ofCalls = 0, ofPhases = 0;
  DenseMap<Operation *, int64_t> chains;
  auto getChain = [&](Value value) {
    return chains.lookup(value.getDefiningOp());
  };
  function.walk([&](Operation *op) {
    int64_t chain = 0;
    for (Value operand : op->getOperands())
      chain = std::max(chain, getChain(operand));
    if (isa<GemmOp, JointGemmOp, ConvOp>(op)) {
      ++products;
      if (exchanging.contains(op))
        chain = std::max(chain, getChain(op->getOperand(0)) + entry);
      if (exchanging.contains(op) || usesFirstTile(op, pinned))
        ofCalls += call;
      else
        chain += sitOut;
    }
    chains[op] = chain;
    ofPhases = std::max(ofPhases, chain);
  });
  // Rows have an element to themselves.
  int64_t available = kInterleavedBegin - kStacksEnd -
                      (exchanging.empty() ? 0 : kExecutableElementBytes);
  if (ofCalls + ofPhases <= available)
    return success();
  return emitError(function.getLoc())
         << "the model does not fit: the code for its " << products
         << " products needs at least " << ofCalls + ofPhases
         << " bytes on tile 0, and there is room for " << available
         << ". Write steps that repeat as a loop";
}

LogicalResult mid::checkPlan(func::FuncOp function, const ModelGraph &model,
                             const planner::Plan &plan) {
  SmallVector<Claim> claims = {
      {plan.residentBytes, function.getLoc(),
       model.accesses.empty() ? "the parameters" : "the parameters and state"}};
  for (auto [node, subject, choice] :
       llvm::zip(model.graph.nodes, model.subjects, plan.choices))
    if (subject.kind == ModelGraph::Subject::Kind::Op)
      claims.push_back({node.candidates[choice].bytes, subject.value.getLoc(),
                        "the operands and results of this op"});
  return checkClaims(function, claims, plan.residentBytes + plan.peakBytes);
}
