//===- Status.cpp - How a kernel reports a fault --------------------------===//

#include "tile/Dialect/Worker/IR/Status.h"
#include "tile/Target/Machine/CallingConvention.h"

using namespace mlir;
using namespace tile::worker;
using tile::ipu::Opcode;

static_assert(tile::ipu::csr::kOverflow == tile::abi::kOverflowOffset &&
              tile::ipu::csr::kAllEvents < tile::abi::kAssertionOffset);

void tile::worker::storeCaller(InstructionBuilder &builder) {
  builder.issue(Opcode::St32, {builder.getFixed(File::M, abi::kLinkRegister),
                               builder.getFixed(File::M, abi::kStackRegister),
                               builder.getZero(File::M),
                               (abi::kCallerWord - abi::kArgumentsBegin) / 4});
}

Value tile::worker::readFloatStatus(InstructionBuilder &builder) {
  return builder.move(
      builder.compute(Opcode::Uget, {int64_t{ipu::csr::kFpSts}}), File::M);
}

Reporter Reporter::load(InstructionBuilder &builder) {
  Value address = builder.getConstant(File::M, tile::abi::kCallerWord);
  Instruction caller = builder.issue(
      Opcode::Ld32, {address, builder.getZero(File::M), int64_t{0}}, File::M);
  // Workers write this word only with what it holds.
  caller.getIssue().invariant = true;
  return {address, caller->getResult(0)};
}

void Reporter::report(InstructionBuilder &builder, Value offset) const {
  builder.issue(Opcode::Stm32, {caller, address, offset});
}
