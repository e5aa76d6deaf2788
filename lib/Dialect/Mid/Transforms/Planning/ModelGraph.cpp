//===- ModelGraph.cpp - A function as the planner's graph -----------------===//

#include "ModelGraph.h"

#include "Models.h"
#include "tile/Dialect/Mid/Transforms/Epilogue.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

using Feed = ModelGraph::Feed;
using Kind = ModelGraph::Subject::Kind;

int64_t mid::getNumMembers(Value root) {
  auto repeat = dyn_cast<RepeatOp>(root.getParentBlock()->getParentOp());
  return repeat && isa<BlockArgument>(root) ? repeat.getCount() : 0;
}

Value mid::getSupplied(Value root) {
  if (getNumMembers(root) == 0)
    return root;
  auto repeat = cast<RepeatOp>(root.getParentBlock()->getParentOp());
  return repeat.getIterated()[cast<BlockArgument>(root).getArgNumber() -
                              repeat.getCarried().size()];
}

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

namespace {
/// A value that some node reads.
struct Use {
  Value value;
  std::optional<int> fp8Scale = std::nullopt;
};

class GraphBuilder {
public:
  GraphBuilder(const ModelGraphOptions &options, Router &router,
               OpKernels &kernels)
      : options(options), router(router), kernels(kernels) {}

  FailureOr<ModelGraph> build(func::FuncOp function) &&;

private:
  void findNeededOps(Value value);
  void findSharedRoots();
  LogicalResult addBlock(Block &block);
  LogicalResult addOp(Plannable op);
  LogicalResult listCandidates(int node);
  void markEpilogue(int node, size_t firstEdge);
  LogicalResult addRepeat(RepeatOp repeat);
  void addAssertion(AssertOp op);
  /// Adds a node that only holds `value` in some form.
  int addHolder(Kind kind, Value value, ArrayRef<Feed> feeds, int numOperands);
  void addHolderCandidates(int node, ArrayRef<Feed> feeds, int numOperands);

  Feed getFeed(Use use);
  Arrival getArrival(Value root) const;
  PlanningContext getContext(ArrayRef<Feed> feeds) const;
  int addNode(Kind kind, Value value);
  void connect(int node, const Feed &feed, int64_t times);

  const ModelGraphOptions &options;
  Router &router;
  OpKernels &kernels;
  ModelGraph model;
  int64_t executions = 1;

  DenseSet<Operation *> needed;
  /// By what the host supplies, and into how many members that is cut.
  llvm::MapVector<std::pair<Value, int64_t>, SmallVector<Use, 1>> hostUses;
  /// Host values that would be stored twice if each use packed its own.
  DenseSet<Value> shared;
  DenseMap<Value, Port> ports;
  DenseMap<std::tuple<Value, int64_t, ScalarType>, Port> sources;
};
} // namespace

static SmallVector<Use, 3> getUses(Operation *op) {
  if (auto repeat = dyn_cast<RepeatOp>(op)) {
    auto uses = llvm::map_to_vector<3>(
        repeat.getCarried(), [](Value initial) { return Use{initial}; });
    uses.append(getUses(repeat.getBody()->getTerminator()));
    return uses;
  }
  return llvm::map_to_vector<3>(op->getOpOperands(), [](OpOperand &operand) {
    return Use{operand.get(), getWantedFp8Scale(operand)};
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

void GraphBuilder::findSharedRoots() {
  int64_t parameterBytes = 0;
  for (SmallVector<Use, 1> &uses : llvm::make_second_range(hostUses)) {
    Value root = getOrigin(uses.front().value).root;
    SmallVector<View, 1> views;
    int64_t bytes = 0;
    bool repeats = false;
    for (const Use &use : uses) {
      View view = getOrigin(use.value).view;
      repeats = repeats || view.mayRepeat() ||
                llvm::any_of(views, [&](const View &other) {
                  return view.mayOverlap(other);
                });
      bytes += getNumElements(view.getShape()) *
               (use.fp8Scale ? 1 : getByteSize(getScalarTypeOf(use.value)));
      views.push_back(std::move(view));
    }
    if (repeats) {
      for (const Use &use : uses)
        shared.insert(getOrigin(use.value).root);
      bytes = getNumElements(getShapeOf(root)) *
              getByteSize(getScalarTypeOf(uses.front().value));
    }
    if (isParameter(root))
      parameterBytes += bytes * std::max<int64_t>(getNumMembers(root), 1);
  }
  model.graph.parameterBytes =
      options.otherParameterBytes + parameterBytes / router.getNumTiles();
}

Arrival GraphBuilder::getArrival(Value root) const {
  bool parameter = isParameter(root);
  return {parameter, !parameter && options.hostReplicatesInputs,
          getNumMembers(root)};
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
    model.graph.edges.push_back({feed.from, to, feed.view, times});
}

Feed GraphBuilder::getFeed(Use use) {
  auto [root, view] = getOrigin(use.value);
  Feed feed{.view = router.intern(view), .fp8Scale = use.fp8Scale};
  if (!isHostValue(root)) {
    feed.from = ports.at(root);
    return feed;
  }
  feed.arrival = getArrival(root);
  if (!shared.contains(root)) {
    feed.host = root;
    return feed;
  }

  ScalarType type = getScalarTypeOf(use.value);
  auto [entry, isNew] =
      sources.try_emplace({getSupplied(root), feed.arrival.members, type});
  if (isNew) {
    entry->second = {addNode(Kind::Source, root), 0};
    for (const Layout &layout :
         getRowLayouts(getShapeOf(root), router.getNumTiles())) {
      Candidate &candidate = model.graph.nodes.back().candidates.emplace_back();
      candidate.results = {router.getForms().get(layout, type)};
      if (feed.arrival.isParameter)
        candidate.residentBytes = candidate.results[0]->getBytes() *
                                  std::max<int64_t>(feed.arrival.members, 1);
    }
  }
  feed.from = entry->second;
  return feed;
}

PlanningContext GraphBuilder::getContext(ArrayRef<Feed> feeds) const {
  PlanningContext context{router, kernels};
  context.parameterBytes = model.graph.parameterBytes;
  for (const Feed &feed : feeds) {
    context.arrivals.push_back(feed.host ? std::optional(feed.arrival)
                                         : std::nullopt);
    if (feed.host || feed.view)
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
    return edge.from.node + 1 == node && !edge.view;
  });
  if (latest == edges.end() || !model.subjects[node - 1].value.hasOneUse())
    return;
  latest->isFusible = true;
  for (Edge &edge : edges)
    edge.sharesPhase = &edge != latest &&
                       model.subjects[node - 1].value.getDefiningOp<GemmOp>();
}

LogicalResult GraphBuilder::addOp(Plannable op) {
  auto feeds = llvm::map_to_vector<3>(
      getUses(op), [&](const Use &use) { return getFeed(use); });
  int node = addNode(Kind::Op, op->getResult(0));
  size_t firstEdge = model.graph.edges.size();
  for (const Feed &feed : feeds)
    connect(node, feed, executions);
  markEpilogue(node, firstEdge);
  for (OpResult result : op->getResults())
    ports[result] = {node, int(result.getResultNumber())};
  return listCandidates(node);
}

void GraphBuilder::addHolderCandidates(int node, ArrayRef<Feed> feeds,
                                       int numOperands) {
  Value value = model.subjects[node].value;
  SmallVector<Layout> anchors = getAnchors(value, getContext(feeds));
  std::vector<Candidate> &candidates = model.graph.nodes[node].candidates;
  for (const Layout &anchor : anchors) {
    Form form{anchor, getScalarTypeOf(value)};
    Signature signature{{form}, SmallVector<Form, 3>(numOperands, form)};
    if (Candidate *added = addCandidate(signature, {}, router, candidates))
      added->bytes = form.getBytes();
  }
  limitCandidates(candidates);
}

int GraphBuilder::addHolder(Kind kind, Value value, ArrayRef<Feed> feeds,
                            int numOperands) {
  int node = addNode(kind, value);
  addHolderCandidates(node, feeds, numOperands);
  connect(node, feeds.front(), 1);
  return node;
}

void GraphBuilder::addAssertion(AssertOp op) {
  Feed feed = getFeed({op.getConditions()});
  int node = addNode(Kind::Assertion, op.getConditions());
  model.subjects[node].op = op;
  std::vector<Candidate> &candidates = model.graph.nodes[node].candidates;
  for (const Layout &anchor :
       getAnchors(op.getConditions(), getContext(feed))) {
    Form form{anchor, ScalarType::I1};
    addCandidate({{form}, {form}}, kernels.assertAll(anchor.getShard(0)),
                 router, candidates);
  }
  limitCandidates(candidates);
  connect(node, feed, executions);
}

LogicalResult GraphBuilder::addRepeat(RepeatOp repeat) {
  auto initial = llvm::map_to_vector(
      repeat.getCarried(), [&](Value value) { return getFeed({value}); });
  for (auto [feed, argument, result] :
       llvm::zip(initial, repeat.getCarriedArguments(), repeat.getResults())) {
    Port port{addHolder(Kind::Carried, argument, feed, 2), 0};
    ports[argument] = port;
    ports[result] = port;
  }

  executions = repeat.getConditional() ? 1 : repeat.getCount();
  if (failed(addBlock(*repeat.getBody())))
    return failure();
  for (auto [argument, next] :
       llvm::zip(repeat.getCarriedArguments(),
                 repeat.getBody()->getTerminator()->getOperands())) {
    Feed feed = getFeed({next});
    int node = ports[argument].node;
    addHolderCandidates(node, feed, 2);
    connect(node, feed, executions);
    // Only now can its readers be offered the layouts in which it comes round.
    for (Operation *reader : argument.getUsers())
      if (isa<Fusible>(reader) && ports.contains(reader->getResult(0)) &&
          failed(listCandidates(ports[reader->getResult(0)].node)))
        return failure();
  }
  executions = 1;
  return success();
}

LogicalResult GraphBuilder::addBlock(Block &block) {
  for (Operation &op : block.without_terminator()) {
    if (auto assertion = dyn_cast<AssertOp>(op))
      addAssertion(assertion);
    if (!needed.contains(&op) || isTransparent(&op))
      continue;

    if (failed(isa<RepeatOp>(op) ? addRepeat(cast<RepeatOp>(op))
                                 : addOp(cast<Plannable>(op))))
      return failure();
  }
  return success();
}

FailureOr<ModelGraph> GraphBuilder::build(func::FuncOp function) && {
  auto results = llvm::map_to_vector(
      function.front().getTerminator()->getOperands(), getDownloaded);
  for (Value result : results)
    findNeededOps(result);
  function.walk([&](AssertOp op) {
    findNeededOps(op.getConditions());
    if (auto repeat = dyn_cast<RepeatOp>(op->getParentOp());
        repeat && needed.insert(repeat).second)
      for (const Use &use : getUses(repeat))
        findNeededOps(use.value);
  });
  findSharedRoots();
  if (failed(addBlock(function.front())))
    return failure();
  for (Value result : results)
    addHolder(Kind::Result, result, getFeed({result}), 1);
  return std::move(model);
}

FailureOr<ModelGraph> mid::buildModelGraph(func::FuncOp function,
                                           const ModelGraphOptions &options,
                                           Router &router, OpKernels &kernels) {
  return GraphBuilder(options, router, kernels).build(function);
}
