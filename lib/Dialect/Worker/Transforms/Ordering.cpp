//===- Ordering.cpp - An order that keeps few registers live --------------===//

#include "Ordering.h"
#include "Registers/RegisterGroups.h"
#include "tile/Dialect/Worker/IR/Instructions.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;

Effect worker::getEffect(Operation *op) {
  if (isa<Control, YieldOp>(op))
    return Effect::All;
  auto instruction = dyn_cast<Instruction>(op);
  if (!instruction || instruction.getIssue().invariant ||
      isMemoryEffectFree(op))
    return Effect::None;
  // FP_STS tells of all the arithmetic that the stores before it needed.
  if (instruction.getOpcode() == ipu::Opcode::Uget)
    return Effect::All;
  if (getLane(op) == ipu::Lane::Aux)
    return Effect::State;
  if (hasEffect<MemoryEffects::Write>(op))
    return Effect::Store;
  return op->getNumResults() > 1 ? Effect::Stream : Effect::Load;
}

namespace {
class Orderer {
public:
  explicit Orderer(Block &block);
  void run();

private:
  /// Earlier work on the accumulators frees registers, so it goes first. An
  /// earlier load takes some, so it goes last.
  enum class Reason { State, Data, Memory };
  struct Edge {
    int from;
    Reason reason;
  };
  struct Node {
    Operation *op;
    /// The values of this block that it reads, in its regions too.
    llvm::SmallSetVector<Value, 4> inputs;
    /// The nodes that it waits for, in the order in which to place them.
    SmallVector<Edge, 4> before;
    SmallVector<int, 4> after;
    /// The longest chain of data that leads to it.
    int height = 0;
    int numWaitingFor = 0;
    bool isPlaced = false;
  };

  void addEdge(int from, int to, Reason reason);
  void addEffectEdges();
  bool freesRegisters(const Node &node) const;
  void place(int number);

  Block &block;
  std::vector<Node> nodes;
  DenseMap<Value, SmallVector<int, 2>> readers;
};
} // namespace

void Orderer::addEdge(int from, int to, Reason reason) {
  if (from < 0)
    return;
  nodes[from].after.push_back(to);
  nodes[to].before.push_back({from, reason});
  ++nodes[to].numWaitingFor;
}

void Orderer::addEffectEdges() {
  int lastStore = -1, lastState = -1;
  SmallVector<int> loads;
  for (auto [number, node] : llvm::enumerate(nodes)) {
    Effect effect = getEffect(node.op);
    if (effect == Effect::State || effect == Effect::All)
      addEdge(std::exchange(lastState, number), number, Reason::State);
    if (effect == Effect::Stream || effect == Effect::Load) {
      addEdge(lastStore, number, Reason::Memory);
      loads.push_back(number);
    } else if (effect == Effect::Store || effect == Effect::All) {
      addEdge(std::exchange(lastStore, number), number, Reason::Memory);
      for (int load : std::exchange(loads, {}))
        addEdge(load, number, Reason::Memory);
    }
  }
}

static bool isSteppedPointer(Value value) {
  auto access = value.getDefiningOp<Instruction>();
  return access && getEffect(access) != Effect::None &&
         access.getTiedOperand(cast<OpResult>(value));
}

Orderer::Orderer(Block &block) : block(block) {
  DenseMap<Operation *, int> numbers;
  for (Operation &op : block) {
    int number = numbers[&op] = nodes.size();
    nodes.push_back({&op});
    op.walk([&](Operation *inner) {
      for (Value value : inner->getOperands()) {
        if (value.getParentBlock() != &block ||
            !nodes[number].inputs.insert(value))
          continue;
        readers[value].push_back(number);
        addEdge(numbers.lookup_or(value.getDefiningOp(), -1), number,
                isSteppedPointer(value) ? Reason::Memory : Reason::Data);
      }
    });
  }
  addEffectEdges();
  for (Node &node : nodes) {
    std::ranges::stable_sort(node.before, {}, [&](Edge edge) {
      return std::pair(edge.reason, -nodes[edge.from].height);
    });
    for (auto [from, reason] : node.before)
      if (reason == Reason::Data)
        node.height = std::max(node.height, nodes[from].height);
    node.height += isIssued(node.op);
  }
}

bool Orderer::freesRegisters(const Node &node) const {
  if (getEffect(node.op) == Effect::All)
    return false;
  // After an accumulation, the other reader of its term may overwrite that.
  if (isa<SplitOp>(node.op) ||
      (getEffect(node.op) == Effect::State && node.op->getNumResults() == 0))
    return true;
  int freed = 0, taken = 0;
  for (Value value : node.inputs)
    if (!value.getDefiningOp<FixedOp>() &&
        llvm::count_if(readers.at(value), [&](int reader) {
          return !nodes[reader].isPlaced;
        }) == 1)
      freed += getRegisterType(value).getWidth();
  for (Value value : node.op->getResults())
    taken += getRegisterType(value).getWidth();
  return freed > 0 && freed >= taken;
}

void Orderer::place(int number) {
  Node &node = nodes[number];
  for (Edge edge : node.before)
    if (!nodes[edge.from].isPlaced)
      place(edge.from);
  if (std::exchange(node.isPlaced, true))
    return;
  node.op->moveBefore(&block, block.end());
  for (int later : node.after)
    --nodes[later].numWaitingFor;

  auto placeEagerly = [&](ArrayRef<int> candidates) {
    for (int other : candidates)
      if (!nodes[other].isPlaced && nodes[other].numWaitingFor == 0 &&
          freesRegisters(nodes[other]))
        place(other);
  };
  placeEagerly(node.after);
  for (Value value : node.inputs)
    placeEagerly(readers.at(value));
}

void Orderer::run() {
  // Control registers come before the arithmetic that they govern.
  for (auto [number, node] : llvm::enumerate(nodes))
    if (auto instruction = dyn_cast<Instruction>(node.op);
        instruction && instruction.getOpcode() == ipu::Opcode::Uput)
      place(number);
  for (auto [number, node] : llvm::enumerate(nodes))
    if (llvm::is_contained({Effect::Store, Effect::All}, getEffect(node.op)))
      place(number);
  // What is left is dead.
  for (Node &node : nodes)
    if (!node.isPlaced)
      node.op->moveBefore(nodes.back().op);
}

/// The most a registers that the results of the block's own ops take at once.
static int getPeakPressure(Block &block) {
  DenseSet<Atom> live;
  auto forEachAtom = [&](ValueRange values, auto visit) {
    for (Value value : values)
      if (getRegisterType(value).getFile() == File::A && !isFixed(value))
        for (int unit : llvm::seq(getRegisterType(value).getWidth()))
          if (Atom atom = getAtom(value, unit);
              atom.first.getParentBlock() == &block)
            visit(atom);
  };
  size_t peak = 0;
  for (Operation &op : llvm::reverse(block)) {
    if (isa<JoinOp, SplitOp>(op))
      continue;
    forEachAtom(op.getResults(), [&](Atom atom) { live.erase(atom); });
    forEachAtom(op.getOperands(), [&](Atom atom) { live.insert(atom); });
    peak = std::max<size_t>(peak, live.size());
  }
  return peak;
}

void worker::orderForPressure(Block &block) {
  auto written = llvm::to_vector(llvm::make_pointer_range(block));
  int before = getPeakPressure(block);
  Orderer(block).run();
  // Finishing one chain at a time is wrong for chains that share their loads.
  if (int after = getPeakPressure(block);
      after > before && after > getNumAllocatable(File::A))
    for (Operation *op : written)
      op->moveBefore(&block, block.end());
}
