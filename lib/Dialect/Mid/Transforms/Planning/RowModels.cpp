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

static int64_t getNumRows(const Shard &shard) {
  return shard.size() / shard.padded.back();
}

//===----------------------------------------------------------------------===//
// Layernorm
//===----------------------------------------------------------------------===//

/// y <- x, scale, shift on unpadded rows, or equal parts of them.
static std::optional<Signature> getNormSignature(const Layout &anchor,
                                                 int numTiles) {
  if (anchor.dims.empty() || !llvm::all_equal(anchor.dims.back().extents))
    return std::nullopt;
  Layout rows = toRowMajor(anchor);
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

static bool canSplitRows(const Layout &rows) {
  return Kernel::moments(1, rows.dims.back().extents.front()).isValid();
}

namespace {
struct LayerNormRule {
  static std::optional<Signature> derive(LayerNormOp op, const Layout &anchor,
                                         const Choice &choice) {
    std::optional<Signature> signature =
        getNormSignature(anchor, choice.numTiles);
    if (!signature || anchor.dims.back().size() > 1)
      return std::nullopt;
    signature->fp8Scale = choice.fp8Scale;
    if (choice.fp8Scale)
      signature->results.front().type = ScalarType::F8;
    if (!getKernel(op, *signature, 1).isValid())
      return std::nullopt;
    return signature;
  }

  static Kernel getKernel(LayerNormOp op, const Signature &signature,
                          int64_t rows) {
    int64_t width = op.getType().getShape().back();
    double epsilon = op.getEpsilonAttr().getValueAsDouble();
    return signature.fp8Scale
               ? Kernel::layerNorm(rows, width, epsilon, {*signature.fp8Scale})
               : Kernel::layerNorm(rows, width, epsilon);
  }

  static Calls getCalls(LayerNormOp op, const Signature &signature,
                        const Shard &shard) {
    return {
        {getKernel(op, signature, getNumRows(shard)), {{0}, {1}, {2}, {3}}}};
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

  static Calls getCalls(MomentsOp, const Signature &signature,
                        const Shard &shard) {
    int64_t width = signature.operands[0].layout.dims.back().extents.front();
    return {{Kernel::moments(getNumRows(shard), width), {{0}, {1}}}};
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

  template <typename Op>
  static Calls getCalls(Op op, const Signature &signature, const Shard &shard) {
    return {
        {Kernel::applyLayerNorm(getNumRows(shard), shard.padded.back(),
                                signature.results[0].layout.getGrid().back(),
                                op.getEpsilonAttr().getValueAsDouble()),
         {{0}, {1}, {2}, {3}, {4}}}};
  }
};

/// Besides whole rows, offers rows cut into parts that swap their moments.
struct LayerNormModel : Plannable::ExternalModel<LayerNormModel, LayerNormOp> {
  std::vector<Candidate> getCandidates(Operation *op,
                                       const PlanningContext &context) const {
    std::vector<Candidate> candidates =
        PlannableModel<LayerNormOp, LayerNormRule>().getCandidates(op, context);
    Router &router = context.router;
    for (const Layout &anchor : getAnchors(op->getResult(0), context)) {
      std::optional<Signature> signature =
          NormalizeRule::derive(op, anchor, {router.getNumTiles()});
      if (!signature || anchor.dims.back().size() == 1)
        continue;
      Shard shard = signature->results[0].layout.getShard(0);
      Calls calls =
          NormalizeRule::getCalls(cast<LayerNormOp>(op), *signature, shard);
      llvm::append_range(calls, MomentsRule::getCalls({}, *signature, shard));
      Candidate *candidate =
          addCandidate(*signature, calls, router, candidates);
      if (!candidate)
        continue;
      const Form *own = router.getForms().get(
          getMomentsForm(anchor, false).layout, ScalarType::F32);
      const Form *gathered = candidate->operands.pop_back_val();
      candidate->intermediates = {own, gathered};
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

/// One call for each matrix of `shard`, on operands that hold theirs in a row.
static Calls getCallsPerMatrix(const Kernel &kernel, const Shard &shard,
                               ArrayRef<int> buffers) {
  Calls calls;
  SmallVector<KernelOperand, 4> operands = kernel.getOperands();
  int64_t matrices = getNumElements(ArrayRef(shard.padded).drop_back(2));
  for (int64_t matrix = 0; matrix < matrices; ++matrix) {
    Call &call = calls.emplace_back(Call{kernel});
    for (auto [buffer, operand] : llvm::zip_equal(buffers, operands))
      call.operands.push_back({buffer, matrix * operand.bytes});
  }
  return calls;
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

  static Calls getCalls(SoftmaxExpOp op, const Signature &signature,
                        const Shard &shard) {
    int64_t rows = shard.padded.end()[-2], keys = shard.extents.back();
    double scale = op.getScaleAttr().getValueAsDouble();
    return getCallsPerMatrix(
        signature.fp8Scale
            ? Kernel::softmaxToF8(rows, keys, shard.padded.back(), scale,
                                  *signature.fp8Scale)
            : Kernel::softmax(rows, keys, shard.padded.back(), scale),
        shard, {0, 2, 1});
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

  static Calls getCalls(SoftmaxDivideOp, const Signature &,
                        const Shard &shard) {
    return getCallsPerMatrix(Kernel::merge(shard.padded.end()[-2],
                                           shard.padded.back(), /*first=*/true,
                                           /*last=*/true, kF16),
                             shard, {0, 1, 2});
  }
};
} // namespace

void mid::attachRowModels(MLIRContext &context) {
  LayerNormOp::attachInterface<LayerNormModel,
                               TileLocalModel<LayerNormOp, LayerNormRule>>(
      context);
  MomentsOp::attachInterface<TileLocalModel<MomentsOp, MomentsRule>>(context);
  NormalizeOp::attachInterface<TileLocalModel<NormalizeOp, NormalizeRule>>(
      context);
  attachRule<SoftmaxExpOp, SoftmaxExpRule>(context);
  attachRule<SoftmaxDivideOp, SoftmaxDivideRule>(context);
}
