//===- Case.cpp - Running a call of machine code --------------------------===//

#include "tile/Simulator/Processor/Case.h"

#include "tile/Target/Machine/CallingConvention.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tile;
using namespace tile::processor;

/// Describes how `sram` differs from `expected`, if it does.
static std::string compare(ArrayRef<uint8_t> sram, const Block &expected) {
  ArrayRef<uint8_t> wanted = expected.bytes;
  ArrayRef<uint8_t> found =
      sram.slice(expected.address - kSramBegin, wanted.size());
  auto differs = [&](size_t i) { return found[i] != wanted[i]; };
  auto offsets = llvm::seq(wanted.size());
  auto first = llvm::find_if(offsets, differs);
  if (first == offsets.end())
    return "";
  auto quote = [&](ArrayRef<uint8_t> bytes) {
    return llvm::toHex(bytes.drop_front(*first).take_front(8), true);
  };
  return llvm::formatv(
      "[expect] {0} of {1} bytes differ; at {2:x} found {3}, expected {4}",
      llvm::count_if(offsets, differs), wanted.size(),
      expected.address + *first, quote(found), quote(wanted));
}

Outcome processor::runCase(const Case &call, Mode mode) {
  Outcome outcome;
  outcome.sram.resize(kSramEnd - kSramBegin);
  for (const Block &block : call.memory)
    llvm::copy(block.bytes, outcome.sram.data() + (block.address - kSramBegin));

  Processor processor(outcome.sram.data(), mode, /*onCard=*/false);
  processor.setAmpFlags(call.ampFlags);
  processor.setRegister(abi::kLinkRegister, kSramBegin);
  processor.setRegister(abi::kStackRegister, abi::kArgumentsBegin);
  for (auto [number, value] : call.registers)
    processor.setRegister(number, value);
  processor.start(call.entry, call.start);
  Stop stop =
      processor.run(processor.getRegister(abi::kLinkRegister), call.limit);
  outcome.counters = processor.getCounters();
  if (stop.kind == Stop::Kind::Fault) {
    outcome.problem = processor.getFault().str();
    return outcome;
  }

  outcome.cycles = stop.cycle - call.start;
  if (mode != Mode::TimingOnly)
    for (const Block &block : call.expect)
      if (outcome.problem.empty())
        outcome.problem = compare(outcome.sram, block);
  if (outcome.problem.empty() && call.cycles && call.cycles != outcome.cycles)
    outcome.problem = llvm::formatv("[cycles] took {0}, expected {1}",
                                    *outcome.cycles, *call.cycles);
  return outcome;
}

void Outcome::print(llvm::raw_ostream &os) const {
  if (cycles)
    os << "cycles=" << *cycles << "\n";
  if (counters.stochastic)
    os << "note: stochastic rounding was on, but the simulator rounds to "
          "nearest even\n";
  os << (problem.empty() ? "OK" : "FAIL " + problem) << "\n";
}
