//===- GemmModels.cpp - Plans matrix products -----------------------------===//

#include "Models.h"
#include "tile/Dialect/Mid/Transforms/Epilogue.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

Product mid::getProduct(GemmOp op) {
  ArrayRef<int64_t> lhs = getShapeOf(op.getLhs());
  return {.batch = lhs.size() == 3 ? std::optional(lhs.front()) : std::nullopt,
          .rows = lhs.end()[-2],
          .inner = lhs.back(),
          .columns = op.getType().getShape().back(),
          .type =
              op.getFp8Scale() ? ScalarType::F8 : getScalarTypeOf(op.getLhs()),
          .sumType = getScalarTypeOf(op),
          .fp8Scale = op.getFp8Scale().value_or(0)};
}

/// Whether a norm or a reduction reads `value`, perhaps after one elementwise
/// op, and perhaps only in the next iteration of a repeat.
static bool feedsRows(Value value, bool mayLookPast = true) {
  return llvm::any_of(value.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (auto repeat = dyn_cast<RepeatOp>(user->getParentOp());
        repeat && isa<YieldOp>(user))
      return use.getOperandNumber() < repeat.getCarried().size() &&
             llvm::any_of(repeat.getCarriedArguments()[use.getOperandNumber()]
                              .getUsers(),
                          llvm::IsaPred<LayerNormOp, ReduceOp>);
    return isa<LayerNormOp, ReduceOp>(user) ||
           (mayLookPast && canBeEpilogue(user) &&
            feedsRows(user->getResult(0), false));
  });
}

/// The bias that the first slice of `parts` starts from.
static Form getStartingForm(Layout parts, int numTiles) {
  parts.dims.erase(parts.dims.begin());
  return getRowwiseSignature(parts, numTiles).operands.back();
}

/// Starts the sums from the bias, or adds it to them, whichever is faster.
static void addBias(Candidate &candidate, int fp8Scale,
                    const PlanningContext &context) {
  Router &router = context.router;
  auto intern = [&](const Form &form) {
    return router.getForms().get(form.layout, form.type);
  };
  Signature add =
      getRowwiseSignature(candidate.results[0]->layout, router.getNumTiles());
  const Form &sum = add.results[0];

  // As one more term of a sum of partial results, it costs next to nothing.
  if (!candidate.takesEpilogue) {
    Shard shard = getLargestShard(sum.layout);
    Cost added = getCost(context.kernels.getCalls(
        context.kernels.add(shard, /*addsRow=*/true,
                            OpKernels::AddKind::Finite),
        shard, sum.layout.zeroPadding));
    auto forms =
        ProductForms::get(*candidate.operands[0], *candidate.intermediates[0]);
    auto getCycles = [&](bool hasBias) {
      return getCost(
                 forms.getCalls(router.getLibrary(), 0,
                                {candidate.isInterleaved, hasBias, fp8Scale}))
          .cycles;
    };
    // The kernel wants it in interleaved memory, which is too dear for a home.
    Form start = getStartingForm(forms.parts.layout, router.getNumTiles());
    if (forms.takesBias() && start.layout.hasCopies()) {
      if (int64_t extra = getCycles(true) - getCycles(false);
          extra <= added.cycles) {
        candidate.startsFromBias = true;
        candidate.cost.cycles += extra;
        candidate.operands.push_back(intern(start));
        return;
      }
    }
    candidate.cost += added;
  }

  // A sum of one row takes an operand just like itself.
  const Form &row = add.operands[1];
  candidate.operands.push_back(
      intern(row.layout.getShape() == sum.layout.getShape() ? sum : row));
  candidate.intermediates.push_back(
      std::exchange(candidate.results[0], intern(sum)));
  candidate.takesEpilogue = true;
}

/// A bias delays a phase of other multicasts by more than its size. So it goes
/// with a recent one to the same tiles, or else with the partial sums of
/// `gemm`.
static void findCompany(RelayoutOp bias, Operation *gemm) {
  constexpr int kMostOpsBack = 64;

  bias->moveAfter(gemm);
  Operation *op = gemm;
  for (int back = 0; back < kMostOpsBack && (op = op->getPrevNode()); ++back) {
    auto other = dyn_cast<RelayoutOp>(op);
    if (!other || other.getType() != bias.getType())
      continue;
    auto member = bias.getSource().getDefiningOp<MemberOp>();
    IRRewriter rewriter(bias.getContext());
    if (member)
      member->moveBefore(other);
    if (member ||
        (isUploadedParameter(bias.getSource()) &&
         succeeded(moveValueDefinitions(rewriter, bias.getSource(), other))))
      bias->moveAfter(other);
    return;
  }
}

namespace {
struct GemmModel : Plannable::ExternalModel<GemmModel, GemmOp> {
  std::vector<Candidate> getCandidates(Operation *op,
                                       const PlanningContext &context) const {
    auto gemm = cast<GemmOp>(op);
    Product product = getProduct(gemm);
    product.lhs = context.arrivals[0];
    product.rhs = context.arrivals[1];
    product.parameterBytes = context.parameterBytes;
    product.feedsRows = feedsRows(gemm);
    std::vector<Candidate> candidates =
        getProductCandidates(product, context.grid, context.router);
    if (gemm.getBias())
      for (Candidate &candidate : candidates)
        addBias(candidate, product.fp8Scale, context);
    return candidates;
  }

  SmallVector<Value> materialize(Operation *op, OpBuilder &builder,
                                 const Candidate &candidate,
                                 ValueRange operands) const {
    auto typeOf = [&](const Form *form) {
      return getType(op->getContext(), *form);
    };
    auto gemm = cast<GemmOp>(op);
    bool addsBias = gemm.getBias() && !candidate.startsFromBias;
    Value parts = PartialGemmOp::create(
        builder, op->getLoc(), typeOf(candidate.intermediates[0]), operands[0],
        operands[1], candidate.startsFromBias ? operands[2] : Value(),
        gemm.getFp8ScaleAttr(), candidate.isInterleaved);
    if (auto move =
            addsBias ? operands[2].getDefiningOp<RelayoutOp>() : nullptr)
      findCompany(move, parts.getDefiningOp());
    Value sum = ReduceScatterOp::create(
        builder, op->getLoc(),
        typeOf(addsBias ? candidate.intermediates[1] : candidate.results[0]),
        parts, candidate.stages);
    if (!addsBias)
      return {sum};
    return {AddOp::create(builder, op->getLoc(), typeOf(candidate.results[0]),
                          sum, operands[2], /*finite=*/true)};
  }
};

struct PartialGemmModel
    : TileLocal::ExternalModel<PartialGemmModel, PartialGemmOp> {
  static ProductForms getForms(PartialGemmOp op, OpKernels &kernels) {
    ProductForms forms = ProductForms::get(getForm(op.getLhs()), getForm(op));
    if (getLayout(op.getType()).order.grain != kPanelColumns)
      forms.keepRowsWhole(kernels.getCompiler());
    StorageOrder order =
        getLayout(op->getOperand(forms.isSwapped()).getType()).order;
    if (llvm::is_contained(forms.getOtherOrders(kernels.getCompiler()), order))
      forms.getStreamed().layout.order = order;
    return forms;
  }

  bool hasSuitableLayouts(Operation *op, OpKernels &kernels) const {
    auto gemm = cast<PartialGemmOp>(op);
    ProductForms forms = getForms(gemm, kernels);
    Signature wanted{{forms.parts}, {forms.lhs, forms.rhs}};
    if (gemm.getBias() && forms.takesBias())
      wanted.operands.push_back(
          getStartingForm(forms.parts.layout, getNumTiles(op)));
    return hasSignature(op, wanted);
  }

  void forEachCall(Operation *op, OpKernels &kernels,
                   llvm::function_ref<void(int, const Calls &)> visit) const {
    auto gemm = cast<PartialGemmOp>(op);
    ProductForms forms = getForms(gemm, kernels);
    ProductForms::Options options{gemm.getInterleaved(),
                                  gemm.getBias() != nullptr,
                                  gemm.getFp8Scale().value_or(0)};
    for (const Piece &piece : forms.parts.layout.getPieces())
      visit(piece.tile,
            forms.getCalls(kernels.getCompiler(), piece.shard, options));
  }
};
} // namespace

void mid::attachGemmModels(MLIRContext &context) {
  GemmOp::attachInterface<GemmModel>(context);
  PartialGemmOp::attachInterface<PartialGemmModel>(context);
}
