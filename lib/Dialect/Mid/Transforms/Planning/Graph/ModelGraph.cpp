//===- ModelGraph.cpp - A function as the planner's graph -----------------===//

#include "GraphBuilder.h"

#include "tile/Dialect/Mid/IR/Elements.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Dialect/Mid/Transforms/Epilogue.h"
#include "tile/Planner/StepCalls.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

bool mid::isHostCast(Operation *op) {
  return isa<CastOp>(op) && isHostValue(getOrigin(op->getResult(0)).root);
}

/// Whether `op` only names a value, and so needs no node.
static bool isTransparent(Operation *op) {
  return isa<ViewOp, ConstantOp, StackOp>(op) || isHostCast(op);
}

static Value skipReshape(Value value) {
  auto view = value.getDefiningOp<ViewOp>();
  if (view &&
      llvm::all_of(view.getView().getValue().getSteps(), [](auto &step) {
        return step.kind == ViewStep::Kind::Reshape;
      }))
    return view.getSource();
  return value;
}

/// The value that the device must hold to return `result`: the host does the
/// last cast, and reshapes. A cast that may overflow F16 is for a kernel to
/// check.
static Value getDownloaded(Value result) {
  result = skipReshape(result);
  auto cast = result.getDefiningOp<CastOp>();
  return cast && canHostGive(cast) && !getElementTypeOrSelf(cast).isF16()
             ? skipReshape(cast.getSource())
             : result;
}

static SmallVector<Use, 3> getUses(Operation *op) {
  if (auto repeat = dyn_cast<RepeatOp>(op)) {
    auto uses = llvm::map_to_vector<3>(
        repeat.getCarried(), [](Value initial) { return Use{initial}; });
    for (Value next : getNextCarried(repeat))
      uses.push_back({next});
    for (Value collected : getCollected(repeat))
      uses.push_back({getDownloaded(collected)});
    return uses;
  }
  return llvm::map_to_vector<3>(op->getOpOperands(), [](OpOperand &operand) {
    return Use{operand.get(), getWantedFp8Scale(operand),
               isa<ConvOp, PoolOp>(operand.getOwner()) &&
                   operand.getOperandNumber() == 0};
  });
}

void GraphBuilder::findNeededOps(Value value) {
  SmallVector<Use> pending = {{value}};
  while (!pending.empty()) {
    Use use = pending.pop_back_val();
    Value root = getOrigin(use.value).root;
    if (isHostValue(root)) {
      hostUses[{getSupplied(root), getNumMembers(root)}].push_back(use);
      continue;
    }
    if (Operation *op = root.getDefiningOp(); op && needed.insert(op).second)
      llvm::append_range(pending, getUses(op));
  }
}

int GraphBuilder::addNode(Kind kind, Value value) {
  model.graph.nodes.push_back({{}, executions});
  model.subjects.push_back({kind, value});
  model.feeds.emplace_back();
  return model.subjects.size() - 1;
}

void GraphBuilder::connect(int node, const Feed &feed, int64_t times) {
  Port to{node, int(model.feeds[node].size())};
  model.feeds[node].emplace_back(feed).executions = times;
  if (feed.host)
    model.graph.uploads.push_back({to, feed.arrival, times});
  else
    model.graph.edges.push_back({feed.from, to, feed.view, times,
                                 /*isFusible=*/false, feed.isResident});
}

PlanningContext GraphBuilder::getContext(ArrayRef<Feed> feeds) const {
  PlanningContext context{router, kernels};
  context.parameterBytes = model.graph.parameterBytes;
  // The layouts of one result of a node say enough about the others.
  llvm::SmallDenseSet<int> offering;
  for (const Feed &feed : feeds) {
    bool arrives = feed.host || feed.isResident;
    context.arrivals.push_back(arrives ? std::optional(feed.arrival)
                                       : std::nullopt);
    if (arrives || feed.view || !offering.insert(feed.from.node).second)
      continue;
    for (const Candidate &candidate :
         model.graph.nodes[feed.from.node].candidates)
      context.offers.push_back(&candidate.results[feed.from.index]->layout);
  }
  return context;
}

/// A chain of ops that each take their producers' layouts, such as a residual
/// stream, would otherwise collect them without end. The first are the fresh
/// ones, and the last come from the latest producer.
static void limitCandidates(std::vector<Candidate> &candidates) {
  constexpr size_t kFirst = 16, kLast = 40;
  if (candidates.size() > kFirst + kLast)
    candidates.erase(candidates.begin() + kFirst, candidates.end() - kLast);
}

LogicalResult GraphBuilder::listCandidates(int node) {
  auto op = model.subjects[node].value.getDefiningOp<Plannable>();
  SmallVector<Feed, 3> oldestFirst = model.feeds[node];
  llvm::stable_sort(oldestFirst, [](const Feed &first, const Feed &second) {
    return first.from.node < second.from.node;
  });
  PlanningContext context = getContext(model.feeds[node]);
  context.offers = getContext(oldestFirst).offers;
  context.resultFp8Scale = getWantedFp8Scale(op->getResult(0));
  if (auto pinned = options.grids.find(op); pinned != options.grids.end())
    context.grid = pinned->second;

  std::vector<Candidate> candidates = op.getCandidates(context);
  if (failed(context.kernels.getCompiler().getStatus()))
    return op->emitOpError("is too large for one kernel");
  if (candidates.empty())
    return op->emitOpError("has no kernel for tensors of this shape");
  limitCandidates(candidates);
  model.graph.nodes[node].candidates = std::move(candidates);
  return success();
}

/// Marks the edge along which `node` could join the kernel before it. If that
/// is a GEMM's sum, its other operands travel with the partial sums.
void GraphBuilder::markEpilogue(int node, size_t firstEdge) {
  if (!canBeEpilogue(model.subjects[node].value.getDefiningOp()))
    return;
  auto edges = MutableArrayRef(model.graph.edges).drop_front(firstEdge);
  Edge *latest = llvm::find_if(edges, [&](const Edge &edge) {
    return edge.from.node + 1 == node && edge.from.index == 0 && !edge.view;
  });
  if (latest == edges.end() ||
      model.subjects[node - 1].kind == Kind::Resident ||
      !model.subjects[node - 1].value.hasOneUse())
    return;
  latest->isFusible = true;
  for (Edge &edge : edges)
    edge.sharesPhase |=
        &edge != latest && isa_and_present<GemmOp, ConvOp>(
                               model.subjects[node - 1].value.getDefiningOp());
}

LogicalResult GraphBuilder::addOp(Plannable op) {
  auto feeds = llvm::map_to_vector<3>(
      getUses(op), [&](const Use &use) { return getFeed(use); });
  int node = addNode(Kind::Op, op->getResult(0));
  size_t firstEdge = model.graph.edges.size();
  // A lookup in a loop must not move its whole table in each trip.
  Value table = isa<GatherOp>(op) ? getOrigin(op->getOperand(0)).root : nullptr;
  if (table && !isHostValue(table) && table.getParentBlock() != op->getBlock())
    feeds.front().isHoisted = true;
  for (const Feed &feed : feeds)
    connect(node, feed,
            feed.isHoisted ? blockExecutions.at(table.getParentBlock())
                           : executions);
  markEpilogue(node, firstEdge);
  for (OpResult result : op->getResults())
    ports[result] = {node, int(result.getResultNumber())};
  return listCandidates(node);
}

void GraphBuilder::addHolderCandidates(int node, ArrayRef<int64_t> shape,
                                       ArrayRef<Feed> feeds, int numOperands) {
  Value value = model.subjects[node].value;
  SmallVector<Layout> anchors = getAnchors(shape, getContext(feeds));
  std::vector<Candidate> &candidates = model.graph.nodes[node].candidates;
  for (const Layout &anchor : anchors) {
    Form form{anchor, getScalarTypeOf(value)};
    Signature signature{{form}, SmallVector<Form, 3>(numOperands, form)};
    if (Candidate *added = addCandidate(signature, {}, router, candidates))
      added->bytes = form.getBytes();
  }
  limitCandidates(candidates);
}

int GraphBuilder::addHolder(Kind kind, Value value, ArrayRef<int64_t> shape,
                            ArrayRef<Feed> feeds, int numOperands) {
  int node = addNode(kind, value);
  addHolderCandidates(node, shape, feeds, numOperands);
  connect(node, feeds.front(), executions);
  return node;
}

/// The host puts channels back in front of the pixels.
void GraphBuilder::addResult(Value result, ArrayRef<int64_t> returned) {
  Feed feed = getFeed({result});
  std::optional<ChannelOrder> order =
      feed.view && !isHostValue(getOrigin(result).root)
          ? ChannelOrder::ofResult(*feed.view)
          : std::nullopt;
  Shape shape(getShapeOf(result));
  const View *undone = nullptr;
  if (order) {
    View held =
        View(*feed.view).read(order->toLast(), order->getMatrix()).simplify();
    if (!rearranges(held))
      held = View(held.getSourceShape());
    shape.assign(held.getShape());
    feed.view = router.intern(held);
    undone = router.intern(View(returned).read(order->toLast(), shape));
  }
  model.subjects[addHolder(Kind::Result, result, shape, feed, 1)].view = undone;
}

void GraphBuilder::addAssertion(AssertOp op) {
  Feed feed = getFeed({op.getConditions()});
  int node = addNode(Kind::Assertion, op.getConditions());
  model.subjects[node].op = op;
  std::vector<Candidate> &candidates = model.graph.nodes[node].candidates;
  for (const Layout &anchor :
       getAnchors(getShapeOf(op.getConditions()), getContext(feed))) {
    Form form{anchor, ScalarType::I1};
    addCandidate({{form}, {form}}, kernels.assertAll(anchor.getShard(0)),
                 router, candidates);
  }
  limitCandidates(candidates);
  connect(node, feed, executions);
}

void GraphBuilder::addAccess(StateAccess op) {
  auto feeds = llvm::map_to_vector<2>(
      getUses(op), [&](const Use &use) { return getFeed(use); });
  auto [entry, isNew] = states.insert({op.getGlobals(), {0, op}});
  StateNode &state = entry->second;
  if (isNew) {
    state.node = addNode(Kind::State, nullptr);
    if (options.residents)
      state.fixed = options.residents->findForm(op.getGlobals());
    model.subjects.back().op = op;
    model.graph.nodes.back().executions = 1;
    state.listCandidates(model.graph, router, kernels);
  }
  model.accesses[op] = {state.node, int(model.feeds[state.node].size())};
  for (auto [number, feed] : llvm::enumerate(feeds)) {
    connect(state.node, feed, executions);
    // Positions travel with their rows.
    if (number > 0 && !feed.host)
      model.graph.edges.back().sharesPhase = true;
  }
  if (isa<LoadOp>(op))
    ports[op->getResult(0)] = {state.node, 0};
  else
    state.stores.push_back({op, executions});
  model.subjects[addNode(Kind::Access, nullptr)].op = op;
  model.graph.nodes.back().candidates.emplace_back();
}

void GraphBuilder::addCollected(RepeatOp repeat, Value value) {
  Feed feed = getFeed({value});
  int node = addNode(Kind::Collected, value);
  model.subjects[node].op = repeat.getBody()->getTerminator();
  addHolderCandidates(node, getShapeOf(value), feed, 1);
  for (Candidate &candidate : model.graph.nodes[node].candidates)
    candidate.residentBytes = executions * candidate.bytes;
  connect(node, feed, executions);
}

LogicalResult GraphBuilder::addRepeat(RepeatOp repeat) {
  auto initial = llvm::map_to_vector(
      repeat.getCarried(), [&](Value value) { return getFeed({value}); });
  for (auto [feed, argument, result] :
       llvm::zip(initial, repeat.getCarriedArguments(), repeat.getResults())) {
    Port port{addHolder(Kind::Carried, argument, getShapeOf(argument), feed, 2),
              0};
    ports[argument] = port;
    ports[result] = port;
  }

  // Beyond this the estimates would overflow, and lowering refuses the nest.
  constexpr int64_t kMostExecutions = INT32_MAX;
  int64_t trips = repeat.getConditional() ? 1 : repeat.getCount();
  llvm::SaveAndRestore inside(executions,
                              std::min(executions * trips, kMostExecutions));
  if (failed(addBlock(*repeat.getBody())))
    return failure();
  for (auto [argument, next] :
       llvm::zip(repeat.getCarriedArguments(), getNextCarried(repeat))) {
    Feed feed = getFeed({next});
    int node = ports[argument].node;
    addHolderCandidates(node, getShapeOf(argument), feed, 2);
    connect(node, feed, executions);
    // Only now can its readers be offered the layouts in which it comes round.
    for (Operation *reader : argument.getUsers())
      if (isa<Fusible>(reader) && !isa<GemmOp>(reader) &&
          ports.contains(reader->getResult(0)) &&
          failed(listCandidates(ports[reader->getResult(0)].node)))
        return failure();
  }
  for (Value collected : getCollected(repeat))
    addCollected(repeat, getDownloaded(collected));
  return success();
}

LogicalResult GraphBuilder::addBlock(Block &block) {
  blockExecutions[&block] = executions;
  for (Operation &op : block.without_terminator()) {
    if (auto assertion = dyn_cast<AssertOp>(op))
      addAssertion(assertion);
    if (auto access = dyn_cast<StateAccess>(op))
      addAccess(access);
    if (!needed.contains(&op) || isTransparent(&op) || isa<StateAccess>(op))
      continue;

    if (failed(isa<RepeatOp>(op) ? addRepeat(cast<RepeatOp>(op))
                                 : addOp(cast<Plannable>(op))))
      return failure();
  }
  return success();
}

FailureOr<ModelGraph> GraphBuilder::build(Block &body) && {
  model.body = &body;
  OperandRange returned = body.getTerminator()->getOperands();
  auto results = llvm::map_to_vector(returned, getDownloaded);
  for (Value result : results)
    findNeededOps(result);
  body.walk([&](Operation *op) {
    if (!isa<AssertOp, StoreOp, StoreAtOp>(op))
      return;
    for (Value operand : op->getOperands())
      findNeededOps(operand);
    for (auto repeat = op->getParentOfType<RepeatOp>(); repeat;
         repeat = repeat->getParentOfType<RepeatOp>())
      if (needed.insert(repeat).second)
        for (const Use &use : getUses(repeat))
          findNeededOps(use.value);
  });
  findSharedRoots();
  if (options.otherEntryBytes > 0)
    model.graph.nodes[addNode(Kind::Resident, nullptr)]
        .candidates.emplace_back()
        .residentBytes = options.otherEntryBytes;
  if (failed(addBlock(body)))
    return failure();
  for (auto [result, whole] : llvm::zip(results, returned))
    if (!findIteration(result))
      addResult(result, getShapeOf(whole));
  offerReadersLayouts(model, router, kernels);
  for (const StateNode &state : llvm::make_second_range(states))
    state.listCandidates(model.graph, router, kernels);
  return std::move(model);
}

FailureOr<ModelGraph> mid::buildModelGraph(Block &body,
                                           const ModelGraphOptions &options,
                                           Router &router, OpKernels &kernels) {
  return GraphBuilder(options, router, kernels).build(body);
}
