//===- TestTile.h - One tile's memory, to run a kernel on -------*- C++ -*-===//

#ifndef TILE_TEST_UNIT_KERNELS_TESTTILE_H
#define TILE_TEST_UNIT_KERNELS_TESTTILE_H

#include "tile/Target/Kernel.h"
#include "tile/Target/Machine.h"

#include <gtest/gtest.h>

#include <cstring>

namespace tile {

inline Kernel parse(StringRef text) {
  return llvm::cantFail(Kernel::parse(text));
}

/// Puts each operand in an element of its own, in memory full of 0xFF.
class TestTile {
public:
  explicit TestTile(Kernel kernel) : kernel(std::move(kernel)) {
    EXPECT_EQ(llvm::toString(this->kernel.verify()), "");
    for (size_t i = 0; i < this->kernel.getOperands().size(); ++i)
      registers.push_back(getElementBegin(kNumExecutableElements + i));
  }

  uint8_t *getBytes(int operand) {
    return &sram[registers[operand] - kSramBegin];
  }
  template <typename T>
  void write(int operand, const std::vector<T> &values) {
    std::memcpy(getBytes(operand), values.data(), values.size() * sizeof(T));
  }
  template <typename T>
  std::vector<T> read(int operand) {
    std::vector<T> values(kernel.getOperands()[operand].bytes / sizeof(T));
    std::memcpy(values.data(), getBytes(operand), values.size() * sizeof(T));
    return values;
  }

  /// Also checks that the kernel writes only what its operands declare.
  int64_t run() {
    EXPECT_EQ(llvm::toString(kernel.checkCall(registers)), "");
    std::vector<uint8_t> expected = sram;
    int64_t saturated = kernel.execute(sram.data(), registers);
    for (auto [i, operand] : llvm::enumerate(kernel.getOperands()))
      if (operand.written)
        std::memcpy(&expected[registers[i] - kSramBegin], getBytes(i),
                    operand.bytes);
    EXPECT_TRUE(sram == expected) << kernel.str() << " writes elsewhere";
    return saturated;
  }

  std::vector<uint32_t> registers;

private:
  Kernel kernel;
  std::vector<uint8_t> sram = std::vector<uint8_t>(kSramEnd - kSramBegin, 0xFF);
};

} // namespace tile

#endif // TILE_TEST_UNIT_KERNELS_TESTTILE_H
