//===- ModelGraph.cpp - A function as the planner's graph -----------------===//

#include "ModelGraph.h"

#include "Models.h"
#include "StateModels.h"
#include "tile/Dialect/Mid/IR/Elements.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Dialect/Mid/Transforms/Epilogue.h"
#include "tile/Planner/StepCalls.h"
#include "tile/Target/Layout/ChannelOrder.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/SaveAndRestore.h"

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
  Value sequence = getSequence(root);
  return sequence ? sequence : root;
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
  /// Whether a window slides over it, so that its readers want halos.
  bool isImage = false;
};

class GraphBuilder {
public:
  GraphBuilder(const ModelGraphOptions &options, Router &router,
               OpKernels &kernels)
      : options(options), router(router), kernels(kernels) {}

  FailureOr<ModelGraph> build(Block &body) &&;

private:
  void findNeededOps(Value value);
  void findSharedRoots();
  LogicalResult addBlock(Block &block);
  LogicalResult addOp(Plannable op);
  LogicalResult listCandidates(int node);
  void markEpilogue(int node, size_t firstEdge);
  LogicalResult addRepeat(RepeatOp repeat);
  void addCollected(RepeatOp repeat, Value value);
  void addAssertion(AssertOp op);
  void addAccess(StateAccess op);
  void addResult(Value result, ArrayRef<int64_t> returned);
  /// Adds a node that only holds `value` in some form.
  int addHolder(Kind kind, Value value, ArrayRef<int64_t> shape,
                ArrayRef<Feed> feeds, int numOperands);
  void addHolderCandidates(int node, ArrayRef<int64_t> shape,
                           ArrayRef<Feed> feeds, int numOperands);

  /// Whether all readers of a host value, in any entry point, may be served
  /// from `view` of it.
  bool hasOnlyView(Value root, const View &view) const;
  Feed getFeed(Use use);
  /// Has `feed` read from an upload of another entry point, if one will serve.
  bool findResident(Use use, Feed &feed);
  Arrival getArrival(Value root) const;
  PlanningContext getContext(ArrayRef<Feed> feeds) const;
  int addNode(Kind kind, Value value);
  void connect(int node, const Feed &feed, int64_t times);

  const ModelGraphOptions &options;
  Router &router;
  OpKernels &kernels;
  ModelGraph model;
  int64_t executions = 1;

  DenseMap<Block *, int64_t> blockExecutions;
  DenseSet<Operation *> needed;
  /// By what the host supplies, and into how many members that is cut.
  llvm::MapVector<std::pair<Value, int64_t>, SmallVector<Use, 1>> hostUses;
  /// Host values that would be stored twice if each use packed its own.
  /// Images among them are stored with their channels last.
  DenseMap<Value, std::optional<ChannelOrder>> shared;
  DenseMap<Value, Port> ports;
  DenseMap<std::tuple<Value, int64_t, ScalarType>, Port> sources;
  /// By the list of globals.
  llvm::MapVector<Attribute, StateNode> states;
};
} // namespace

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

/// How a host value holds images, if its `uses` want their channels last.
static std::optional<ChannelOrder> findImageOrder(ArrayRef<Use> uses) {
  auto getOrder = [](const Use &use) {
    return ChannelOrder::ofSource(getOrigin(use.value).view);
  };
  const Use *image = llvm::find_if(uses, std::mem_fn(&Use::isImage));
  if (image == uses.end())
    return !isParameter(uses.front().value) &&
                   llvm::all_equal(llvm::map_to_vector(uses, getOrder))
               ? getOrder(uses.front())
               : std::nullopt;
  if (std::optional<ChannelOrder> order = getOrder(*image))
    return order;
  int64_t size = getNumElements(getShapeOf(getOrigin(image->value).root));
  int64_t channels = std::gcd(size, getShapeOf(image->value).back());
  return ChannelOrder{size / channels, channels, 1};
}

/// If `view` both transposes and broadcasts, returns those two steps. The host
/// can take the first, for which the exchange would move elements singly.
static std::optional<std::pair<View, View>> splitBroadcast(const View &view) {
  std::optional<Strides> access = view.getStrides();
  if (!access)
    return std::nullopt;
  Strides all = access->coalesce(), once{all.offset};
  for (auto [extent, stride] : llvm::zip(all.extents, all.strides))
    if (stride != 0)
      once.append(extent, stride);
  if (once.strides.size() < 2 || once.strides.back() == 1)
    return std::nullopt;
  View stored = View(view.getSourceShape()).read(once, once.extents);
  if (stored.mayRepeat())
    return std::nullopt;

  Index places = once.getBoundaries();
  all.offset = 0;
  for (int64_t &stride : llvm::reverse(all.strides))
    if (stride != 0)
      stride = places.pop_back_val();
  return std::pair(stored, View(once.extents).read(all, view.getShape()));
}

/// The layouts in which the host may write a shared tensor of this shape.
static SmallVector<Layout> getSourceLayouts(ArrayRef<int64_t> shape,
                                            ScalarType type, bool isImage,
                                            int numTiles) {
  SmallVector<Layout> layouts = getRowLayouts(shape, numTiles);
  if (!isImage) {
    if (std::optional<Layout> strips = getStripLayout(shape, numTiles))
      layouts.push_back(std::move(*strips));
    return layouts;
  }
  // The host pads each pixel to the grain that its reader will have.
  for (const Layout &rows : llvm::to_vector(layouts))
    for (int grain = kPanelColumns; grain * getByteSize(type) >= kBufferUnit;
         grain /= 2)
      if (grain >= getGrain(type) || shape.back() % (2 * grain) != 0)
        layouts.push_back(
            withOrder(rows, StorageOrder::left(grain), /*zeroPadding=*/true));
  return layouts;
}

void GraphBuilder::findSharedRoots() {
  int64_t parameterBytes = 0;
  for (SmallVector<Use, 1> &uses : llvm::make_second_range(hostUses)) {
    Value root = getOrigin(uses.front().value).root;
    SmallVector<View, 1> views;
    int64_t bytes = 0;
    bool repeats = options.whole.contains(getSupplied(root));
    for (const Use &use : uses) {
      View view = getOrigin(use.value).view;
      repeats = repeats || use.isImage || view.mayRepeat() ||
                llvm::any_of(views, [&](const View &other) {
                  return view.mayOverlap(other);
                });
      bytes += getNumElements(view.getShape()) *
               (use.fp8Scale ? 1 : getByteSize(getScalarTypeOf(use.value)));
      views.push_back(std::move(view));
    }
    if (repeats) {
      for (const Use &use : uses)
        shared.try_emplace(getOrigin(use.value).root, findImageOrder(uses));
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
    model.graph.edges.push_back({feed.from, to, feed.view, times,
                                 /*isFusible=*/false, feed.isResident});
}

bool GraphBuilder::findResident(Use use, Feed &feed) {
  auto [root, view] = getOrigin(use.value);
  if (!options.residents || !isUploadedOnce(root))
    return false;
  Type type = getElementTypeOrSelf(use.value);
  std::optional<Residents::Place> place =
      options.residents->find(root, view, type, use.fp8Scale);
  if (!place) {
    if (options.residents->holdsSomeOf(root, view, type))
      model.copies.push_back(getSupplied(root));
    return false;
  }

  auto [port, isNew] = ports.try_emplace(place->upload);
  if (isNew) {
    port->second = {addNode(Kind::Resident, place->upload), 0};
    Form form = getForm(place->upload);
    Candidate &candidate = model.graph.nodes.back().candidates.emplace_back();
    candidate.results = {router.getForms().get(form.layout, form.type)};
    candidate.residentBytes = llvm::divideCeil(
        place->upload.getType().getNumElements() * getByteSize(form.type) *
            std::max<int64_t>(feed.arrival.members, 1),
        router.getNumTiles());
  }
  feed.from = port->second;
  feed.view = router.intern(place->view);
  // Readers then get the candidates that they would have in the first entry.
  feed.isResident =
      !shared.contains(root) || getLayout(place->upload.getType()).spread;
  return true;
}

bool GraphBuilder::hasOnlyView(Value root, const View &view) const {
  Value supplied = getSupplied(root);
  return !options.whole.contains(supplied) &&
         llvm::all_of(
             hostUses.lookup({supplied, getNumMembers(root)}),
             [&](const Use &use) { return getOrigin(use.value).view == view; });
}

Feed GraphBuilder::getFeed(Use use) {
  auto [root, view] = getOrigin(use.value);
  Feed feed{.view = router.intern(view), .fp8Scale = use.fp8Scale};
  if (!isHostValue(root)) {
    feed.from = ports.at(root);
    feed.loaded = root.getDefiningOp<LoadOp>() ? root : nullptr;
    return feed;
  }
  feed.arrival = getArrival(root);
  if (getSequence(root))
    feed.iterator = root.getParentBlock()->getParentOp();
  if (findResident(use, feed))
    return feed;
  if (!shared.contains(root)) {
    feed.host = root;
    return feed;
  }

  ScalarType type = getScalarTypeOf(use.value);
  View stored(getShapeOf(root));
  std::optional<ChannelOrder> order = shared.at(root);
  if (order) {
    stored.read(order->toLast(), order->getMatrix());
    feed.view = router.intern(View(order->getMatrix())
                                  .read(order->toFirst(), getShapeOf(root))
                                  .append(view)
                                  .simplify());
  } else if (auto steps = splitBroadcast(view);
             steps && hasOnlyView(root, view)) {
    stored = steps->first;
    feed.view = router.intern(steps->second);
  }
  auto [entry, isNew] =
      sources.try_emplace({getSupplied(root), feed.arrival.members, type});
  if (isNew) {
    entry->second = {addNode(Kind::Source, root), 0};
    model.subjects.back().view = router.intern(stored);
    for (const Layout &layout :
         getSourceLayouts(stored.getShape(), type, order.has_value(),
                          router.getNumTiles())) {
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
