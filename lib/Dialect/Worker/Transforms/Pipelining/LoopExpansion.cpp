//===- LoopExpansion.cpp - Writes out a modulo schedule -------------------===//
//
// In round r, a node of stage s works on trip r - s. With S stages, the rounds
// before S - 1 are the prologue. Round S - 1 is the body of the `rpt`, and the
// rounds after it, which start no new trip, are the epilogue.
//
//===----------------------------------------------------------------------===//

#include "LoopBody.h"
#include "Registers/Counts.h"
#include "tile/Dialect/Worker/IR/Instructions.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;
using ipu::Opcode;

namespace {
class Expansion {
public:
  Expansion(const LoopBody &body, const LoopSchedule &schedule,
            InstructionBuilder &builder)
      : body(body), schedule(schedule), builder(builder),
        lastStage(schedule.getNumStages() - 1) {}

  /// Writes all `trips`, of which there are at least S - 1.
  SmallVector<Value> write(Trips trips, ValueRange inits);

private:
  /// The single registers of a value, and the inverse.
  SmallVector<Value, 4> getUnits(Value value);
  Value assemble(ArrayRef<Value> units);

  /// `value` of the original body, in one trip.
  Value lookUp(Value value, int trip);
  void define(Value original, int trip, Value value);
  SmallVector<Value> lookUpOperands(int node, int trip);
  Operation *write(int node, ValueRange operands);
  void writeRound(int round);
  void writeRepeat(Trips trips);

  /// The pointer of a load or store, as the body of the `rpt` finds it.
  Value &getPointer(int node);
  /// The step of that pointer, in 64-bit words.
  int getStep(int node);
  /// Whether the pace instruction loads two words, through two pointers.
  bool isWide() const {
    return cast<Instruction>(body.ops[body.pace->first]).getOpcode() ==
           Opcode::Ld128step;
  }
  Operation *writePace(ValueRange storeOperands);
  void setPreferences(Operation *op, Operation *original);

  const LoopBody &body;
  const LoopSchedule &schedule;
  InstructionBuilder &builder;
  int lastStage;
  DenseMap<std::pair<Atom, int>, Value> registers;
  /// The operands of the pace instruction. The first is set only in the `rpt`.
  Value packed, strides;
};
} // namespace

SmallVector<Value, 4> Expansion::getUnits(Value value) {
  if (getRegisterType(value).getWidth() == 1)
    return {value};
  auto [low, high] = builder.split(value);
  SmallVector<Value, 4> units = getUnits(low);
  units.append(getUnits(high));
  return units;
}

Value Expansion::assemble(ArrayRef<Value> units) {
  if (units.size() == 1)
    return units.front();
  Value low = assemble(units.take_front(units.size() / 2));
  return builder.join(low, assemble(units.drop_front(units.size() / 2)));
}

Value Expansion::lookUp(Value value, int trip) {
  if (body.isInvariant(value))
    return value;
  SmallVector<Value, 4> units;
  for (int unit : llvm::seq(getRegisterType(value).getWidth())) {
    auto [atom, distance] = body.trace(value, unit);
    units.push_back(registers.at({atom, trip - distance}));
  }
  return assemble(units);
}

void Expansion::define(Value original, int trip, Value value) {
  for (auto [unit, part] : llvm::enumerate(getUnits(value))) {
    auto [atom, distance] = body.trace(original, unit);
    registers[{atom, trip - distance}] = part;
  }
}

SmallVector<Value> Expansion::lookUpOperands(int node, int trip) {
  return llvm::map_to_vector(body.ops[node]->getOperands(),
                             [&](Value value) { return lookUp(value, trip); });
}

void Expansion::setPreferences(Operation *op, Operation *original) {
  Value result = original->getNumResults() ? original->getResult(0) : Value();
  if (!result || getRegisterType(result).getFile() != File::A)
    return;
  const LoopProblem::Value &value =
      body.problem.values[body.atoms.lookup({result, 0})];
  op->setDiscardableAttr(kPreferenceName,
                         builder.getDenseI32ArrayAttr(
                             schedule.registers[value.group] + value.offset));
}

Operation *Expansion::write(int node, ValueRange operands) {
  Operation *op = builder.clone(*body.ops[node]);
  op->setOperands(operands);
  setPreferences(op, body.ops[node]);
  return op;
}

void Expansion::writeRound(int round) {
  for (int bundle : llvm::seq(schedule.interval)) {
    // A load comes before the store that rides on it, and both before the aux.
    SmallVector<std::pair<int, int>, 3> nodes;
    for (ipu::Lane lane : {ipu::Lane::Main, ipu::Lane::Aux})
      for (auto [node, time] : llvm::enumerate(schedule.times))
        if (int trip = round - schedule.getStage(node);
            time % schedule.interval == bundle && trip >= 0 &&
            trip <= lastStage && body.problem.nodes[node].lane == lane)
          nodes.emplace_back(node, trip);
    bool hasBoth = nodes.size() > 1 && body.pace &&
                   nodes[0].first == body.pace->first &&
                   nodes[1].first == body.pace->second;
    assert((!hasBoth || packed) && "only the steady state has every stage");

    auto operands = llvm::map_to_vector(nodes, [&](auto entry) {
      return lookUpOperands(entry.first, entry.second);
    });
    SmallVector<Operation *, 3> ops;
    if (hasBoth) {
      ops.push_back(writePace(operands[1]));
      nodes.erase(nodes.begin() + 1);
      operands.erase(operands.begin() + 1);
    }
    for (size_t next = ops.size(); next < nodes.size(); ++next)
      ops.push_back(write(nodes[next].first, operands[next]));
    if (ops.size() == 2)
      setBundled(ops.front(), true);
    for (auto [op, entry] : llvm::zip_equal(ops, nodes))
      for (OpResult result : op->getResults())
        if (result != packed)
          define(body.ops[entry.first]->getResult(result.getResultNumber()),
                 entry.second, result);
  }
}

//===----------------------------------------------------------------------===//
// Pace instructions
//===----------------------------------------------------------------------===//

Value &Expansion::getPointer(int node) {
  return registers[{{body.ops[node]->getResults().back(), 0},
                    lastStage - 1 - schedule.getStage(node)}];
}

int Expansion::getStep(int node) {
  auto op = cast<Instruction>(body.ops[node]);
  return op.getIssue().immediates[0] *
         (op.getOpcode() == Opcode::Ld128step ? 2 : 1);
}

Operation *Expansion::writePace(ValueRange storeOperands) {
  // The loads move by the first field of the strides, the store by the second.
  Operation *op = builder.issue(
      isWide() ? Opcode::Ld2xst64pace : Opcode::Ldst64pace,
      {storeOperands.front(), packed, strides, isWide() ? 0b100101 : 0b1001});
  setPreferences(op, body.ops[body.pace->first]);
  packed = op->getResults().back();
  return op;
}

//===----------------------------------------------------------------------===//
// The steady state
//===----------------------------------------------------------------------===//

void Expansion::writeRepeat(Trips trips) {
  constexpr int kStrideBits = 10, kWordBytes = 8;
  trips.constant -= lastStage;
  Value count = getSharedCount(builder, trips);

  // Whatever the round before made may still be needed. The rest is dead code.
  SmallVector<std::pair<Atom, int>> carried;
  SmallVector<Value> inits;
  for (auto [atom, number] : body.atoms) {
    int node = body.problem.values[number].node;
    if (node < 0 ||
        (body.pace && getRegisterType(atom.first).getFile() == File::M))
      continue;
    int trip = lastStage - 1 - schedule.getStage(node);
    if (Value init = registers.lookup({atom, trip})) {
      carried.emplace_back(atom, trip);
      inits.push_back(init);
    }
  }
  if (body.pace) {
    auto [load, store] = *body.pace;
    Value source = getPointer(load);
    Value second = isWide() ? builder.addConstant(source, kWordBytes) : source;
    inits.push_back(
        builder.compute(Opcode::Tapack, {source, second, getPointer(store)}));
    uint32_t mask = llvm::maskTrailingOnes<uint32_t>(kStrideBits);
    strides = builder.getConstant(File::M, (getStep(load) & mask) |
                                               (getStep(store) & mask)
                                                   << kStrideBits);
  }

  auto repeat = RepeatOp::create(builder, trips, inits, count);
  builder.setInsertionPointToStart(repeat.getBody());
  for (auto [key, argument] :
       llvm::zip_first(carried, repeat.getBody()->getArguments()))
    registers[key] = argument;
  if (body.pace)
    packed = repeat.getBody()->getArguments().back();
  writeRound(lastStage);

  SmallVector<Value> yielded;
  for (auto [key, result] : llvm::zip_first(carried, repeat.getResults()))
    yielded.push_back(
        std::exchange(registers[{key.first, key.second + 1}], result));
  if (body.pace)
    yielded.push_back(std::exchange(packed, nullptr));
  YieldOp::create(builder, yielded);
  builder.setInsertionPointAfter(repeat);

  if (!body.pace)
    return;
  Value bytes;
  for (int node : {body.pace->first, body.pace->second}) {
    if (!bytes || getStep(node) != getStep(body.pace->first))
      bytes = builder.compute(Opcode::Mul, {count, kWordBytes * getStep(node)});
    Value end = builder.compute(Opcode::Add, {getPointer(node), bytes});
    define(body.ops[node]->getResults().back(),
           lastStage - schedule.getStage(node), end);
  }
}

SmallVector<Value> Expansion::write(Trips trips, ValueRange inits) {
  for (auto [argument, init] :
       llvm::zip_equal(body.block->getArguments(), inits))
    define(argument, 0, init);
  for (int round : llvm::seq(lastStage))
    writeRound(round);
  writeRepeat(trips);
  for (int round : llvm::seq(lastStage))
    writeRound(lastStage + 1 + round);
  return llvm::map_to_vector(
      body.block->getTerminator()->getOperands(),
      [&](Value value) { return lookUp(value, lastStage); });
}

/// The body as it stands, once.
static SmallVector<Value> writeOneTrip(Block &body, ValueRange inits,
                                       OpBuilder &builder) {
  IRMapping mapping;
  mapping.map(body.getArguments(), inits);
  for (Operation &op : body.without_terminator())
    builder.clone(op, mapping);
  return llvm::map_to_vector(
      body.getTerminator()->getOperands(),
      [&](Value value) { return mapping.lookupOrDefault(value); });
}

void worker::expandLoop(const LoopBody &body, const LoopSchedule &schedule) {
  static_assert(kMostStages == 3, "only a loop of one trip may be too short");
  auto loop = cast<LoopOp>(body.block->getParentOp());
  InstructionBuilder builder(loop.getLoc(), loop);
  Trips trips = loop.getTrips().getValue();
  auto writePipeline = [&](ValueRange inits) {
    return Expansion(body, schedule, builder).write(trips, inits);
  };

  SmallVector<Value> results = loop.getInits();
  auto guard = [&](Trips::Kind kind, auto write) {
    auto when = WhenOp::create(
        builder, Trips{kind, trips.word, 2 - trips.constant}, results);
    builder.setInsertionPointToStart(when.getBody());
    YieldOp::create(builder, write(when.getBody()->getArguments()));
    builder.setInsertionPointAfter(when);
    results = when.getResults();
  };
  if (schedule.getNumStages() < kMostStages ||
      trips.kind == Trips::Kind::Constant) {
    results = writePipeline(results);
  } else {
    guard(Trips::Kind::AtLeast, writePipeline);
    guard(Trips::Kind::Below, [&](ValueRange inits) {
      return writeOneTrip(*body.block, inits, builder);
    });
  }
  loop.replaceAllUsesWith(results);
  loop.erase();
}
