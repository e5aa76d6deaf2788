//===- NormModels.cpp - Plans layernorms and RMS norms --------------------===//
//
// A norm keeps its rows whole, or cuts them into equal parts that swap their
// statistics: two moments for a layernorm, and a sum of squares for an RMS
// norm.
//
//===----------------------------------------------------------------------===//

#include "Models.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

static constexpr ScalarType kF16 = ScalarType::F16;

/// The rows of parameters that a norm takes, and its statistics of each row.
static int getArity(Operation *op) {
  return isa<RmsNormOp, SquaresOp>(op) ? 1 : 2;
}

/// y <- x and the parameters, on unpadded rows or equal parts of them.
static std::optional<Signature>
getNormSignature(Operation *op, const Layout &anchor, int numTiles) {
  if (anchor.dims.empty() || !llvm::all_equal(anchor.dims.back().extents))
    return std::nullopt;
  // A GEMM's result can stay as it is.
  bool keepsOrder =
      anchor.order == StorageOrder::left(kPanelColumns) && !anchor.hasPadding();
  Layout rows = keepsOrder ? anchor : toRowMajor(anchor);
  Shape shape(rows.getRank(), 1);
  shape.back() = rows.getShape().back();
  Signature signature{{{rows, kF16}}, {{rows, kF16}}};
  signature.operands.append(getArity(op),
                            {getBroadcastLayout(rows, shape, numTiles), kF16});
  return signature;
}

/// The statistics of each part of a row: on that part's tile, or else
/// `gathered` on the tiles of all parts.
static Form getPartsForm(Operation *op, const Layout &rows, bool gathered) {
  const Partition &parts = rows.dims.back();
  Form form = getStatisticsForm(rows, getArity(op));
  Partition slices = Partition::deal(parts.size(), 1);
  if (!gathered) {
    slices = {std::vector<int64_t>(parts.size(), 1), parts.tiles};
    form.layout.replicas = {0};
  }
  form.layout.dims.insert(form.layout.dims.begin(), slices);
  return form;
}

/// The signature of the second half of a norm whose rows are in parts. Those
/// must start on whole vectors, and be long enough to be worth a phase.
static std::optional<Signature>
getSplitSignature(Operation *op, const Layout &anchor, int numTiles) {
  constexpr int64_t kUnit = 8;
  std::optional<Signature> signature = getNormSignature(op, anchor, numTiles);
  if (!signature)
    return std::nullopt;
  int64_t width = anchor.dims.back().extents.front();
  if (width % kUnit != 0 || width < kPanelColumns * getArity(op))
    return std::nullopt;
  signature->operands.push_back(getPartsForm(op, anchor, /*gathered=*/true));
  return signature;
}

static Calls getStatisticsCalls(Operation *op, OpKernels &kernels,
                                const Shard &rows) {
  return getArity(op) == 1 ? kernels.squares(rows) : kernels.moments(rows);
}

/// A few rows in equal parts, of which each tile gets one.
static SmallVector<Layout> getShortParts(ArrayRef<int64_t> shape,
                                         int numTiles) {
  constexpr int64_t kMostRows = 8;
  SmallVector<Layout> layouts;
  int64_t rows = getNumElements(shape.drop_back());
  for (int64_t width : {32, 64, 128, 256})
    if (int64_t parts = shape.back() / width; shape.back() % width == 0 &&
                                              rows <= kMostRows &&
                                              rows * parts <= numTiles)
      layouts.push_back(getRowLayout(shape, numTiles, parts, width));
  return layouts;
}

static int64_t countParts(const Signature &signature) {
  return signature.results[0].layout.dims.back().size();
}

namespace {
struct LayerNormRule {
  static std::optional<Signature> derive(LayerNormOp op, const Layout &anchor,
                                         const Choice &choice) {
    std::optional<Signature> signature =
        getNormSignature(op, anchor, choice.numTiles);
    if (!signature || countParts(*signature) > 1)
      return std::nullopt;
    signature->fp8Scale = choice.fp8Scale;
    if (choice.fp8Scale)
      signature->results.front().type = ScalarType::F8;
    return signature;
  }

  static Sweep getSweep(LayerNormOp op, OpKernels &kernels,
                        const Signature &signature, const Shard &shard) {
    return kernels.layerNorm(shard, op.getEpsilon().convertToFloat(),
                             signature.fp8Scale);
  }
};

struct NormalizeRule {
  static std::optional<Signature> derive(NormalizeOp op, const Layout &anchor,
                                         const Choice &choice) {
    return getSplitSignature(op, anchor, choice.numTiles);
  }

  static Sweep getSweep(NormalizeOp op, OpKernels &kernels,
                        const Signature &signature, const Shard &shard) {
    return kernels.normalize(
        shard, countParts(signature), op.getEpsilon().convertToFloat(),
        llvm::all_of(op->getUsers(), llvm::IsaPred<QuantizeOp>));
  }
};

struct RmsNormRule {
  static std::optional<Signature> derive(RmsNormOp op, const Layout &anchor,
                                         const Choice &choice) {
    std::optional<Signature> signature =
        op.getSquares() ? getSplitSignature(op, anchor, choice.numTiles)
                        : getNormSignature(op, anchor, choice.numTiles);
    if (!signature || choice.fp8Scale ||
        (countParts(*signature) > 1) != bool(op.getSquares()))
      return std::nullopt;
    return signature;
  }

  static Sweep getSweep(RmsNormOp op, OpKernels &kernels,
                        const Signature &signature, const Shard &shard) {
    return kernels.rmsNorm(shard, countParts(signature),
                           op.getEpsilon().convertToFloat());
  }
};

/// For mid.moments and mid.squares.
struct StatisticsRule {
  static std::optional<Signature> derive(Operation *op, const Layout &,
                                         const Choice &choice) {
    std::optional<Signature> norm = getSplitSignature(
        op, getLayout(op->getOperand(0).getType()), choice.numTiles);
    if (!norm)
      return std::nullopt;
    const Form &input = norm->operands[0];
    return Signature{{getPartsForm(op, input.layout, /*gathered=*/false)},
                     {input}};
  }

  static Calls getCalls(Operation *op, OpKernels &kernels,
                        const Signature &signature, const Shard &shard) {
    // Its first dimension numbers the parts, and its last the statistics.
    const Layout &input = signature.operands[0].layout;
    Shard rows{.extents = Shape(ArrayRef(shard.extents).drop_front())};
    rows.extents.back() = input.dims.back().extents.front();
    rows.padded = rows.extents;
    rows.loops = input.order.getLoops(rows.padded);
    return getStatisticsCalls(op, kernels, rows);
  }
};

/// Besides whole rows, offers rows in parts.
template <typename Op, typename WholeRule>
struct NormModel : Plannable::ExternalModel<NormModel<Op, WholeRule>, Op> {
  static constexpr bool kIsRms = std::is_same_v<Op, RmsNormOp>;

  std::vector<Candidate> getCandidates(Operation *op,
                                       const PlanningContext &context) const {
    std::vector<Candidate> candidates =
        PlannableModel<Op, WholeRule>().getCandidates(op, context);
    Router &router = context.router;
    OpKernels &kernels = context.kernels;
    float epsilon = cast<Op>(op).getEpsilon().convertToFloat();
    ArrayRef<int64_t> shape = getShapeOf(op->getResult(0));
    SmallVector<Layout> anchors = getAnchors(shape, context);
    anchors.append(getShortParts(shape, router.getNumTiles()));
    for (const Layout &anchor : anchors) {
      std::optional<Signature> signature =
          getSplitSignature(op, anchor, router.getNumTiles());
      int64_t parts = signature ? countParts(*signature) : 1;
      if (parts == 1 || op->getNumOperands() >= signature->operands.size())
        continue;
      Shard shard = getLargestShard(signature->results[0].layout);
      Calls calls = kernels.getCalls(
          kIsRms ? kernels.rmsNorm(shard, parts, epsilon)
                 : kernels.normalize(shard, parts, epsilon,
                                     context.resultFp8Scale.has_value()),
          shard, /*zeroPadding=*/false);
      llvm::append_range(calls, getStatisticsCalls(op, kernels, shard));
      Candidate *candidate =
          addCandidate(*signature, calls, router, candidates);
      if (!candidate)
        continue;
      const Form *own = router.getForms().get(
          getPartsForm(op, anchor, /*gathered=*/false).layout, ScalarType::F32);
      const Form *gathered = candidate->operands.pop_back_val();
      candidate->intermediates = {own, gathered};
      candidate->takesEpilogue = true;
      candidate->cost += router.getRelayoutCost(own, nullptr, gathered);
    }
    return candidates;
  }

  SmallVector<Value> materialize(Operation *op, OpBuilder &builder,
                                 const Candidate &candidate,
                                 ValueRange operands) const {
    if (candidate.intermediates.empty())
      return cloneWithForms(builder, op, candidate, operands);
    MLIRContext *context = op->getContext();
    Value own = std::conditional_t<kIsRms, SquaresOp, MomentsOp>::create(
        builder, op->getLoc(), getType(context, *candidate.intermediates[0]),
        operands[0]);
    SmallVector<Value> all = operands;
    all.push_back(RelayoutOp::create(
        builder, op->getLoc(), getType(context, *candidate.intermediates[1]),
        own, ViewAttr()));
    return {std::conditional_t<kIsRms, RmsNormOp, NormalizeOp>::create(
        builder, op->getLoc(), operands[0].getType(), all, op->getAttrs())};
  }
};
} // namespace

template <typename Op, typename WholeRule>
static void attachNorm(MLIRContext &context) {
  Op::template attachInterface<NormModel<Op, WholeRule>,
                               TileLocalModel<Op, WholeRule>,
                               FusibleModel<Op, WholeRule>>(context);
}

void mid::attachNormModels(MLIRContext &context) {
  attachNorm<LayerNormOp, LayerNormRule>(context);
  attachNorm<RmsNormOp, RmsNormRule>(context);
  MomentsOp::attachInterface<TileLocalModel<MomentsOp, StatisticsRule>>(
      context);
  SquaresOp::attachInterface<TileLocalModel<SquaresOp, StatisticsRule>>(
      context);
  NormalizeOp::attachInterface<TileLocalModel<NormalizeOp, NormalizeRule>,
                               FusibleModel<NormalizeOp, NormalizeRule>>(
      context);
}
