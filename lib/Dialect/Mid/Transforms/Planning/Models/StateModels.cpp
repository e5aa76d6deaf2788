//===- StateModels.cpp - Plans updates and globals ------------------------===//

#include "StateModels.h"

#include "Graph/ModelGraph.h"
#include "Models.h"

#include "tile/CodeGen/RowUpdate.h"
#include "tile/Dialect/Mid/IR/Elements.h"
#include "tile/Dialect/Mid/Transforms/Updates.h"
#include "tile/Planner/StepCalls.h"
#include "tile/Planner/ViewedLayouts.h"

#include "llvm/ADT/IntEqClasses.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

//===----------------------------------------------------------------------===//
// Updates
//===----------------------------------------------------------------------===//

/// The shape of the positions of a mid.update or a mid.store_at.
static ArrayRef<int64_t> getPositionsShape(Operation *op) {
  return getShapeOf(op->getOperands().back());
}

static bool isUpdatable(const Layout &layout) {
  return layout.replicas.size() == 1 && llvm::isPowerOf2_32(layout.order.grain);
}

/// The forms of the part and of the positions. Each tile gets all that may be
/// for its shard.
static std::optional<SmallVector<Form, 3>>
getUpdateForms(Operation *op, const Form &whole, int numTiles) {
  if (!isUpdatable(whole.layout))
    return std::nullopt;
  ArrayRef<int64_t> listed = getPositionsShape(op);
  Shape shape = whole.layout.getShape();
  auto spread = [&](ArrayRef<int64_t> kept) {
    Layout layout = getBroadcastLayout(whole.layout, kept, numTiles);
    layout.dims[0].pad = 1;
    layout.dims[1] = Partition::deal(listed[1], 1);
    return layout;
  };
  Layout part = spread({shape[0], 1, shape[2]});
  part.dims[2].pad = whole.layout.dims[2].pad;
  part.zeroPadding = whole.layout.zeroPadding && part.hasPadding();
  return {{{part, whole.type}, {spread({listed[0], 1, 1}), ScalarType::I32}}};
}

bool mid::canUpdate(Operation *op, const Form &whole) {
  auto wanted = getUpdateForms(op, whole, getNumTiles(op));
  return wanted && llvm::all_of_zip(op->getOperands().take_back(2), *wanted,
                                    [](Value operand, const Form &form) {
                                      return getForm(operand).satisfies(form);
                                    });
}

Calls mid::getUpdateCalls(Operation *op, const Form &whole, const Shard &shard,
                          OpKernels &kernels) {
  ArrayRef<int64_t> listed = getPositionsShape(op);
  Calls calls;
  kernels.getCompiler().appendCalls(RowUpdate{shard, getByteSize(whole.type),
                                              listed[1], listed[0] > 1,
                                              op->hasAttr("distinct")},
                                    calls);
  return calls;
}

namespace {
struct UpdateRule {
  static std::optional<Signature> derive(UpdateOp op, Layout anchor,
                                         const Choice &choice) {
    Form whole{std::move(anchor), getScalarTypeOf(op)};
    auto operands = getUpdateForms(op, whole, choice.numTiles);
    if (choice.fp8Scale || !operands)
      return std::nullopt;
    operands->insert(operands->begin(), whole);
    return Signature{{whole}, *operands};
  }

  static Calls getCalls(UpdateOp op, OpKernels &kernels,
                        const Signature &signature, const Shard &shard) {
    return getUpdateCalls(op, signature.results[0], shard, kernels);
  }
};

struct UpdateModel : Plannable::ExternalModel<UpdateModel, UpdateOp> {
  std::vector<Candidate> getCandidates(Operation *op,
                                       const PlanningContext &context) const {
    return PlannableModel<UpdateOp, UpdateRule>().getCandidates(op, context);
  }

  /// The result has the type of the whole, whose padding may be known as zero.
  SmallVector<Value> materialize(Operation *op, OpBuilder &builder,
                                 const Candidate &candidate,
                                 ValueRange operands) const {
    return {UpdateOp::create(
        builder, op->getLoc(),
        forgetPadding(builder, operands[0], *candidate.results[0]), operands[1],
        operands[2], cast<UpdateOp>(op).getDistinct())};
  }
};
} // namespace

void mid::attachUpdateModels(MLIRContext &context) {
  UpdateOp::attachInterface<UpdateModel>(context);
}

//===----------------------------------------------------------------------===//
// Readers
//===----------------------------------------------------------------------===//

static void addIfUsable(std::optional<Layout> layout, Router &router,
                        SmallVectorImpl<Layout> &layouts) {
  if (!layout)
    return;
  layout->replicas = {0};
  if (isUpdatable(*layout) &&
      !llvm::errorToBool(layout->verify(router.getNumTiles())))
    layouts.push_back(std::move(*layout));
}

/// Adds the layouts in which the reader of `edge` would find its source in
/// place.
static void addWanted(const Graph &graph, const Edge &edge, Router &router,
                      SmallVectorImpl<Layout> &layouts) {
  for (const Candidate &reader : graph.nodes[edge.to.node].candidates) {
    // A global may not have listed its operands yet.
    if (edge.to.index >= std::ssize(reader.operands))
      continue;
    const Layout &wanted = reader.operands[edge.to.index]->layout;
    const View *view = router.compose(edge.view, reader.getView(edge.to.index));
    addIfUsable(view ? pullBack(wanted, *view) : wanted, router, layouts);
  }
}

using Kind = ModelGraph::Subject::Kind;

static UpdateOp findUpdate(const ModelGraph &model, int node) {
  const ModelGraph::Subject &subject = model.subjects[node];
  return subject.kind == Kind::Op ? subject.value.getDefiningOp<UpdateOp>()
                                  : nullptr;
}

/// Whether `edge` leads from one version of a tensor to the next.
static bool passesOn(const ModelGraph &model, const Edge &edge) {
  auto isUpdateOr = [&](int node, ArrayRef<Kind> kinds) {
    return findUpdate(model, node) ||
           llvm::is_contained(kinds, model.subjects[node].kind);
  };
  return (!edge.view || !rearranges(*edge.view)) &&
         isUpdateOr(edge.from.node, Kind::Carried) &&
         isUpdateOr(edge.to.node,
                    {Kind::Carried, Kind::Collected, Kind::Result}) &&
         (!findUpdate(model, edge.to.node) || edge.to.index == 0);
}

/// Lets an update, or a node that only holds a tensor, take the `layouts`.
static void offer(ModelGraph &model, int node, ArrayRef<Layout> layouts,
                  Router &router, OpKernels &kernels) {
  std::vector<Candidate> &candidates = model.graph.nodes[node].candidates;
  const Candidate first = candidates.front();
  SmallVector<Layout> reshaped;
  for (const Layout &layout : layouts)
    addIfUsable(reshapeLayout(layout, first.results[0]->layout.getShape()),
                router, reshaped);
  UpdateOp update = findUpdate(model, node);
  for (const Layout &layout : reshaped) {
    Form form{layout, first.results[0]->type};
    if (update) {
      Signature signature =
          *UpdateRule::derive(update, layout, {router.getNumTiles()});
      addCandidate(
          signature,
          getUpdateCalls(update, form, getLargestShard(layout), kernels),
          router, candidates);
    } else if (Candidate *added = addCandidate(
                   {{form}, SmallVector<Form, 3>(first.operands.size(), form)},
                   {}, router, candidates)) {
      added->bytes = form.getBytes();
      added->residentBytes = first.residentBytes / first.bytes * added->bytes;
    }
  }
}

void mid::offerReadersLayouts(ModelGraph &model, Router &router,
                              OpKernels &kernels) {
  constexpr size_t kMostOffers = 48;
  const Graph &graph = model.graph;
  llvm::IntEqClasses versions(graph.nodes.size());
  for (const Edge &edge : graph.edges)
    if (passesOn(model, edge))
      versions.join(edge.from.node, edge.to.node);
  DenseMap<unsigned, SmallVector<Layout>> wanted;
  for (int node : llvm::seq<int>(graph.nodes.size()))
    if (findUpdate(model, node))
      wanted.try_emplace(versions.findLeader(node));

  for (const Edge &edge : graph.edges) {
    auto tensor = wanted.find(versions.findLeader(edge.from.node));
    if (tensor == wanted.end() || passesOn(model, edge))
      continue;
    SmallVector<Layout> layouts;
    addWanted(graph, edge, router, layouts);
    for (Layout &layout : layouts)
      if (tensor->second.size() < kMostOffers &&
          !llvm::is_contained(tensor->second, layout))
        tensor->second.push_back(std::move(layout));
  }
  for (int node : llvm::seq<int>(graph.nodes.size()))
    if (auto tensor = wanted.find(versions.findLeader(node));
        tensor != wanted.end())
      offer(model, node, tensor->second, router, kernels);
}

//===----------------------------------------------------------------------===//
// Globals
//===----------------------------------------------------------------------===//

LogicalResult mid::checkAccesses(Operation *function) {
  DenseMap<Attribute, StateAccess> firsts;
  WalkResult walk = function->walk([&](StateAccess op) -> WalkResult {
    if (getAccessedGlobals(op).size() != op.getGlobals().size())
      return op->emitOpError("names a global twice");
    for (Attribute global : op.getGlobals()) {
      StateAccess first = firsts.try_emplace(global, op).first->second;
      if (first.getGlobals() == op.getGlobals() &&
          first.getHeldType() == op.getHeldType())
        continue;
      InFlightDiagnostic error = op->emitOpError()
                                 << "must hold " << global
                                 << " in one type, and in one list of globals";
      error.attachNote(first.getLoc()) << "it is held otherwise here";
      return error;
    }
    return WalkResult::advance();
  });
  return failure(walk.wasInterrupted());
}

Form mid::getHeldForm(StateAccess op) {
  Form form{getLayout(op.getHeldType()),
            *getScalarType(op.getHeldType().getElementType())};
  form.layout.zeroPadding &= form.layout.hasPadding();
  return form;
}

/// The layouts of `shape` that suit the neighbours of `node`.
static SmallVector<Layout> getNeighbours(const Graph &graph, int node,
                                         ArrayRef<int64_t> shape,
                                         Router &router) {
  SmallVector<Layout> layouts;
  for (const Edge &edge : graph.edges) {
    if (edge.from.node == node)
      addWanted(graph, edge, router, layouts);
    if (edge.to.node == node)
      for (const Candidate &writer : graph.nodes[edge.from.node].candidates)
        if (const Layout &given = writer.results[edge.from.index]->layout;
            getNumElements(given.getShape()) == getNumElements(shape))
          addIfUsable(reshapeLayout(given, shape), router, layouts);
  }
  return layouts;
}

/// Adds to `candidate` what `store` needs, if it can write that form.
static bool addStore(Candidate &candidate, StateAccess store,
                     int64_t executions, Router &router, OpKernels &kernels) {
  const Form &held = *candidate.results[0];
  std::optional<SmallVector<Form, 3>> operands = {{held}};
  if (isa<StoreAtOp>(store))
    operands = getUpdateForms(store, held, router.getNumTiles());
  if (!operands)
    return false;
  int64_t bytes = 0;
  for (const Form &form : *operands) {
    candidate.operands.push_back(router.getForms().get(form.layout, form.type));
    bytes += form.getBytes();
  }
  candidate.bytes = std::max(candidate.bytes, bytes);
  Cost cost = getCost(
      isa<StoreAtOp>(store)
          ? getUpdateCalls(store, held, getLargestShard(held.layout), kernels)
          : getCopyCalls(router.getLibrary(), held.getBytes(),
                         /*isSourceParameter=*/true));
  candidate.cost += {cost.cycles * executions, cost.codeBytes};
  return true;
}

void StateNode::listCandidates(Graph &graph, Router &router,
                               OpKernels &kernels) const {
  RankedTensorType type = StateAccess(access).getHeldType();
  SmallVector<Layout> layouts =
      getRowLayouts(type.getShape(), router.getNumTiles());
  layouts.append(getNeighbours(graph, node, type.getShape(), router));
  SetVector<const Form *> forms;
  for (const Layout &layout : layouts)
    forms.insert(
        router.getForms().get(layout, *getScalarType(type.getElementType())));

  std::vector<Candidate> candidates;
  for (const Form *form : fixed ? ArrayRef(fixed) : forms.getArrayRef()) {
    Candidate candidate{.results = {form},
                        .residentBytes =
                            form->getBytes() *
                            int64_t(StateAccess(access).getGlobals().size())};
    // The entry point that fixed it has counted its bytes.
    if (fixed)
      candidate.residentBytes = 1;
    if (llvm::all_of(stores, [&](auto store) {
          return addStore(candidate, store.first, store.second, router,
                          kernels);
        }))
      candidates.push_back(std::move(candidate));
  }
  graph.nodes[node].candidates = std::move(candidates);
}
