//===- JoinGemms.cpp - Lets GEMMs share their first operand ---------------===//

#include "Graph/MemoryChecks.h"
#include "Models/Models.h"

#include "tile/Dialect/Mid/Transforms/ConstantNames.h"
#include "tile/Dialect/Mid/Transforms/GemmNumbers.h"
#include "tile/Dialect/Mid/Transforms/Planning.h"
#include "tile/Target/Machine/Machine.h"

#include "mlir/Transforms/RegionUtils.h"

namespace tile::mid {
#define GEN_PASS_DEF_JOINGEMMSPASS
#include "tile/Dialect/Mid/Transforms/Planning.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

using Group = SmallVector<GemmOp, 4>;

/// Whether `gemm` multiplies one matrix by parameters.
static bool isProjection(GemmOp gemm) {
  Type operands = getElementTypeOrSelf(gemm.getLhs());
  return gemm.getType().getRank() == 2 && isParameter(gemm.getRhs()) &&
         (!gemm.getBias() || isParameter(gemm.getBias())) &&
         isa<Float16Type, Float32Type>(operands) &&
         getElementTypeOrSelf(gemm.getRhs()) == operands &&
         isa<Float16Type, Float32Type>(gemm.getType().getElementType());
}

static bool canJoin(const Group &group, GemmOp next) {
  // More would save little more, and keep more results alive.
  constexpr size_t kMostMembers = 4;
  GemmOp last = group.back();
  return group.size() < kMostMembers && last.getLhs() == next.getLhs() &&
         last->getBlock() == next->getBlock() && last->isBeforeInBlock(next) &&
         last.getFp8Scale() == next.getFp8Scale() &&
         last.getType().getElementType() == next.getType().getElementType();
}

static SmallVector<Value> getResults(const Group &group) {
  return llvm::map_to_vector(group, [](GemmOp gemm) -> Value { return gemm; });
}

static void join(const Group &group, ConstantNames &names) {
  GemmOp first = group.front();
  IRRewriter rewriter(first);
  bool hasBias =
      llvm::any_of(group, [](GemmOp gemm) { return bool(gemm.getBias()); });
  SmallVector<Value> weights, biases;
  SmallVector<Location> locations;
  SmallVector<int64_t> numbers;
  for (GemmOp gemm : group) {
    if (failed(moveValueDefinitions(rewriter, gemm->getOperands().drop_front(),
                                    first)))
      return;
    weights.push_back(gemm.getRhs());
    auto row = gemm.getType().clone({1, gemm.getType().getDimSize(1)});
    if (hasBias)
      biases.push_back(
          gemm.getBias()
              ? gemm.getBias()
              : names.create(rewriter, gemm.getLoc(),
                             cast<ElementsAttr>(rewriter.getZeroAttr(row))));
    locations.push_back(gemm.getLoc());
    numbers.push_back(
        gemm->getAttrOfType<DenseI64ArrayAttr>(kGemmNumbersAttrName)[0]);
  }
  // With an attribute, the list keeps locations that are fused themselves.
  auto joint = JointGemmOp::create(
      rewriter, rewriter.getFusedLoc(locations, rewriter.getArrayAttr({})),
      ValueRange(getResults(group)).getTypes(), first.getLhs(), weights, biases,
      first.getFp8ScaleAttr());
  joint->setAttr(kGemmNumbersAttrName, rewriter.getDenseI64ArrayAttr(numbers));
  for (auto [gemm, result] : llvm::zip(group, joint.getResults()))
    rewriter.replaceOp(gemm, result);
}

namespace {
struct JoinGemmsPass : mid::impl::JoinGemmsPassBase<JoinGemmsPass> {
  using Base::Base;

  void runOnOperation() override;
  /// Whether a GEMM's own grid is one that it cannot share.
  bool isPinnedAlone(size_t number) const;
  SmallVector<Group> findGroups();
};
} // namespace

bool JoinGemmsPass::isPinnedAlone(size_t number) const {
  if (number >= grids.size() || grids[number] == "auto")
    return false;
  std::optional<planner::Grid> grid =
      llvm::expectedToOptional(planner::Grid::parse(grids[number]));
  return !grid || !grid->isJoint();
}

SmallVector<Group> JoinGemmsPass::findGroups() {
  SmallVector<Group> groups;
  bool isOpen = false;
  for (auto [number, parts] : llvm::enumerate(getProducts(getOperation()))) {
    auto gemm = dyn_cast<GemmOp>(parts.front());
    bool mayJoin = gemm && parts.size() == 1 && isProjection(gemm) &&
                   !isPinnedAlone(number);
    if (mayJoin && isOpen && canJoin(groups.back(), gemm))
      groups.back().push_back(gemm);
    else if (mayJoin)
      groups.push_back({gemm});
    isOpen = mayJoin;
  }
  llvm::erase_if(groups, [](const Group &group) { return group.size() < 2; });
  return groups;
}

void JoinGemmsPass::runOnOperation() {
  func::FuncOp function = getOperation();
  // The planner reports a wrong number of tiles.
  if (!isEntry(function) || tiles < 1 || tiles > kNumTiles)
    return;
  // Grids are counted among the GEMMs that matter to the results.
  IRRewriter rewriter(&getContext());
  (void)runRegionDCE(rewriter, function.getBody());
  SmallVector<Group> groups = findGroups();
  if (groups.empty())
    return;

  numberProducts(function);
  ConstantNames names(function, "splat");
  int64_t room =
      planner::getAvailableBytes() - getParameterShare(function, tiles);
  for (Group &group : groups) {
    // Where only the smallest grids fit, each GEMM does better alone.
    GemmOp first = group.front();
    if (planner::hasGridWithin(getJointProduct(first.getLhs(),
                                               getResults(group),
                                               first.getFp8Scale()),
                               room / 2, tiles))
      join(group, names);
  }
}
