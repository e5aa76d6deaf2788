//===- Tasks.cpp - The ops that must each be given to one card ------------===//

#include "Tasks.h"

#include "tile/Dialect/Mid/IR/Elements.h"
#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Dialect/Mid/Transforms/Fp8Products.h"
#include "tile/Dialect/Mid/Transforms/MidInterfaces.h"

#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

SetVector<Value> mid::getInputs(Operation *op) {
  SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

static int getElementBytes(Type type) {
  // The planner refuses any other type.
  return getByteSize(
      getScalarType(getElementTypeOrSelf(type)).value_or(ScalarType::I8));
}

static double getSize(Value value) { return getNumElements(getShapeOf(value)); }

double mid::getBytes(Value value) {
  return getSize(value) * getElementBytes(value.getType());
}

//===----------------------------------------------------------------------===//
// What every card does for itself
//===----------------------------------------------------------------------===//

/// Whether `op` only names what the host supplies, or what another op gives.
static bool isName(Operation *op) {
  return isa<ViewOp, ConstantOp, StackOp>(op) ||
         (isa<CastOp>(op) && isHostValue(getRoot(op->getResult(0))));
}

/// The ops that come from the call's inputs in a few steps, without products or
/// large parameters.
static DenseSet<Operation *> findQuickOps(Block &body) {
  constexpr double kMostSteps = 256, kMostParameterElements = 16384;

  DenseMap<Operation *, double> steps;
  for (Operation &op : body.without_terminator()) {
    if (isName(&op) || isa<GemmOp, ConvOp, RepeatOp>(op) ||
        !isMemoryEffectFree(&op))
      continue;
    double total = 1;
    for (Value input : getInputs(&op)) {
      Value root = getRoot(input);
      if (!isHostValue(root))
        total += steps.lookup_or(skipViews(input).getDefiningOp(), kMostSteps);
      else if (isParameter(root) && getSize(root) > kMostParameterElements)
        total += kMostSteps;
    }
    if (total <= kMostSteps)
      steps[&op] = total;
  }
  return {llvm::from_range, llvm::make_first_range(steps)};
}

/// The quick ops that have several readers, or lead to one that has.
static DenseSet<Operation *> findSharedOps(Block &body) {
  DenseSet<Operation *> quick = findQuickOps(body), shared;
  DenseMap<Operation *, Operation *> readers;
  for (Operation &op : llvm::reverse(body.without_terminator())) {
    if (isName(&op))
      continue;
    for (Value input : getInputs(&op))
      if (Operation *source = skipViews(input).getDefiningOp();
          quick.contains(source) &&
          (shared.contains(&op) ||
           readers.try_emplace(source, &op).first->second != &op))
        shared.insert(source);
  }
  return shared;
}

//===----------------------------------------------------------------------===//
// Memory and cycles
//===----------------------------------------------------------------------===//

namespace {
/// The readers of one view of a parameter.
struct Part {
  double elements = 0;
  int elementBytes = 0;
  SmallVector<unsigned, 1> tasks;
};
using Parts = llvm::MapVector<Value, llvm::MapVector<Attribute, Part>>;
} // namespace

static void addRead(Value value, int elementBytes, unsigned task,
                    Parts &parts) {
  Value root = getRoot(value);
  if (auto stack = root.getDefiningOp<StackOp>()) {
    for (Value member : stack.getMembers())
      addRead(member, elementBytes, task, parts);
  } else if (isParameter(root) && !getSequence(root)) {
    Part &part =
        parts[root][ViewAttr::get(root.getContext(), getOrigin(value).view)];
    part.elements = getSize(value);
    // A broadcast takes only what it repeats.
    for (; value != root; value = value.getDefiningOp()->getOperand(0))
      part.elements = std::min(part.elements, getSize(value));
    part.elements = std::min(part.elements, getSize(root));
    part.elementBytes = std::max(part.elementBytes, elementBytes);
    part.tasks.push_back(task);
  }
}

static void addReads(Operation *op, unsigned task, Parts &parts) {
  if (isName(op))
    return;
  auto repeat = dyn_cast<RepeatOp>(op);
  for (OpOperand &operand : op->getOpOperands()) {
    bool isFp8 = (repeat ? getWantedFp8Scale(repeat.getBody()->getArgument(
                               operand.getOperandNumber()))
                         : getWantedFp8Scale(operand))
                     .has_value();
    addRead(operand.get(), isFp8 ? 1 : getElementBytes(operand.get().getType()),
            task, parts);
  }
  if (repeat)
    for (Operation &inner : *repeat.getBody())
      addReads(&inner, task, parts);
}

static void addParameters(Tasks &tasks) {
  Parts parts;
  for (auto [number, task] : llvm::enumerate(tasks.list))
    addReads(task.op, number, parts);
  for (auto &[root, ofRoot] : parts) {
    double elements = 0;
    for (const Part &part : llvm::make_second_range(ofRoot))
      elements += part.elements;
    // Views that overlap are read from one copy of the whole.
    bool isWhole = elements > getSize(root);
    if (isWhole)
      tasks.residents.emplace_back();
    for (const Part &part : llvm::make_second_range(ofRoot)) {
      double &bytes = isWhole ? tasks.residents.back().bytes
                              : tasks.residents.emplace_back().bytes;
      bytes = std::max(bytes, (isWhole ? getSize(root) : part.elements) *
                                  part.elementBytes);
      for (unsigned task : part.tasks)
        tasks.list[task].residents.push_back(tasks.residents.size() - 1);
    }
  }
}

static void addGlobals(Tasks &tasks) {
  DenseMap<Attribute, unsigned> numbers;
  for (Task &task : tasks.list)
    task.op->walk([&](StateAccess access) {
      RankedTensorType type = access.getHeldType();
      for (Attribute global : access.getGlobals()) {
        auto [known, isNew] =
            numbers.try_emplace(global, tasks.residents.size());
        if (isNew)
          tasks.residents.push_back(
              {double(type.getNumElements()) * getElementBytes(type), true});
        task.residents.push_back(known->second);
      }
    });
}

static double estimateCycles(Operation *op, int numTiles) {
  // A phase and a launch; and on a tile, the exchange and the matrix unit.
  constexpr double kCyclesPerOp = 1000, kBytesPerCycle = 2,
                   kF16ProductsPerCycle = 40;

  double cycles = 0;
  if (auto repeat = dyn_cast<RepeatOp>(op)) {
    for (Operation &inner : repeat.getBody()->without_terminator())
      cycles += estimateCycles(&inner, numTiles);
    return repeat.getConditional() ? cycles : cycles * repeat.getCount();
  }
  if (isName(op) || isa<LoadOp>(op))
    return 0;
  for (Value value : llvm::concat<Value>(
           op->getOperands().drop_front(isa<GatherOp>(op)), op->getResults()))
    cycles += getBytes(value) / kBytesPerCycle;
  if (isa<GemmOp, ConvOp>(op)) {
    ProductOp product(op);
    bool isHalf = getElementTypeOrSelf(op->getOperand(0)).isF16();
    double speed = product.getFp8Scale() ? 2 : isHalf ? 1 : 0.25;
    cycles += getSize(op->getResult(0)) * product.countTerms() /
              (speed * kF16ProductsPerCycle);
  }
  return kCyclesPerOp + cycles / numTiles;
}

Tasks::Tasks(func::FuncOp function, int numTiles) {
  for (Block *body : getCallBodies(function)) {
    DenseSet<Operation *> shared = findSharedOps(*body);
    for (Operation &op : body->without_terminator()) {
      if (isName(&op) || shared.contains(&op))
        continue;
      Task task{.op = &op, .cycles = estimateCycles(&op, numTiles)};
      for (Value input : getInputs(&op))
        if (findProducer(input))
          task.reads.push_back(skipViews(input));
      numbers[&op] = list.size();
      list.push_back(std::move(task));
    }
  }
  addParameters(*this);
  addGlobals(*this);
}

std::optional<unsigned> Tasks::findProducer(Value value) const {
  auto found = numbers.find(skipViews(value).getDefiningOp());
  return found == numbers.end() ? std::nullopt : std::optional(found->second);
}
