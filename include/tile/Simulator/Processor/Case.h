//===- Case.h - A call of machine code, as a JSON file ----------*- C++ -*-===//
//
// docs/processor.md describes the format.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIMULATOR_PROCESSOR_CASE_H
#define TILE_SIMULATOR_PROCESSOR_CASE_H

#include "tile/Simulator/Processor/Processor.h"
#include "llvm/Support/Error.h"

#include <map>
#include <vector>

namespace tile::processor {

struct Block {
  uint32_t address = 0;
  std::vector<uint8_t> bytes;

  bool operator==(const Block &) const = default;
};

struct Case {
  static constexpr int64_t kDefaultLimit = 10'000'000;

  /// The rest of SRAM is zero.
  std::vector<Block> memory;
  uint32_t entry = 0;
  /// The supervisor's, by number. It returns to m10.
  std::map<int, uint32_t> registers;
  int64_t start = 0;
  int64_t limit = kDefaultLimit;

  /// These are the machine's, and so no part of the file.
  ipu::AmpFlags ampFlags;

  /// What must hold after the call.
  std::vector<Block> expect;
  std::optional<int64_t> cycles;

  /// For readers: the rule that the case is meant to break, and remarks.
  std::string fault, note, source;

  bool operator==(const Case &) const = default;
};

llvm::Expected<Case> parseCase(StringRef json);
void printCase(const Case &call, llvm::raw_ostream &os);

struct Outcome {
  /// Empty if the code did not return.
  std::optional<int64_t> cycles;
  /// "[rule] ..." for the first rule or expectation broken, if any.
  std::string problem;
  Counters counters;
  /// From kSramBegin on.
  std::vector<uint8_t> sram;

  /// Writes the cycles, and last a line that starts with OK or FAIL.
  void print(llvm::raw_ostream &os) const;
};

/// Mode::TimingOnly leaves out the expected memory.
Outcome runCase(const Case &call, Mode mode);

} // namespace tile::processor

#endif // TILE_SIMULATOR_PROCESSOR_CASE_H
