//===- Bundle.cpp - Pairs main and aux instructions -----------------------===//

#include "Ordering.h"
#include "tile/Dialect/Worker/IR/Instructions.h"
#include "tile/Dialect/Worker/Transforms/Passes.h"

#include <set>

namespace tile::worker {
#define GEN_PASS_DEF_BUNDLEPASS
#include "tile/Dialect/Worker/Transforms/Passes.h.inc"
} // namespace tile::worker

using namespace mlir;
using namespace tile;
using namespace tile::worker;

namespace {
/// List-schedules ops among which there is no barrier.
class Bundler {
public:
  explicit Bundler(ArrayRef<Operation *> ops);

  /// Appends the ops to their block, in their new order.
  void run();

private:
  enum Kind { Main, Aux, Both, Regrouping, kNumKinds };
  /// An op, or a bundle that exists already.
  struct Node {
    Operation *first;
    Kind kind;
    /// What must wait for it, and for how many slots.
    SmallVector<std::pair<int, int>, 4> later;
    int numWaitingFor = 0, earliest = 0;
    /// The longest way from it to the end.
    int height = 0;
  };
  struct Register {
    int writer = -1;
    SmallVector<int, 2> readers;
  };

  void addEdge(int from, int to, int delay);
  void addEdges(Operation *op, int node);
  void makeReady(int node);
  /// Places the most urgent ready node of one of `kinds`, if there is one.
  Node *placeNext(ArrayRef<Kind> kinds);

  std::vector<Node> nodes;
  DenseMap<Operation *, int> numbers;
  DenseMap<std::pair<int, int>, Register> registers;
  /// Memory is reached only by the main lane, and the accumulators and control
  /// registers only by the aux lane.
  std::array<int, 2> lastInOrder = {-1, -1};

  int now = 0;
  /// By height and then by position, the most urgent last.
  std::array<std::set<std::pair<int, int>>, kNumKinds> ready;
  SmallVector<int> readyNext;
};
} // namespace

void Bundler::addEdge(int from, int to, int delay) {
  if (from < 0 || from == to)
    return;
  nodes[from].later.emplace_back(to, delay);
  ++nodes[to].numWaitingFor;
}

void Bundler::addEdges(Operation *op, int node) {
  // A pair exists only once both its halves do.
  for (Value operand : op->getOperands())
    addEdge(numbers.lookup_or(operand.getDefiningOp(), -1), node, 0);
  if (!isIssued(op))
    return;
  ipu::Lane lane = getLane(op);
  if (lane == ipu::Lane::Aux || getEffect(op) != Effect::None)
    addEdge(std::exchange(lastInOrder[int(lane)], node), node, 1);

  auto forEachRegister = [&](ValueRange values, auto visit) {
    for (Value value : values)
      if (RegisterType type = getRegisterType(value); !type.isFixed())
        for (int unit : llvm::seq(type.getWidth()))
          visit(registers[{int(type.getFile()), type.getNumber() + unit}]);
  };
  forEachRegister(op->getOperands(), [&](Register &operand) {
    // The other half of a bundle has not written yet.
    addEdge(operand.writer, node, 1);
    operand.readers.push_back(node);
  });
  forEachRegister(op->getResults(), [&](Register &result) {
    for (int reader : std::exchange(result.readers, {}))
      addEdge(reader, node, 0);
    addEdge(std::exchange(result.writer, node), node, 1);
  });
}

Bundler::Bundler(ArrayRef<Operation *> ops) {
  for (Operation *op : ops) {
    if (getBundleStart(op) == op)
      nodes.push_back({op, !isIssued(op)                    ? Regrouping
                           : isBundled(op)                  ? Both
                           : getLane(op) == ipu::Lane::Main ? Main
                                                            : Aux});
    addEdges(op, numbers[op] = nodes.size() - 1);
  }
  for (Node &node : llvm::reverse(nodes))
    for (auto [later, delay] : node.later)
      node.height = std::max(node.height, nodes[later].height + delay);
}

void Bundler::makeReady(int node) {
  if (nodes[node].earliest > now)
    readyNext.push_back(node);
  else
    ready[nodes[node].kind].emplace(nodes[node].height, -node);
}

Bundler::Node *Bundler::placeNext(ArrayRef<Kind> kinds) {
  std::set<std::pair<int, int>> *best = nullptr;
  for (Kind kind : kinds)
    if (!ready[kind].empty() &&
        (!best || *ready[kind].rbegin() > *best->rbegin()))
      best = &ready[kind];
  if (!best)
    return nullptr;
  Node &node = nodes[-best->extract(std::prev(best->end())).value().second];
  for (auto [later, delay] : node.later) {
    nodes[later].earliest = std::max(nodes[later].earliest, now + delay);
    if (--nodes[later].numWaitingFor == 0)
      makeReady(later);
  }
  return &node;
}

void Bundler::run() {
  for (auto [number, node] : llvm::enumerate(nodes))
    if (node.numWaitingFor == 0)
      makeReady(number);
  SmallVector<Operation *> order;
  SmallVector<Operation *> newBundles;
  for (;; ++now) {
    for (int node : std::exchange(readyNext, {}))
      makeReady(node);
    while (Node *node = placeNext(Regrouping))
      order.push_back(node->first);
    Node *first = placeNext({Main, Aux, Both});
    if (!first)
      break;
    Node *second = first->kind == Both
                       ? nullptr
                       : placeNext(first->kind == Main ? Aux : Main);
    if (second && second->kind == Main)
      std::swap(first, second);
    order.push_back(first->first);
    if (first->kind == Both)
      order.push_back(getBundleEnd(first->first));
    if (second) {
      order.push_back(second->first);
      newBundles.push_back(first->first);
    }
  }
  for (Operation *op : order)
    op->moveBefore(op->getBlock(), op->getBlock()->end());
  for (Operation *op : newBundles)
    setBundled(op, true);
}

static bool isBarrier(Operation *op) {
  if (isa<JoinOp, SplitOp, FixedOp>(op))
    return false;
  // If it stays last, a loop's decrement can be part of its branch.
  auto yield = dyn_cast_or_null<YieldOp>(op->getNextNode());
  return !isIssued(op) || !canBundle(op) ||
         (yield && getBundleStart(op) == op &&
          llvm::is_contained(op->getResults(), yield.getCondition()));
}

static void bundle(Block &block) {
  auto ops = llvm::to_vector(llvm::make_pointer_range(block));
  for (ArrayRef<Operation *> rest = ops; !rest.empty();) {
    ArrayRef<Operation *> free = rest.take_until(isBarrier);
    Bundler(free).run();
    rest = rest.drop_front(free.size());
    if (!rest.empty())
      rest.consume_front()->moveBefore(&block, block.end());
  }
}

namespace {
struct BundlePass : worker::impl::BundlePassBase<BundlePass> {
  void runOnOperation() override {
    WalkResult checked = getOperation().walk([](Operation *op) -> WalkResult {
      for (Type type : op->getResultTypes())
        if (auto registers = dyn_cast<RegisterType>(type);
            !registers || !registers.isAllocated())
          return op->emitOpError(
              "has no register; run worker-allocate-registers "
              "first");
      return success();
    });
    if (checked.wasInterrupted())
      return signalPassFailure();
    for (RoutineOp routine : getOperation().getOps<RoutineOp>())
      routine.walk([](Block *block) { bundle(*block); });
  }
};
} // namespace
