//===- CallCache.cpp - Kernel calls that need not be timed again ----------===//

#include "CallCache.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace tile;
using namespace tile::sim;
using processor::Processor;

/// Bounds the search where a kernel's arguments never repeat.
constexpr size_t kMostEntries = 32;

/// The numbers of the registers in `mask`, but for the link: any will do.
static auto getNumbers(uint32_t mask) {
  return llvm::make_filter_range(
      llvm::seq(ipu::kNumWritableM), [=](int number) {
        return mask >> number & 1 && number != abi::kLinkRegister;
      });
}

CallCache::Key CallCache::getKey(const Processor &processor) {
  return {processor.getPc(), processor.getRegister(abi::kWorkTableRegister),
          processor.getCycle() % kNumWorkers};
}

CallCache::Registers CallCache::getRegisters(const Processor &processor) {
  Registers registers;
  for (int number = 0; number < ipu::kNumWritableM; ++number)
    registers[number] = processor.getRegister(number);
  return registers;
}

std::optional<CallFigures> CallCache::replay(Processor &processor,
                                             int64_t deadline) const {
  auto found = entries.find(getKey(processor));
  if (found == entries.end() || processor.hasActiveWorkers())
    return std::nullopt;
  Registers now = getRegisters(processor);
  for (const Entry &entry : found->second) {
    auto isEqual = [&](int number) {
      return now[number] == entry.before[number];
    };
    int64_t end = processor.getCycle() + entry.figures.cycles;
    if (!llvm::all_of(getNumbers(entry.dataflow.inputs), isEqual) ||
        end > deadline)
      continue;
    for (int number : getNumbers(entry.dataflow.outputs))
      processor.setRegister(number, entry.after[number]);
    processor.start(now[abi::kLinkRegister], end);
    return entry.figures;
  }
  return std::nullopt;
}

void CallCache::begin(Processor &processor) {
  key = getKey(processor);
  before = getRegisters(processor);
  processor.takeDataflow();
}

void CallCache::end(Processor &processor, const CallFigures &figures) {
  SmallVector<Entry, 0> &known = entries[key];
  if (known.size() < kMostEntries)
    known.push_back(
        {processor.takeDataflow(), before, getRegisters(processor), figures});
}
