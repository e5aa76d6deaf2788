//===- PairLoads.cpp - Loads two streams with one instruction -------------===//
//
// A pace instruction packs three pointers into a pair of registers. With a
// third pointer of zero, the other two are just the pair's halves.
//
//===----------------------------------------------------------------------===//

#include "PairLoads.h"

#include "LoopBody.h"
#include "tile/Dialect/Worker/IR/Instructions.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;
using ipu::Opcode;

/// The two loads, if they are all that the main lane of `loop` does.
static SmallVector<Instruction, 2> findLoads(LoopOp loop) {
  SmallVector<OperandRule, 4> rules =
      loop->getParentOfType<KernelOp>().getOperandRules();
  if (rules.size() < 3 || rules.back().apartFrom + 2 != std::ssize(rules) ||
      loop.getInits().size() != 2 || !loop.getOps<Control>().empty())
    return {};
  SmallVector<Instruction, 2> loads;
  for (Instruction op : loop.getOps<Instruction>()) {
    if (getLane(op) != ipu::Lane::Main)
      continue;
    if (!isStream(op, Opcode::Ld64step) || op.getIssue().immediates[0] != 1)
      return {};
    loads.push_back(op);
  }
  return loads;
}

void worker::pairLoads(LoopOp loop) {
  SmallVector<Instruction, 2> loads = findLoads(loop);
  if (loads.size() != 2)
    return;

  InstructionBuilder builder(loop.getLoc(), loop);
  Value strides = builder.getZero(File::M);
  Value start = builder.join(loop.getInits()[0], loop.getInits()[1]);
  auto paired = LoopOp::create(builder, loop.getTrips().getValue(), start);
  auto [first, second] = builder.split(paired.getResult(0));

  builder.setInsertionPointToStart(paired.getBody());
  Instruction both = builder.issue(
      Opcode::Ld2x64pace, {paired.getBody()->getArgument(0), strides, 0});
  IRMapping values;
  for (Instruction load : loads)
    values.map(
        load->getResult(0),
        both->getResult(
            cast<BlockArgument>(load->getOperands().back()).getArgNumber()));
  for (Operation &op : loop.getBody()->without_terminator())
    if (!llvm::is_contained(loads, &op))
      builder.clone(op, values);
  YieldOp::create(builder, ValueRange(both->getResults().back()));

  loop.replaceAllUsesWith(ValueRange{first, second});
  loop.erase();
}
