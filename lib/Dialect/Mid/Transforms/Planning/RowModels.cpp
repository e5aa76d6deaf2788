//===- RowModels.cpp - Plans layernorm and softmax ------------------------===//

#include "Models.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

static constexpr ScalarType kF16 = ScalarType::F16;

/// Two F32 statistics for each row, beside every shard that has part of it.
static Form getStatisticsForm(const Layout &rows) {
  Layout layout = withOrder(rows, {});
  addReplicas(layout, layout.dims.back().tiles);
  layout.dims.back() = Partition::deal(2, 1);
  return {layout, ScalarType::F32};
}

//===----------------------------------------------------------------------===//
// Layernorm
//===----------------------------------------------------------------------===//

/// y <- x, scale, shift on unpadded rows, or equal parts of them.
static std::optional<Signature> getNormSignature(const Layout &anchor,
                                                 int numTiles) {
  if (anchor.dims.empty() || !llvm::all_equal(anchor.dims.back().extents))
    return std::nullopt;
  // A GEMM's result can stay as it is.
  bool keepsOrder =
      anchor.order == StorageOrder::left(kPanelColumns) && !anchor.hasPadding();
  Layout rows = keepsOrder ? anchor : toRowMajor(anchor);
  Shape shape(rows.getRank(), 1);
  shape.back() = rows.getShape().back();
  Form vector{getBroadcastLayout(rows, shape, numTiles), kF16};
  return Signature{{{rows, kF16}}, {{rows, kF16}, vector, vector}};
}

/// The moments of each part of a row: on that part's tile, or else `gathered`
/// on the tiles of all parts.
static Form getMomentsForm(const Layout &rows, bool gathered) {
  const Partition &parts = rows.dims.back();
  Form form = getStatisticsForm(rows);
  Partition slices = Partition::deal(parts.size(), 1);
  if (!gathered) {
    slices = {std::vector<int64_t>(parts.size(), 1), parts.tiles};
    form.layout.replicas = {0};
  }
  form.layout.dims.insert(form.layout.dims.begin(), slices);
  return form;
}

/// Parts must start on whole vectors, and be long enough to be worth a phase.
static bool canSplitRows(const Layout &rows) {
  constexpr int64_t kUnit = 8, kShortest = 32;
  int64_t width = rows.dims.back().extents.front();
  return width % kUnit == 0 && width >= kShortest;
}

namespace {
struct LayerNormRule {
  static std::optional<Signature> derive(LayerNormOp, const Layout &anchor,
                                         const Choice &choice) {
    std::optional<Signature> signature =
        getNormSignature(anchor, choice.numTiles);
    if (!signature || anchor.dims.back().size() > 1)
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

struct MomentsRule {
  static std::optional<Signature> derive(MomentsOp op, const Layout &,
                                         const Choice &choice) {
    std::optional<Signature> norm =
        getNormSignature(getLayout(op.getInput().getType()), choice.numTiles);
    if (!norm || !canSplitRows(norm->operands[0].layout))
      return std::nullopt;
    return Signature{{getMomentsForm(norm->operands[0].layout, false)},
                     {norm->operands[0]}};
  }

  static Calls getCalls(MomentsOp, OpKernels &kernels,
                        const Signature &signature, const Shard &shard) {
    // Its first dimension numbers the parts, and its last the moments.
    const Layout &input = signature.operands[0].layout;
    Shard rows{.extents = Shape(ArrayRef(shard.extents).drop_front())};
    rows.extents.back() = input.dims.back().extents.front();
    rows.padded = rows.extents;
    rows.loops = input.order.getLoops(rows.padded);
    return kernels.moments(rows);
  }
};

struct NormalizeRule {
  static std::optional<Signature> derive(Operation *, const Layout &anchor,
                                         const Choice &choice) {
    std::optional<Signature> signature =
        getNormSignature(anchor, choice.numTiles);
    if (!signature || !canSplitRows(anchor))
      return std::nullopt;
    signature->operands.push_back(getMomentsForm(anchor, true));
    return signature;
  }

  static Sweep getSweep(NormalizeOp op, OpKernels &kernels,
                        const Signature &signature, const Shard &shard) {
    return kernels.normalize(
        shard, signature.results[0].layout.dims.back().size(),
        op.getEpsilon().convertToFloat(),
        llvm::all_of(op->getUsers(), llvm::IsaPred<QuantizeOp>));
  }
};

/// Besides whole rows, offers rows cut into parts that swap their moments.
struct LayerNormModel : Plannable::ExternalModel<LayerNormModel, LayerNormOp> {
  std::vector<Candidate> getCandidates(Operation *op,
                                       const PlanningContext &context) const {
    std::vector<Candidate> candidates =
        PlannableModel<LayerNormOp, LayerNormRule>().getCandidates(op, context);
    Router &router = context.router;
    for (const Layout &anchor :
         getAnchors(getShapeOf(op->getResult(0)), context)) {
      std::optional<Signature> signature =
          NormalizeRule::derive(op, anchor, {router.getNumTiles()});
      if (!signature || anchor.dims.back().size() == 1)
        continue;
      Shard shard = getLargestShard(signature->results[0].layout);
      OpKernels &kernels = context.kernels;
      Calls calls = kernels.getCalls(
          kernels.normalize(shard, anchor.dims.back().size(),
                            cast<LayerNormOp>(op).getEpsilon().convertToFloat(),
                            context.resultFp8Scale.has_value()),
          shard, /*zeroPadding=*/false);
      llvm::append_range(calls, kernels.moments(shard));
      Candidate *candidate =
          addCandidate(*signature, calls, router, candidates);
      if (!candidate)
        continue;
      const Form *own = router.getForms().get(
          getMomentsForm(anchor, false).layout, ScalarType::F32);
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
    Value own = MomentsOp::create(builder, op->getLoc(),
                                  getType(context, *candidate.intermediates[0]),
                                  operands[0]);
    Value gathered = RelayoutOp::create(
        builder, op->getLoc(), getType(context, *candidate.intermediates[1]),
        own, ViewAttr());
    return {NormalizeOp::create(builder, op->getLoc(), operands[0].getType(),
                                operands[0], operands[1], operands[2], gathered,
                                cast<LayerNormOp>(op).getEpsilonAttr())};
  }
};
} // namespace

//===----------------------------------------------------------------------===//
// Softmax
//===----------------------------------------------------------------------===//

static Layout toLeft(const Layout &layout, ScalarType type, bool zeroPadding) {
  return withOrder(layout, StorageOrder::left(getGrain(type)), zeroPadding);
}

static OpKernels::Matrices getMatrices(const Shard &shard) {
  ArrayRef<int64_t> shape = shard.padded;
  return {getNumElements(shape.drop_back(2)), shape.end()[-2], shape.back()};
}

namespace {
struct SoftmaxExpRule {
  static std::optional<Signature> derive(SoftmaxExpOp, const Layout &anchor,
                                         const Choice &choice) {
    if (anchor.getRank() < 2 || anchor.dims.back().size() > 1)
      return std::nullopt;
    ScalarType type = choice.fp8Scale ? ScalarType::F8 : kF16;
    Layout scores = toLeft(anchor, kF16, /*zeroPadding=*/false);
    scores.dims.back().pad = getGrain(type);
    return Signature{{{toLeft(anchor, type, /*zeroPadding=*/true), type},
                      getStatisticsForm(anchor)},
                     {{scores, kF16}},
                     choice.fp8Scale};
  }

  static Calls getCalls(SoftmaxExpOp op, OpKernels &kernels,
                        const Signature &signature, const Shard &shard) {
    return kernels.softmaxExp(getMatrices(shard),
                              {.keys = shard.extents.back(),
                               .scale = op.getScale().convertToFloat(),
                               .isFinite = op.getFinite(),
                               .isGuarded = op.getGuarded(),
                               .fp8Scale = signature.fp8Scale});
  }
};

struct SoftmaxDivideRule {
  static std::optional<Signature> derive(SoftmaxDivideOp, const Layout &anchor,
                                         const Choice &choice) {
    if (anchor.getRank() < 2 || choice.fp8Scale)
      return std::nullopt;
    // Whole 64-bit words keep every row and matrix aligned.
    return Signature{{{toRowMajor(anchor, 4), kF16}},
                     {{toLeft(anchor, kF16, /*zeroPadding=*/false), kF16},
                      getStatisticsForm(anchor)}};
  }

  static Calls getCalls(SoftmaxDivideOp, OpKernels &kernels, const Signature &,
                        const Shard &shard) {
    return kernels.softmaxDivide(getMatrices(shard));
  }
};
} // namespace

void mid::attachRowModels(MLIRContext &context) {
  LayerNormOp::attachInterface<LayerNormModel,
                               TileLocalModel<LayerNormOp, LayerNormRule>,
                               FusibleModel<LayerNormOp, LayerNormRule>>(
      context);
  MomentsOp::attachInterface<TileLocalModel<MomentsOp, MomentsRule>>(context);
  NormalizeOp::attachInterface<TileLocalModel<NormalizeOp, NormalizeRule>,
                               FusibleModel<NormalizeOp, NormalizeRule>>(
      context);
  attachRule<SoftmaxExpOp, SoftmaxExpRule>(context);
  attachRule<SoftmaxDivideOp, SoftmaxDivideRule>(context);
}
