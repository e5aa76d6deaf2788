//===- LoopBody.cpp - An innermost loop, as a scheduling problem ----------===//

#include "LoopBody.h"
#include "Ordering.h"
#include "Pacing.h"
#include "tile/Dialect/Worker/IR/Instructions.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;
using ipu::Opcode;

std::pair<Atom, int> LoopBody::trace(Value value, int unit) const {
  if (isInvariant(value))
    return {{value, unit}, 0};
  Atom atom = getAtom(value, unit);
  auto argument = dyn_cast<BlockArgument>(atom.first);
  if (!argument || isInvariant(argument))
    return {atom, 0};
  return {getAtom(block->getTerminator()->getOperand(argument.getArgNumber()),
                  atom.second),
          1};
}

static bool isReadLater(OpOperand &use) {
  return llvm::any_of(use.get().getUsers(), [&](Operation *user) {
    return use.getOwner()->isBeforeInBlock(user);
  });
}

/// Forms the groups of the body's values, and copies those that fit in none.
static RegisterGroups tieValues(const LoopBody &body) {
  RegisterGroups groups(/*numTimes=*/0);
  auto tie = [&](OpOperand &part, Value whole, int offset, bool mustCopy) {
    if (!mustCopy && !body.isInvariant(getAtom(part.get(), 0).first) &&
        groups.tie(part.get(), whole, offset))
      return;
    InstructionBuilder builder(part.get().getLoc(), part.getOwner());
    part.set(builder.move(part.get(), getRegisterType(whole).getFile()));
    groups.tie(part.get(), whole, offset);
  };
  for (Operation &op : *body.block) {
    if (auto split = dyn_cast<SplitOp>(op)) {
      groups.tie(split.getLow(), split.getWhole());
      groups.tie(split.getHigh(), split.getWhole(),
                 split.getLow().getType().getWidth());
    } else if (auto join = dyn_cast<JoinOp>(op)) {
      for (OpOperand &half : join->getOpOperands())
        tie(half, join, half.getOperandNumber() * join.getType().getWidth() / 2,
            /*mustCopy=*/false);
    } else if (auto instruction = dyn_cast<Instruction>(op)) {
      for (OpResult result : op.getResults())
        if (OpOperand *tied = instruction.getTiedOperand(result))
          tie(*tied, result, 0,
              !body.isInvariant(tied->get()) && isReadLater(*tied));
    } else if (isa<YieldOp>(op)) {
      for (OpOperand &next : op.getOpOperands())
        tie(next, body.block->getArgument(next.getOperandNumber()), 0,
            /*mustCopy=*/false);
    }
  }
  return groups;
}

/// Has each of `chain` wait for the one before, round the loop.
static void addChain(LoopProblem &problem, ArrayRef<int> chain) {
  for (auto [position, node] : llvm::enumerate(chain))
    problem.dependences.push_back(
        {chain[(position + chain.size() - 1) % chain.size()], node, 1,
         position == 0});
}

static void addEffects(LoopBody &body) {
  SmallVector<int> states, accesses, streams;
  for (auto [node, op] : llvm::enumerate(body.ops)) {
    Effect effect = getEffect(op);
    if (effect == Effect::State)
      states.push_back(node);
    if (effect == Effect::Stream)
      streams.push_back(node);
    if (effect == Effect::Load || effect == Effect::Store)
      accesses.push_back(node);
    // The store may overwrite, in place, what these read.
    if (effect == Effect::Store)
      for (int load : std::exchange(streams, {}))
        body.problem.dependences.push_back({load, int(node), 1, 0});
  }
  addChain(body.problem, states);
  addChain(body.problem, accesses);
}

bool worker::isStream(Operation *op, ArrayRef<Opcode> opcodes) {
  if (!stepsByConstant(op, opcodes))
    return false;
  auto pointer = dyn_cast<BlockArgument>(op->getOperands().back());
  Value next = op->getResults().back();
  return pointer && pointer.getOwner() == op->getBlock() &&
         pointer.hasOneUse() && next.hasOneUse() &&
         op->getBlock()->getTerminator()->getOperand(pointer.getArgNumber()) ==
             next;
}

static std::optional<std::pair<int, int>> findPace(const LoopBody &body) {
  const LoopProblem &problem = body.problem;
  int last = body.ops.size() - 1;
  // Any operands between the first and the last are read outside the loop.
  if (!hasOperandsApart(body.block->getParentOp()) ||
      problem.countInLane(ipu::Lane::Main) != 2 ||
      problem.countInLane(ipu::Lane::Aux) > 1 ||
      !isStream(body.ops.front(), {Opcode::Ld64step, Opcode::Ld128step}) ||
      !isStream(body.ops.back(), {Opcode::St64step}))
    return std::nullopt;
  return std::pair(0, last);
}

std::optional<LoopBody> LoopBody::get(LoopOp loop) {
  LoopBody body{loop.getBody()};
  RegisterGroups groups = tieValues(body);
  LoopProblem &problem = body.problem;
  llvm::MapVector<int, int> numbers;
  auto addValue = [&](Atom atom, int node) -> LoopProblem::Value & {
    auto [known, isNew] = body.atoms.try_emplace(atom, problem.values.size());
    if (!isNew)
      return problem.values[known->second];
    auto [group, offset] = groups.locate(atom.first);
    int number = numbers.try_emplace(group, numbers.size()).first->second;
    return problem.values.emplace_back(node, number, offset + atom.second);
  };

  for (Operation &op : *body.block) {
    if (!isIssued(&op))
      continue;
    for (Value result : op.getResults())
      for (int unit : llvm::seq(getRegisterType(result).getWidth()))
        addValue({result, unit}, body.ops.size());
    body.ops.push_back(&op);
    problem.nodes.push_back({getLane(&op)});
  }
  DenseSet<Atom> carried;
  for (Value argument : body.block->getArguments())
    for (int unit : llvm::seq(getRegisterType(argument).getWidth()))
      if (Atom atom = body.trace(argument, unit).first;
          !body.atoms.contains(atom) || !carried.insert(atom).second)
        return std::nullopt;

  for (auto [node, op] : llvm::enumerate(body.ops)) {
    auto instruction = dyn_cast<Instruction>(op);
    for (OpOperand &operand : op->getOpOperands()) {
      if (isFixed(operand.get()))
        continue;
      bool overwrites =
          instruction && llvm::any_of(op->getResults(), [&](OpResult result) {
            return instruction.getTiedOperand(result) == &operand;
          });
      for (int unit : llvm::seq(getRegisterType(operand.get()).getWidth())) {
        auto [atom, distance] = body.trace(operand.get(), unit);
        addValue(atom, -1).uses.push_back({int(node), distance, overwrites});
      }
    }
  }
  for (int group : numbers.keys())
    problem.groups.push_back(
        {groups.groups[group].file, groups.groups[group].demand.getWidth()});
  addEffects(body);
  body.pace = findPace(body);
  if (body.pace)
    problem.nodes[body.pace->second].ridesOn = body.pace->first;
  return body;
}
