//===- CallRecorder.cpp - Makes a case of a kernel's call -----------------===//
//
// The call itself runs unobserved, so that the case expects what any other run
// gives. A second run, on a copy of the memory, finds what it touches.
//
//===----------------------------------------------------------------------===//

#include "CallRecorder.h"

#include "tile/Target/ISA/Registers.h"
#include "tile/Target/ISA/Timing.h"
#include "tile/Target/Machine/CallingConvention.h"

#include "llvm/ADT/BitVector.h"

using namespace tile;
using namespace tile::sim;

/// A shorter gap takes less room in a file than another block would.
constexpr int kLongestFilledGap = 16;

namespace {
/// One bit for each byte of SRAM.
struct Footprint {
  llvm::BitVector loaded{kSramBytes}, stored{kSramBytes};
};
} // namespace

static void mark(llvm::BitVector &bytes, uint64_t address, uint64_t size) {
  if (isInSram(address, size))
    bytes.set(address - kSramBegin, address - kSramBegin + size);
}

static Footprint findFootprint(const processor::Case &call,
                               std::vector<uint8_t> sram) {
  processor::Processor processor(sram.data(), processor::Mode::Fast,
                                 /*onCard=*/false);
  processor.setAmpFlags(call.ampFlags);
  for (auto [number, value] : call.registers)
    processor.setRegister(number, value);
  processor.setRegister(abi::kLinkRegister, kSramBegin);
  Footprint footprint;
  processor.observeAccesses([&](uint32_t address, uint32_t size, bool isStore) {
    mark(isStore ? footprint.stored : footprint.loaded, address, size);
  });
  processor.start(call.entry, call.start);
  processor.run(kSramBegin, call.limit);
  return footprint;
}

/// The runs of `marked` bytes in `sram`, joined over gaps up to `longestGap`.
static std::vector<processor::Block>
cutBlocks(const llvm::BitVector &marked, const uint8_t *sram, int longestGap) {
  std::vector<processor::Block> blocks;
  unsigned end = 0;
  for (unsigned offset : marked.set_bits()) {
    if (blocks.empty() || int(offset - end) > longestGap) {
      blocks.push_back({kSramBegin + offset});
      end = offset;
    }
    std::vector<uint8_t> &bytes = blocks.back().bytes;
    bytes.insert(bytes.end(), sram + end, sram + offset + 1);
    end = offset + 1;
  }
  return blocks;
}

CallRecorder::CallRecorder(const LoadedTile &loaded, const Segment &code,
                           const processor::Processor &processor)
    : loaded(loaded), code(code),
      before(loaded.at(kSramBegin), loaded.at(kSramEnd)) {
  call.entry = processor.getPc();
  call.ampFlags = processor.getAmpFlags();
  call.start = processor.getCycle() % ipu::kRoundCycles;
  // A case has a return address of its own.
  for (int number = 0; number < ipu::kNumWritableM; ++number)
    if (number != abi::kLinkRegister)
      call.registers[number] = processor.getRegister(number);
}

processor::Case CallRecorder::finish(int64_t cycles) {
  const RoutineInfo &routine = loaded.debug->routines[*code.routine];
  call.note = routine.label;
  call.source =
      routine.symbol + " on tile " + std::to_string(toLogical(loaded.tile));
  call.cycles = cycles;
  call.limit = std::max(call.limit, 2 * cycles);

  Footprint footprint = findFootprint(call, before);
  mark(footprint.loaded, code.address, code.size);
  call.memory = cutBlocks(footprint.loaded, before.data(), kLongestFilledGap);

  // Stacks may hold spills of registers that the kernel never set.
  llvm::BitVector data(kSramBytes);
  for (AddressRange range : loaded.permissions.writable)
    mark(data, range.start(), range.size());
  footprint.stored &= data;
  call.expect = cutBlocks(footprint.stored, loaded.at(kSramBegin), 0);
  return std::move(call);
}
