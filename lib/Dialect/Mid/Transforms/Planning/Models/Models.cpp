//===- Models.cpp - Shared parts of the ops' planning models --------------===//

#include "Models.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

static constexpr StringLiteral kFp8ScaleName = "fp8_scale";

SmallVector<Layout> mid::getAnchors(ArrayRef<int64_t> shape,
                                    const PlanningContext &context) {
  SmallVector<Layout> anchors =
      getRowLayouts(shape, context.router.getNumTiles());
  // So few elements leave tiles to spare, for a body that takes long.
  constexpr int64_t kFewElements = 1024, kFineUnit = 8;
  if (int tiles = context.router.getNumTiles();
      !shape.empty() &&
      getNumElements(shape) <= std::min<int64_t>(kFewElements, tiles))
    anchors.push_back(getRowLayout(shape, tiles, shape.back(), kFineUnit));
  for (const Layout *offer : context.offers)
    if (ArrayRef<int64_t>(offer->getShape()) == shape)
      anchors.push_back(*offer);
  return anchors;
}

Candidate *mid::addCandidate(const Signature &signature, const Calls &calls,
                             Router &router,
                             std::vector<Candidate> &candidates) {
  Candidate candidate;
  auto intern = [&](const Form &form) {
    candidate.bytes += form.getBytes();
    return router.getForms().get(form.layout, form.type);
  };
  candidate.results = llvm::map_to_vector(signature.results, intern);
  candidate.operands = llvm::map_to_vector(signature.operands, intern);
  if (llvm::any_of(candidates, [&](const Candidate &known) {
        return known.results == candidate.results;
      }))
    return nullptr;
  candidate.cost = getCost(calls);
  return &candidates.emplace_back(std::move(candidate));
}

Shard mid::getLargestShard(const Layout &layout) {
  Index index;
  for (const Partition &dim : layout.dims)
    index.push_back(llvm::max_element(dim.extents) - dim.extents.begin());
  return layout.getShard(linearize(index, layout.getGrid()));
}

std::vector<Candidate> mid::getRuleCandidates(Operation *op,
                                              const PlanningContext &context,
                                              Rule rule) {
  SmallVector<Choice, 2> choices = {{context.router.getNumTiles()}};
  if (context.resultFp8Scale)
    choices.push_back({context.router.getNumTiles(), context.resultFp8Scale});

  std::vector<Candidate> candidates;
  for (const Layout &anchor :
       getAnchors(getShapeOf(op->getResult(0)), context)) {
    for (const Choice &choice : choices) {
      std::optional<Signature> signature = rule.derive(anchor, choice);
      if (!signature)
        continue;
      Calls calls =
          rule.getCalls(context.kernels, *signature,
                        getLargestShard(signature->results.front().layout));
      if (Candidate *added =
              addCandidate(*signature, calls, context.router, candidates))
        added->takesEpilogue = rule.takesEpilogue;
    }
  }
  return candidates;
}

SmallVector<Value> mid::cloneWithForms(OpBuilder &builder, Operation *op,
                                       const Candidate &candidate,
                                       ValueRange operands) {
  Operation *planned = builder.clone(*op);
  planned->setOperands(operands);
  for (auto [result, form] :
       llvm::zip(planned->getResults(), candidate.results))
    result.setType(getType(builder.getContext(), *form));
  if (candidate.results.front()->type == ScalarType::F8 &&
      !isFp8(op->getResult(0).getType()))
    planned->setAttr(kFp8ScaleName, builder.getSI32IntegerAttr(
                                        *getWantedFp8Scale(op->getResult(0))));
  return planned->getResults();
}

Value mid::forgetPadding(OpBuilder &builder, Value value, const Form &form) {
  Type type = getType(builder.getContext(), form);
  if (value.getType() == type)
    return value;
  return RelayoutOp::create(builder, value.getLoc(), type, value, ViewAttr());
}

Signature mid::getSignature(Operation *op) {
  Signature signature{llvm::map_to_vector<1>(op->getResults(), getForm),
                      llvm::map_to_vector<3>(op->getOperands(), getForm)};
  if (auto scale = op->getAttrOfType<IntegerAttr>(kFp8ScaleName))
    signature.fp8Scale = scale.getSInt();
  return signature;
}

/// Whether `held` gives each tile that wants it an operand in that form. Others
/// may have it too: for their own work, or only to complete a pair.
static bool serves(const Form &held, Form wanted) {
  if (held.layout.hasCopies() &&
      std::ranges::includes(held.layout.replicas, wanted.layout.replicas))
    wanted.layout.replicas = held.layout.replicas;
  return held.satisfies(wanted);
}

bool mid::hasSignature(Operation *op, const std::optional<Signature> &wanted) {
  Signature actual = getSignature(op);
  return wanted && actual.results.front().layout.replicas.size() == 1 &&
         llvm::equal(wanted->results, actual.results,
                     std::mem_fn(&Form::satisfies)) &&
         llvm::equal(actual.operands, wanted->operands, serves);
}

Layout mid::toRowMajor(Layout layout, int64_t multiple) {
  layout = withOrder(std::move(layout), {});
  if (!layout.dims.empty() &&
      llvm::any_of(layout.dims.back().extents,
                   [&](int64_t extent) { return extent % multiple != 0; }))
    layout.dims.back().pad = multiple;
  return layout;
}

Form mid::getStatisticsForm(const Layout &rows, int64_t count) {
  Layout layout = withOrder(rows, {});
  addReplicas(layout, layout.dims.back().tiles);
  layout.dims.back() = Partition::deal(count, 1);
  return {layout, ScalarType::F32};
}
