//===- Models.cpp - Plans attention that streams its keys -----------------===//

#include "Models/Models.h"

#include "Attention.h"
#include "Kernels.h"

#include "tile/Dialect/Mid/Transforms/HalfKernels.h"
#include "tile/Planner/Movement.h"
#include "tile/Planner/StepCalls.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

static constexpr int kValues = 2;

template <typename Op>
static Scoring getScoring(Op op) {
  ArrayRef<int64_t> queries = getShapeOf(op.getQueries()),
                    values = getShapeOf(op.getValues());
  Attention attention{.batch = queries[0],
                      .queries = queries[1],
                      .depth = queries[2],
                      .keys = values[1],
                      .columns = values[2],
                      .scoreType = ScalarType::F16,
                      .weightType =
                          op.getFp8Scale() ? ScalarType::F8 : ScalarType::F16,
                      .sumType = getScalarTypeOf(op->getResult(0)),
                      .isCausal = op.getLastKeys().has_value()};
  attention.readsMask = op.getBinary() && !attention.isCausal &&
                        isUsableScale(op.getScale().convertToFloat());
  for (Value mask : op.getMasks()) {
    attention.masks.push_back({Shape(getShapeOf(mask)), getScalarTypeOf(mask)});
    if (!attention.readsMask)
      attention.rescoredType = ScalarType::F16;
  }
  for (Block &body : op.getScoring()) {
    attention.scoreType = getScalarTypeOf(body.getArgument(0));
    attention.rescoredType = getScalarTypeOf(body.back().getOperand(0));
  }
  return {.attention = attention,
          .body = op.getScoring().empty() ? nullptr : op.getOperation(),
          .isHiding = op.getHiding(),
          .lastKeys = op.getCausality(),
          .scale = op.getScale().convertToFloat(),
          .fp8Scale = op.getFp8Scale()};
}

Attention mid::getAttention(AttentionOp op) { return getScoring(op).attention; }

static Merging getMerging(AttentionOp op) {
  // Where every row sees a key, a guard changes nothing.
  std::optional<Strides> lastKeys = op.getCausality();
  bool mayHideRows = !op.getMasks().empty() || !op.getScoring().empty() ||
                     (lastKeys && lastKeys->getRange().first < 0);
  return {!op.getFp8Scale(), op.getGuarded() || !mayHideRows};
}

/// Whether the parts need no merge, and no transposing either.
static bool leavesResult(AttentionOp op, const Grid &grid) {
  return !grid.swapped && getMerging(op).isFinal(grid.columns);
}

/// Counts the keys from the first of `round`.
static std::optional<Strides>
getLastKeys(AttentionOp op, const StreamingPlan &plan, int64_t round) {
  std::optional<Strides> lastKeys = op.getCausality();
  if (lastKeys)
    lastKeys->offset -= plan.getFirstKey(round);
  return lastKeys;
}

//===----------------------------------------------------------------------===//
// Pricing
//===----------------------------------------------------------------------===//

namespace {
/// Prices what Streamer writes.
class Pricer {
public:
  Pricer(AttentionOp op, const Grid &grid, const PlanningContext &context)
      : op(op), grid(grid), context(context), router(context.router),
        scoring(getScoring(op)),
        plan(scoring.attention, grid, router.getNumTiles()) {}

  Candidate getCandidate();

private:
  struct Move {
    Form from;
    std::optional<View> view;
    Form to;
  };

  const Form *intern(const Form &form) {
    return router.getForms().get(form.layout, form.type);
  }
  /// The moves share one phase.
  Cost price(ArrayRef<Move> moves);
  Cost priceAttending(int64_t round);
  Cost priceRounds();

  AttentionOp op;
  const Grid &grid;
  const PlanningContext &context;
  Router &router;
  Scoring scoring;
  StreamingPlan plan;
};
} // namespace

Cost Pricer::price(ArrayRef<Move> moves) {
  Cost total;
  for (const auto &[from, view, to] : moves) {
    Cost cost = router.getRelayoutCost(
        intern(from), view ? router.intern(*view) : nullptr, intern(to));
    if (total.cycles > 0)
      cost.cycles = std::max<int64_t>(0, cost.cycles - getPhaseCycles());
    total += cost;
  }
  return total;
}

/// Without a causal mask no tile has more work than the first.
Cost Pricer::priceAttending(int64_t round) {
  constexpr int64_t kCausalSamples = 4;
  RoundForms forms = plan.getRound(round);
  scoring.lastKeys = getLastKeys(op, plan, round);
  Cost worst;
  for (int64_t sample : llvm::seq(scoring.lastKeys ? kCausalSamples : 1)) {
    int64_t block = (grid.rows - 1) * sample / (kCausalSamples - 1);
    Cost cost = getCost(getAttendCalls(context.kernels, scoring, forms, block));
    if (cost.cycles > worst.cycles)
      worst = cost;
  }
  return worst;
}

Cost Pricer::priceRounds() {
  RoundForms forms = plan.getRound(0);
  SmallVector<Move, 4> first, later;
  for (auto [operand, stock] : llvm::enumerate(plan.getStock())) {
    first.push_back(
        {stock, plan.getSlice(operand, 0), forms.operands[operand]});
    if (first.back().view)
      later.push_back(first.back());
  }
  Cost cost = price(first);
  cost += priceAttending(0);
  for (int64_t round = 1; round < plan.getNumRounds(); ++round) {
    cost += price(later);
    cost += priceAttending(round);
    cost +=
        getCost(getJoinCalls(context.kernels, getMerging(op), forms.parts, 0));
  }
  return cost;
}

Candidate Pricer::getCandidate() {
  SmallVector<Form, 4> operands = plan.getStock();
  Form values = std::exchange(operands[kValues], plan.getPlainValues());
  Candidate candidate{
      .cost = priceRounds(),
      .bytes = getStreamingBytes(scoring.attention, grid, router.getNumTiles()),
      .name = grid.str()};
  for (const Form &operand : operands)
    candidate.operands.push_back(intern(operand));
  candidate.cost +=
      price({{operands[kValues], {}, {values.layout, ScalarType::F16}}});
  if (scoring.fp8Scale)
    candidate.cost += getCost(getQuantizeCalls(
        router.getLibrary(), values.layout.getLargestPiece(), 0));
  RoundForms round = plan.getRound(0);
  MergeForms merge = plan.getMerge();
  candidate.results = {intern(merge.result)};
  if (leavesResult(op, grid)) {
    View only = View(round.parts.layout.getShape()).reshape(getShapeOf(op));
    candidate.cost += price({{round.parts, only, merge.result}});
    return candidate;
  }
  candidate.cost += price({{round.parts, {}, merge.parts},
                           {round.statistics, {}, merge.statistics}});
  candidate.cost +=
      getCost(getMergeCalls(context.kernels, getMerging(op), merge, 0));
  return candidate;
}

//===----------------------------------------------------------------------===//
// Writing a plan
//===----------------------------------------------------------------------===//

namespace {
/// Writes the planned ops that stream `op`.
class Streamer {
public:
  Streamer(AttentionOp op, const Grid &grid, OpBuilder &outer)
      : op(op), grid(grid), builder(op.getLoc(), outer),
        attention(getAttention(op)), plan(attention, grid, getNumTiles(op)) {}

  Value write(SmallVector<Value> stock);

private:
  Type getType(const Form &form) {
    return mid::getType(builder.getContext(), form);
  }
  Value move(Value source, const Form &form,
             const std::optional<View> &view = std::nullopt);
  ValueRange attend(ValueRange operands, const RoundForms &forms,
                    int64_t round);

  AttentionOp op;
  Grid grid;
  ImplicitLocOpBuilder builder;
  Attention attention;
  StreamingPlan plan;
};
} // namespace

Value Streamer::move(Value source, const Form &form,
                     const std::optional<View> &view) {
  if (!view && getForm(source).satisfies(form))
    return source;
  return RelayoutOp::create(builder, getType(form), source,
                            view ? ViewAttr::get(builder.getContext(), *view)
                                 : ViewAttr());
}

ValueRange Streamer::attend(ValueRange operands, const RoundForms &forms,
                            int64_t round) {
  auto partial = PartialAttentionOp::create(
      builder, getType(forms.parts), getType(forms.statistics), operands[0],
      operands[1], operands[kValues], operands.drop_front(kValues + 1),
      op.getScaleAttr(), op.getFp8ScaleAttr(), op.getHidingAttr(),
      DenseI64ArrayAttr(), StridedLayoutAttr(), op.getBinaryAttr());
  if (std::optional<Strides> lastKeys = getLastKeys(op, plan, round))
    partial.setCausality(*lastKeys);
  partial->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  builder.cloneRegionBefore(op.getScoring(), partial.getScoring(),
                            partial.getScoring().end());
  return partial->getResults();
}

Value Streamer::write(SmallVector<Value> stock) {
  Form values = plan.getStock()[kValues];
  stock[kValues] = move(stock[kValues], {values.layout, ScalarType::F16});
  if (op.getFp8Scale())
    stock[kValues] = QuantizeOp::create(builder, getType(values),
                                        stock[kValues], op.getFp8ScaleAttr());

  bool isDivided = getMerging(op).isDivided;
  SmallVector<Value> operands(stock.size());
  ValueRange soFar;
  for (int64_t round : llvm::seq(plan.getNumRounds())) {
    RoundForms forms = plan.getRound(round);
    for (auto [number, operand] : llvm::enumerate(operands))
      if (std::optional<View> slice = plan.getSlice(number, round);
          slice || !operand)
        operand = move(stock[number], forms.operands[number], slice);
    ValueRange own = attend(operands, forms, round);
    if (round > 0)
      own = JoinAttentionOp::create(builder, soFar[0], soFar[1], own[0], own[1],
                                    isDivided)
                ->getResults();
    soFar = own;
  }

  MergeForms merge = plan.getMerge();
  if (leavesResult(op, grid))
    return move(soFar[0], merge.result,
                View(getShapeOf(soFar[0])).reshape(getShapeOf(op)));
  Value parts = move(soFar[0], merge.parts);
  Value statistics = move(soFar[1], merge.statistics);
  return MergeAttentionOp::create(builder, getType(merge.result), parts,
                                  statistics, isDivided,
                                  getMerging(op).isGuarded);
}

//===----------------------------------------------------------------------===//
// The interfaces
//===----------------------------------------------------------------------===//

using CallVisitor = llvm::function_ref<void(int, const Calls &)>;

static void visitShards(const Layout &layout, CallVisitor visit,
                        llvm::function_ref<Calls(int64_t shard)> getCalls) {
  for (const Piece &piece : layout.getPieces())
    visit(piece.tile, getCalls(piece.shard));
}

/// Whether the kernels can take `parts`, if the statistics are as they need.
static bool isInPanels(const Layout &parts) {
  return parts.replicas.size() == 1 && parts.first == 0 &&
         parts.dims == withOrder(parts, parts.order).dims &&
         parts.order ==
             StorageOrder::left(kPanelColumns, parts.order.transposed);
}

namespace {
struct AttentionModel : Plannable::ExternalModel<AttentionModel, AttentionOp> {
  std::vector<Candidate> getCandidates(Operation *op,
                                       const PlanningContext &context) const {
    auto attention = cast<AttentionOp>(op);
    std::vector<Candidate> candidates;
    for (const Grid &grid :
         context.grid
             ? std::vector{*context.grid}
             : getStreamingGrids(getAttention(attention),
                                 getAvailableBytes() - context.parameterBytes,
                                 context.router))
      candidates.push_back(Pricer(attention, grid, context).getCandidate());
    return candidates;
  }

  SmallVector<Value> materialize(Operation *op, OpBuilder &builder,
                                 const Candidate &candidate,
                                 ValueRange operands) const {
    Streamer streamer(cast<AttentionOp>(op),
                      llvm::cantFail(Grid::parse(candidate.name)), builder);
    return {streamer.write(operands)};
  }
};

struct PartialAttentionModel
    : TileLocal::ExternalModel<PartialAttentionModel, PartialAttentionOp> {
  static RoundForms getForms(PartialAttentionOp op) {
    const Layout &parts = getLayout(op.getParts().getType());
    return RoundForms::get(getAttention(op), parts.dims[1], parts.dims[2],
                           getLayout(op.getKeys().getType()).dims.back(),
                           parts.order.transposed);
  }
  static Attention getAttention(PartialAttentionOp op) {
    return getScoring(op).attention;
  }

  bool hasSuitableLayouts(Operation *op, OpKernels &) const {
    RoundForms forms = getForms(cast<PartialAttentionOp>(op));
    return hasSignature(
        op, Signature{{forms.parts, forms.statistics},
                      {forms.operands.begin(), forms.operands.end()}});
  }

  void forEachCall(Operation *op, OpKernels &kernels, CallVisitor visit) const {
    RoundForms forms = getForms(cast<PartialAttentionOp>(op));
    Scoring scoring = getScoring(cast<PartialAttentionOp>(op));
    visitShards(forms.parts.layout, visit, [&](int64_t shard) {
      return getAttendCalls(kernels, scoring, forms, shard);
    });
  }
};

struct JoinAttentionModel
    : TileLocal::ExternalModel<JoinAttentionModel, JoinAttentionOp> {
  bool hasSuitableLayouts(Operation *op, OpKernels &) const {
    Form parts = getForm(op->getResult(0));
    ArrayRef<Partition> dims = parts.layout.dims;
    return isInPanels(parts.layout) &&
           dims[0].size() == getShapeOf(op->getResult(0))[0] &&
           dims[3].size() == 1 &&
           getForm(op->getResult(1)).satisfies(getStatisticsOf(parts));
  }

  void forEachCall(Operation *op, OpKernels &kernels, CallVisitor visit) const {
    auto join = cast<JoinAttentionOp>(op);
    Form parts = getForm(join.getParts());
    Merging merging{join.getDivided()};
    visitShards(parts.layout, visit, [&](int64_t shard) {
      return getJoinCalls(kernels, merging, parts, shard);
    });
  }
};

struct MergeAttentionModel
    : TileLocal::ExternalModel<MergeAttentionModel, MergeAttentionOp> {
  bool hasSuitableLayouts(Operation *op, OpKernels &) const {
    MergeForms forms = MergeForms::get(getForm(op->getOperand(0)));
    const Layout &parts = forms.parts.layout;
    return isInPanels(parts) && parts.dims[0].tiles == std::vector{0} &&
           hasSignature(
               op, Signature{{forms.result}, {forms.parts, forms.statistics}});
  }

  void forEachCall(Operation *op, OpKernels &kernels, CallVisitor visit) const {
    auto merge = cast<MergeAttentionOp>(op);
    MergeForms forms = MergeForms::get(getForm(merge.getParts()));
    Merging merging{merge.getDivided(), merge.getGuarded()};
    visitShards(forms.parts.layout, visit, [&](int64_t shard) {
      return getMergeCalls(kernels, merging, forms, shard);
    });
  }
};
} // namespace

void mid::attachAttentionModels(MLIRContext &context) {
  attachMixingModels(context);
  AttentionOp::attachInterface<AttentionModel>(context);
  PartialAttentionOp::attachInterface<PartialAttentionModel>(context);
  JoinAttentionOp::attachInterface<JoinAttentionModel>(context);
  MergeAttentionOp::attachInterface<MergeAttentionModel>(context);
}
