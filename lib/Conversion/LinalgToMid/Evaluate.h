//===- Evaluate.h - Runs scalar code while compiling ------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALGTOMID_EVALUATE_H
#define TILE_LIB_CONVERSION_LINALGTOMID_EVALUATE_H

#include "tile/Target/GenericKernel.h"
#include "tile/Target/Kernel.h"
#include "tile/Target/Machine.h"

#include <cstring>

namespace tile::importer {

/// Runs `body` once per input, with the card's own arithmetic. Its operand 1
/// is the F32 input, and its result has the size of an `Output`.
template <typename Output>
std::vector<Output> evaluate(const ScalarBody &body, ArrayRef<float> inputs) {
  GenericKernel kernel{.parallel = {int64_t(inputs.size())}, .body = body};
  kernel.operands = {{body.getType(body.result), {1}}, {ScalarType::F32, {1}}};
  uint32_t inputBytes = inputs.size() * sizeof(float);
  std::vector<Output> outputs(inputs.size());
  std::vector<uint8_t> memory(inputBytes + outputs.size() * sizeof(Output));
  std::memcpy(memory.data(), inputs.data(), inputBytes);
  Kernel::generic(kernel).execute(memory.data(),
                                  {kSramBegin + inputBytes, kSramBegin});
  std::memcpy(outputs.data(), &memory[inputBytes], memory.size() - inputBytes);
  return outputs;
}

} // namespace tile::importer

#endif // TILE_LIB_CONVERSION_LINALGTOMID_EVALUATE_H
