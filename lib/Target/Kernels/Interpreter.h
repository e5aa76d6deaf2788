//===- Interpreter.h - Runs generic kernels ---------------------*- C++ -*-===//

#ifndef TILE_LIB_TARGET_KERNELS_INTERPRETER_H
#define TILE_LIB_TARGET_KERNELS_INTERPRETER_H

#include "Description.h"

namespace tile::kernels {

/// One value of a body, for a block of parallel iterations. Integers are held
/// sign-extended, and floats as F32.
struct Block {
  static constexpr int kMostLanes = 128;
  union {
    int64_t ints[kMostLanes];
    float floats[kMostLanes];
  };
};

constexpr int getBitWidth(ScalarType type) {
  return type == ScalarType::I1 ? 1 : 8 * getByteSize(type);
}

/// Computes the first `lanes` of an instruction that reads only other values.
/// Returns the number of them that saturated in FP8.
int64_t evaluate(const ScalarBody &body, ScalarValue value,
                 MutableArrayRef<Block> blocks, int lanes);

/// For each instruction, whether it runs in every iteration of the reduction.
std::vector<bool> findRepeated(const ScalarBody &body);

/// Runs a valid kernel, and returns the number of values that saturated.
int64_t interpret(const GenericKernel &kernel, const Call &call);

} // namespace tile::kernels

#endif // TILE_LIB_TARGET_KERNELS_INTERPRETER_H
