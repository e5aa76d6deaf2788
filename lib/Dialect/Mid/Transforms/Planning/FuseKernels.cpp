//===- FuseKernels.cpp - Chains planned ops where that pays ---------------===//

#include "FuseKernels.h"

#include "Models/Models.h"
#include "tile/Dialect/Mid/Transforms/Epilogue.h"
#include "tile/Planner/ReduceScatter.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

using Chain = SmallVector<Operation *, 4>;

/// The cycles of the last kernel of `chain`, and of whatever leads up to it.
static std::optional<int64_t> price(ArrayRef<Operation *> chain,
                                    OpKernels &kernels) {
  Epilogue epilogue(chain, kernels);
  Layout layout = getForm(chain.back()->getResult(0)).layout;
  bool hasKernel = true;
  auto getCalls = [&](Sweep sweep, const Shard &shard) {
    std::optional<Calls> calls =
        epilogue.getCalls(std::move(sweep), shard, kNumDeliveryBuffers);
    hasKernel &= calls.has_value();
    return calls.value_or(Calls());
  };

  Cost cost;
  if (auto sum = dyn_cast<ReduceScatterOp>(chain.front())) {
    cost =
        ReduceScatter(kernels.getCompiler(), getForm(sum.getSource()), layout,
                      sum.getStages() - 1, sum.getStages(),
                      /*isDisjoint=*/false, getCalls,
                      sum.getView() ? &sum.getViewAttr().getValue() : nullptr)
            .estimate();
  } else {
    Shard shard = getLargestShard(layout);
    cost = getCost(getCalls(
        cast<Fusible>(chain.front()).getSweeper(kernels)(shard), shard));
  }
  return hasKernel ? std::optional(cost.cycles) : std::nullopt;
}

/// Whether `op` can read the result of `chain` as it is computed.
static bool canContinue(const Chain &chain, Operation *op) {
  // Bodies that were cut for their size must stay apart.
  constexpr size_t kMostBodyOps = 64;

  Operation *last = chain.back();
  if (!canBeEpilogue(op) || !last->hasOneUse() || *last->user_begin() != op ||
      getShapeOf(op->getResult(0)) != getShapeOf(last->getResult(0)))
    return false;
  size_t bodyOps = 0;
  for (Operation *member : llvm::concat<Operation *const>(chain, ArrayRef(op)))
    member->walk([&](Operation *) { ++bodyOps; });
  return bodyOps <= kMostBodyOps;
}

/// Whether `op` only brings an operand to its reader. A chain may wait for
/// that, but for other work it would keep its own operands alive too long.
static bool isDelivery(Operation *op) {
  return isa<RelayoutOp, PackOp, QuantizeOp, MemberOp, UploadOp>(op) ||
         !llvm::any_of(op->getResultTypes(), hasLayout);
}

static void wrap(const Chain &chain) {
  Value result = chain.back()->getResult(0);
  OpBuilder builder(chain.back());
  Location location = builder.getFusedLoc(
      llvm::map_to_vector(chain, std::mem_fn(&Operation::getLoc)));
  auto fused = FusedOp::create(builder, location, result.getType());
  result.replaceAllUsesWith(fused);
  Block *body = builder.createBlock(&fused.getRegion());
  for (Operation *op : chain)
    op->moveBefore(body, body->end());
  YieldOp::create(builder, location, result);
}

/// The longest chain from `first` on in which each op pays its way.
static Chain findChain(Operation *first, OpKernels &kernels) {
  Chain chain = {first};
  for (Operation *op = first->getNextNode(); op; op = op->getNextNode()) {
    if (!canContinue(chain, op)) {
      if (isDelivery(op))
        continue;
      break;
    }
    int64_t apart = *price(chain, kernels) + *price(op, kernels);
    chain.push_back(op);
    if (price(chain, kernels).value_or(apart) >= apart) {
      chain.pop_back();
      break;
    }
  }
  return chain;
}

void mid::fuseKernels(func::FuncOp planned, OpKernels &kernels) {
  SmallVector<Operation *> starts;
  planned.walk([&](Operation *op) {
    if (llvm::all_of(op->getResultTypes(), hasLayout) && takesEpilogue(op))
      starts.push_back(op);
  });
  for (Operation *first : starts)
    if (!isa<FusedOp>(first->getParentOp()))
      if (Chain chain = findChain(first, kernels); chain.size() > 1)
        wrap(chain);
}
