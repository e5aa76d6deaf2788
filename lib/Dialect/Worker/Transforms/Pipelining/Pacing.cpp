//===- Pacing.cpp - Loads and stores that share an instruction ------------===//

#include "Pacing.h"

#include "tile/Dialect/Worker/IR/Instructions.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;
using ipu::Opcode;

bool worker::hasOperandsApart(Operation *op) {
  SmallVector<OperandRule, 4> rules =
      op->getParentOfType<KernelOp>().getOperandRules();
  return rules.size() > 1 &&
         (rules.front().apartFrom + 1 == std::ssize(rules) ||
          rules.back().apartFrom == 0);
}

bool worker::stepsByConstant(Operation *op, ArrayRef<Opcode> opcodes) {
  auto instruction = dyn_cast<Instruction>(op);
  return instruction && llvm::is_contained(opcodes, instruction.getOpcode()) &&
         !ipu::isRegister(instruction.getForm().getOperands().back().kind) &&
         getRegisterType(op->getOperands().end()[-2]).getNumber() ==
             ipu::kZeroRegister;
}

static Value getPointer(Instruction access) {
  return access->getOperands().back();
}
static Value getNextPointer(Instruction access) {
  return access->getResults().back();
}
static int getStep(Instruction access) {
  return access.getIssue().immediates[0];
}

/// The ops of `block` with this opcode, if they go over adjacent vectors.
static SmallVector<Instruction> getRow(Block &block, Opcode opcode) {
  SmallVector<Instruction> row;
  for (auto access : block.getOps<Instruction>()) {
    if (access.getOpcode() != opcode)
      continue;
    if (!stepsByConstant(access, opcode) ||
        (!row.empty() &&
         (getPointer(access) != getNextPointer(row.back()) ||
          !getPointer(access).hasOneUse() || getStep(row.back()) != 1)))
      return {};
    row.push_back(access);
  }
  return row;
}

void worker::paceRow(LoopOp loop) {
  // A vector is loaded, computed and stored in three successive bundles.
  constexpr size_t kLead = 2;
  // The pointers take three instructions to pack and to move on.
  constexpr size_t kLeastPaced = 4;
  constexpr int kVectorBytes = 8;

  Block &body = *loop.getBody();
  SmallVector<Instruction> loads = getRow(body, Opcode::Ld64step),
                           stores = getRow(body, Opcode::St64step);
  if (!hasOperandsApart(loop) || loads.size() != stores.size() ||
      loads.size() < kLead + kLeastPaced ||
      stores.front()->isBeforeInBlock(loads.front()))
    return;
  // Each load may then move up to any store, as they touch different operands.
  size_t paced = loads.size() - kLead;
  for (size_t vector : llvm::seq(paced))
    if (loads[vector + kLead]->isBeforeInBlock(stores[vector]))
      return;

  InstructionBuilder builder(loop.getLoc(), stores.front());
  if (stores.front()->isBeforeInBlock(loads[kLead - 1]))
    loads[kLead - 1]->moveBefore(stores.front());
  Value source = getPointer(loads[kLead]), target = getPointer(stores.front());
  Value packed = builder.compute(Opcode::Tapack, {source, source, target});
  getNextPointer(loads.back())
      .replaceAllUsesWith(builder.addConstant(
          source, kVectorBytes * (paced - 1 + getStep(loads.back()))));
  getPointer(stores[paced])
      .replaceAllUsesWith(builder.addConstant(target, kVectorBytes * paced));
  for (size_t vector : llvm::seq(paced)) {
    builder.setInsertionPoint(stores[vector]);
    Instruction both = builder.issue(Opcode::Ldst64pace,
                                     {stores[vector]->getOperand(0), packed,
                                      builder.getZero(File::M), int64_t{0}});
    loads[vector + kLead]->getResult(0).replaceAllUsesWith(both->getResult(0));
    packed = getNextPointer(both);
  }
  for (size_t vector : llvm::reverse(llvm::seq(paced))) {
    loads[vector + kLead]->erase();
    stores[vector]->erase();
  }
}
