//===- GemmModels.cpp - Plans matrix products -----------------------------===//

#include "Graph/ModelGraph.h"
#include "Models.h"
#include "tile/Dialect/Mid/Transforms/Epilogue.h"
#include "tile/Planner/DotProducts.h"
#include "tile/Planner/Movement.h"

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

Product mid::getJointProduct(Value lhs, ValueRange results,
                             std::optional<int> fp8Scale) {
  Product product{.rows = getShapeOf(lhs).front(),
                  .inner = getShapeOf(lhs).back(),
                  .type = fp8Scale ? ScalarType::F8 : getScalarTypeOf(lhs),
                  .sumType = getScalarTypeOf(results.front()),
                  .fp8Scale = fp8Scale.value_or(0)};
  for (Value result : results)
    product.widths.push_back(getShapeOf(result).back());
  product.columns = llvm::sum_of(product.widths);
  return product;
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
                          llvm::IsaPred<LayerNormOp, RmsNormOp, ReduceOp>);
    return isa<LayerNormOp, RmsNormOp, ReduceOp>(user) ||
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
  // Dot products leave an odd number of columns without the add's padding.
  if (!candidate.results[0]->satisfies(sum)) {
    candidate.cost +=
        router.getRelayoutCost(candidate.results[0], nullptr, intern(sum));
    candidate.takesEpilogue = false;
  }
  if (!candidate.shares.empty())
    candidate.shares.push_back(candidate.shares.back());

  // As one more term of a sum of partial results, it only takes registers that
  // the loop would use: a slot for each vector, less the delay of its
  // multicast.
  constexpr int64_t kElementsPerCycle = 4, kMulticastCycles = 300;
  Shard shard = getLargestShard(sum.layout);
  Cost added = {shard.size() / kElementsPerCycle - kMulticastCycles};
  if (!candidate.takesEpilogue)
    added = getCost(context.kernels.getCalls(
        context.kernels.add(shard, /*addsRow=*/true,
                            OpKernels::AddKind::Finite),
        shard, sum.layout.zeroPadding));
  auto forms =
      ProductForms::get(*candidate.operands[0], *candidate.intermediates[0]);
  auto getCycles = [&](bool hasBias) {
    return getCost(forms.getCalls(router.getLibrary(), 0,
                                  {candidate.isInterleaved, hasBias, fp8Scale}))
        .cycles;
  };
  // The kernel wants it in interleaved memory, which is too dear for a home.
  Form start = getStartingForm(forms.parts.layout, router.getNumTiles());
  if (forms.parts == *candidate.intermediates[0] && forms.takesBias() &&
      start.layout.hasCopies()) {
    if (int64_t extra = getCycles(true) - getCycles(false);
        extra <= added.cycles) {
      candidate.startsFromBias = true;
      candidate.cost.cycles += candidate.takesEpilogue ? 0 : extra;
      candidate.operands.push_back(intern(start));
      return;
    }
  }
  if (!candidate.takesEpilogue)
    candidate.cost += added;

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

/// Whether placement is free to put the first operand of `gemm` in other memory
/// elements than the second, as dot products need.
static bool canLieApart(Operation *gemm) {
  Value lhs = getOrigin(gemm->getOperand(0)).root;
  return lhs != getOrigin(gemm->getOperand(1)).root &&
         !(isHostValue(lhs) && (isParameter(lhs) || getNumMembers(lhs) > 0));
}

static std::vector<Candidate> listCandidates(Operation *gemm, Product product,
                                             const PlanningContext &context) {
  product.lhs = context.arrivals[0];
  product.rhs = context.arrivals[1];
  product.parameterBytes = context.parameterBytes;
  std::vector<Candidate> candidates =
      getProductCandidates(product, context.grid, context.router);
  if (!canLieApart(gemm))
    llvm::erase_if(candidates, [](const Candidate &candidate) {
      return llvm::cantFail(Grid::parse(candidate.name)).dotted;
    });
  return candidates;
}

/// The `operands` are two, and perhaps a bias. Gives nothing for dot products
/// that are whole on their tiles.
static Value createParts(ImplicitLocOpBuilder &builder,
                         const Candidate &candidate, ValueRange operands,
                         IntegerAttr fp8Scale) {
  if (const Layout &layout = candidate.intermediates[0]->layout;
      layout.order.isRowMajor() && layout.dims.front().size() == 1)
    return {};
  auto parts = PartialGemmOp::create(
      builder, getType(builder.getContext(), *candidate.intermediates[0]),
      operands[0], operands[1],
      candidate.startsFromBias ? operands[2] : Value(), fp8Scale,
      candidate.isInterleaved);
  if (operands.size() > 2 && !candidate.startsFromBias)
    if (auto move = operands[2].getDefiningOp<RelayoutOp>())
      findCompany(move, parts);
  return parts;
}

static Value createSum(ImplicitLocOpBuilder &builder,
                       const Candidate &candidate, Value parts,
                       ValueRange operands) {
  auto typeOf = [&](const Form *form) {
    return getType(builder.getContext(), *form);
  };
  bool addsBias = operands.size() > 2 && !candidate.startsFromBias;
  Type type =
      typeOf(addsBias ? candidate.intermediates[1] : candidate.results[0]);
  Value sum;
  if (parts)
    sum = ReduceScatterOp::create(builder, type, parts, candidate.stages);
  else
    sum = GemmOp::create(builder, type, operands[0], operands[1], Value(),
                         IntegerAttr());
  if (!addsBias)
    return sum;
  if (!candidate.intermediates[1]->satisfies(*candidate.results[0]))
    sum = RelayoutOp::create(builder, typeOf(candidate.results[0]), sum,
                             ViewAttr());
  return AddOp::create(builder, typeOf(candidate.results[0]), sum, operands[2],
                       /*finite=*/true);
}

/// mid-join-gemms lists the locations of the GEMMs that it replaces.
static Location getMemberLocation(Operation *joint, size_t member) {
  auto all = dyn_cast<FusedLoc>(joint->getLoc());
  return all && all.getLocations().size() == joint->getNumResults()
             ? all.getLocations()[member]
             : joint->getLoc();
}

/// Gives `joint` the operands, results and cost of its members.
static void sumUpMembers(Candidate &joint) {
  const Candidate &first = joint.members.front();
  bool isZipped = llvm::cantFail(Grid::parse(joint.name)).zipped;
  joint.operands = {first.operands[0]};
  joint.shares = {1};
  for (size_t operand = 1; operand < first.operands.size(); ++operand) {
    for (const Candidate &member : joint.members) {
      joint.operands.push_back(member.operands[operand]);
      joint.shares.push_back(
          member.getShare(operand) *
          (isZipped ? 1
                    : double(member.operands[1]->layout.dims.back().size()) /
                          first.operands[0]->layout.replicas.size()));
    }
  }
  // The partial sums of all members travel in one phase.
  bool hasPhase = first.intermediates[0]->layout.dims.front().size() > 1;
  for (const Candidate &member : joint.members) {
    joint.results.push_back(member.results[0]);
    joint.bytes = std::max(joint.bytes, member.bytes);
    Cost cost = member.cost;
    if (hasPhase && &member != &first && isZipped)
      cost.cycles -= getPhaseCycles();
    if (isZipped)
      joint.cost += cost;
    else if (cost.cycles > joint.cost.cycles)
      joint.cost = cost;
  }
  for (Substitute substitute : first.substitutes) {
    substitute.extraCycles *= isZipped ? joint.members.size() : 1;
    if (substitute.operand == 0)
      joint.substitutes.push_back(substitute);
  }
  joint.takesEpilogue = first.takesEpilogue;
}

namespace {
struct GemmModel : Plannable::ExternalModel<GemmModel, GemmOp> {
  std::vector<Candidate> getCandidates(Operation *op,
                                       const PlanningContext &context) const {
    auto gemm = cast<GemmOp>(op);
    Product product = getProduct(gemm);
    product.feedsRows = feedsRows(gemm);
    std::vector<Candidate> candidates = listCandidates(op, product, context);
    if (gemm.getBias())
      for (Candidate &candidate : candidates)
        addBias(candidate, product.fp8Scale, context);
    return candidates;
  }

  SmallVector<Value> materialize(Operation *op, OpBuilder &outer,
                                 const Candidate &candidate,
                                 ValueRange operands) const {
    ImplicitLocOpBuilder builder(op->getLoc(), outer);
    Value parts = createParts(builder, candidate, operands,
                              cast<GemmOp>(op).getFp8ScaleAttr());
    return {createSum(builder, candidate, parts, operands)};
  }
};

struct JointGemmModel : Plannable::ExternalModel<JointGemmModel, JointGemmOp> {
  std::vector<Candidate> getCandidates(Operation *op,
                                       const PlanningContext &context) const {
    auto gemm = cast<JointGemmOp>(op);
    Product product =
        getJointProduct(gemm.getLhs(), gemm.getResults(), gemm.getFp8Scale());
    std::vector<Candidate> candidates = listCandidates(op, product, context);
    for (Candidate &joint : candidates) {
      if (!gemm.getBiases().empty())
        for (Candidate &member : joint.members)
          addBias(member, product.fp8Scale, context);
      sumUpMembers(joint);
    }
    return candidates;
  }

  SmallVector<Value> materialize(Operation *op, OpBuilder &outer,
                                 const Candidate &candidate,
                                 ValueRange operands) const {
    size_t count = op->getNumResults();
    auto getOperands = [&](size_t member) {
      SmallVector<Value, 3> own = {operands.front()};
      for (size_t next = 1 + member; next < operands.size(); next += count)
        own.push_back(operands[next]);
      return own;
    };
    auto getBuilder = [&](size_t member) {
      return ImplicitLocOpBuilder(getMemberLocation(op, member), outer);
    };
    SmallVector<Value> results;
    for (auto [number, member] : llvm::enumerate(candidate.members)) {
      ImplicitLocOpBuilder builder = getBuilder(number);
      results.push_back(createParts(builder, member, getOperands(number),
                                    cast<JointGemmOp>(op).getFp8ScaleAttr()));
    }
    // The first sum comes last, where the next op can be its epilogue.
    for (size_t number : llvm::reverse(llvm::seq(count))) {
      ImplicitLocOpBuilder builder = getBuilder(number);
      results[number] = createSum(builder, candidate.members[number],
                                  results[number], getOperands(number));
    }
    return results;
  }
};

/// A planned GEMM takes dot products of whole rows and columns.
struct DotRule {
  static ProductForms getForms(GemmOp op, const Layout &sums) {
    ArrayRef<Partition> dims = sums.dims;
    return ProductForms::getDotted(
        dims.drop_back(2), dims.end()[-2],
        Partition::deal(getShapeOf(op.getLhs()).back(), 1), dims.back(),
        getScalarTypeOf(op.getLhs()), getScalarTypeOf(op));
  }

  static std::optional<Signature> derive(GemmOp op, const Layout &anchor,
                                         const Choice &) {
    if (op.getFp8Scale() || anchor.hasPadding() || anchor.first != 0)
      return std::nullopt;
    ProductForms forms = getForms(op, anchor);
    return Signature{{{toRowMajor(anchor), forms.parts.type}},
                     {forms.lhs, forms.rhs}};
  }

  static Sweep getSweep(GemmOp op, OpKernels &kernels,
                        const Signature &signature, const Shard &shard) {
    const Form &lhs = signature.operands[0];
    const Partition &inner = lhs.layout.dims.back();
    return getDotSweep(kernels.getCompiler(), lhs.type,
                       signature.results[0].type, shard,
                       llvm::alignTo(inner.extents.front(), inner.pad));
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
  GemmOp::attachInterface<GemmModel, TileLocalModel<GemmOp, DotRule>,
                          FusibleModel<GemmOp, DotRule>>(context);
  JointGemmOp::attachInterface<JointGemmModel>(context);
  PartialGemmOp::attachInterface<PartialGemmModel>(context);
}
