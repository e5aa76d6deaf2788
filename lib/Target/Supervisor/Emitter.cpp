//===- Emitter.cpp - Supervisor words and their cycles --------------------===//

#include "tile/Target/Supervisor/Emitter.h"

#include "llvm/ADT/STLExtras.h"

using namespace tile;
using namespace tile::supervisor;

static int getIssueCycles(Opcode opcode) {
  switch (opcode) {
  case Opcode::Br:
  case Opcode::Bri:
  case Opcode::Call:
    return ipu::kBranchCycles;
  case Opcode::Put:
    return ipu::kCsrCycles;
  case Opcode::Runall:
    return ipu::kLaunchCycles;
  case Opcode::Sync:
    return ipu::kSyncCycles;
  default:
    return 1;
  }
}

void Emitter::emit(Opcode opcode, ArrayRef<ipu::Argument> arguments) {
  std::optional<ipu::Instruction> instruction = ipu::select(opcode, arguments);
  if (!instruction)
    llvm::reportFatalInternalError("no form takes these arguments");
  words.push_back(ipu::encode(*instruction));

  auto operands =
      llvm::zip(instruction->form->getOperands(), instruction->values);
  for (auto [operand, number] : operands)
    if (isMRegister(operand.kind) && operand.read && readyAt[number] > clock)
      clock += ipu::kRoundCycles;
  for (auto [operand, number] : operands)
    if (isMRegister(operand.kind) && operand.written)
      readyAt[number] = clock + ipu::kResultCycles;
  clock += getIssueCycles(opcode);
}

void Emitter::land(uint32_t address) {
  uint32_t &word = words[(address - begin) / 4];
  ipu::Instruction branch = *ipu::decode(word);
  branch.values[branch.form->getOperands().size() - 1] = getAddress();
  word = ipu::encode(branch);
}
