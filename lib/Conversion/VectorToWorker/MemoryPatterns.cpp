//===- MemoryPatterns.cpp - Loads, stores and the call's arguments --------===//

#include "Selector.h"
#include "tile/Target/Machine/CallingConvention.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;
using ipu::Opcode;

static bool isFloat(Type type) {
  return isa<FloatType>(getElementTypeOrSelf(type));
}

static Parts selectAddress(Selector &selector, AddressOp op, Operands) {
  Instruction load =
      selector.issue(Opcode::Ld32,
                     {selector.getConstant(File::M, tile::abi::kArgumentsBegin),
                      selector.getZero(File::M), op.getNumber()},
                     File::M);
  load.getIssue().invariant = true;
  return load->getResults();
}

static Parts selectWord(Selector &selector, WordOp op, Operands) {
  return {selector.getWord(isFloat(op.getType()) ? File::A : File::M,
                           op.getNumber())};
}

/// The step after each access of `unit` bytes, in such units. The op's own
/// accesses may be wider, and are then carried out in pieces.
template <typename Op>
static Parts getSteps(Selector &selector, Op op, Operands operands, int unit) {
  int pieces = op.getGranule() / unit;
  auto rescale = [&](Value step) {
    if (pieces == 1)
      return step;
    if (auto known = selector.facts.constants.find(step);
        known != selector.facts.constants.end())
      return selector.getKnownConstant(File::M,
                                       (known->second - 1) * pieces + 1);
    return selector.addConstant(
        selector.computeInteger(Opcode::Mul, step, pieces), 1 - pieces);
  };
  Value stride = rescale(operands.end()[-2].front());
  Parts steps(op.getBytes() / unit, selector.getKnownConstant(File::M, 1));
  for (size_t piece = pieces - 1; piece < steps.size(); piece += pieces)
    steps[piece] = stride;
  steps.back() = rescale(operands.back().front());
  return steps;
}

/// Issues a stepping access, whose arguments start with `data` if it stores.
static Instruction issueAccess(Selector &selector, Opcode opcode, File file,
                               Value data, Value &pointer, Value step) {
  SmallVector<Argument, 4> arguments = {selector.getZero(File::M), pointer,
                                        step};
  if (data)
    arguments.insert(arguments.begin(), data);
  std::optional<File> result = data ? std::nullopt : std::optional(file);
  if (auto known = selector.facts.constants.find(step);
      known != selector.facts.constants.end()) {
    arguments.back() = int32_t(known->second);
    if (!findForm(opcode, arguments, result))
      arguments.back() = step;
  }
  if (!findForm(opcode, arguments, result)) {
    opcode = Opcode::Stm32step;
    arguments = {data, pointer, step};
  }
  Instruction instruction = selector.issue(opcode, arguments, result);
  pointer = instruction->getResults().back();
  return instruction;
}

static Selection selectLoad(Selector &selector, LoadOp op, Operands operands) {
  static constexpr Opcode kIntegerLoads[] = {
      Opcode::Ldz8step, Opcode::Ldz16step, Opcode::Ld32step};
  static constexpr Opcode kFloatLoads[] = {Opcode::Ldb8step, Opcode::Ldb16step,
                                           Opcode::Ld32step, Opcode::Ld64step,
                                           Opcode::Ld128step};
  Type type = op.getValue().getType();
  bool floats = isFloat(type);
  int unit = floats ? op.getGranule() : op.getBytes() / getLanes(type);
  Opcode opcode = (floats ? kFloatLoads : kIntegerLoads)[llvm::Log2_32(unit)];
  Value pointer = operands[0].front();
  Parts parts;
  for (Value step : getSteps(selector, op, operands, unit))
    parts.push_back(issueAccess(selector, opcode, floats ? File::A : File::M,
                                {}, pointer, step)
                        ->getResult(0));
  if (floats)
    parts = selector.fromWords(selector.toWords(selector.pack(parts, unit)));
  return {{parts, {pointer}}};
}

/// Writes the low `bytes` of `bits` into the word around `pointer`.
static void storeNarrow(Selector &selector, Value bits, int bytes,
                        Value pointer) {
  Value zero = selector.getZero(File::M);
  Value address = selector.computeInteger(Opcode::And, pointer, ~3);
  Value shift = selector.computeInteger(
      Opcode::Shl, selector.computeInteger(Opcode::And, pointer, 3), 3);
  Value field = selector.compute(
      Opcode::Shl,
      {selector.getConstant(File::M, (1 << 8 * bytes) - 1), shift});
  Value fresh = selector.compute(
      Opcode::And, {selector.compute(Opcode::Shl, {bits, shift}), field});
  Value old =
      selector.compute(Opcode::Ld32, {address, zero, int64_t{0}}, File::M);
  Value kept = selector.compute(Opcode::Andc, {old, field});
  selector.issue(Opcode::St32, {selector.compute(Opcode::Or, {kept, fresh}),
                                address, zero, int64_t{0}});
}

static Parts selectStore(Selector &selector, StoreOp op, Operands operands) {
  Type type = op.getValue().getType();
  bool floats = isFloat(type);
  int unit = floats ? op.getGranule() : std::min<int>(op.getGranule(), 4);
  Parts data = !floats
                   ? selector.pack(operands[0], op.getBytes() / getLanes(type))
               : unit == 8 ? Parts(operands[0])
                           : selector.toWords(operands[0]);
  Value pointer = operands[1].front();
  for (auto [number, step] :
       llvm::enumerate(getSteps(selector, op, operands, unit))) {
    if (unit >= 4) {
      issueAccess(selector, unit == 8 ? Opcode::St64step : Opcode::St32step,
                  File::M, data[number], pointer, step);
      continue;
    }
    Value bits = data[number * unit / 4];
    if (floats)
      bits = selector.move(bits, File::M);
    if (int offset = number * unit % 4)
      bits = selector.computeInteger(Opcode::Shr, bits, 8 * offset);
    storeNarrow(selector, bits, unit, pointer);
    if (unit > 1)
      step = selector.computeInteger(Opcode::Mul, step, unit);
    pointer = selector.computeInteger(Opcode::Add, pointer, step);
  }
  return {pointer};
}

void worker::addMemoryPatterns(Patterns &patterns) {
  patterns.add<AddressOp>(selectAddress);
  patterns.add<WordOp>(selectWord);
  patterns.add<LoadOp>(selectLoad);
  patterns.add<StoreOp>(selectStore);
}
