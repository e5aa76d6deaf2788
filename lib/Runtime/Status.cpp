//===- Status.cpp - The faults that tiles report --------------------------===//

#include "Status.h"

#include "tile/Support/Error.h"
#include "tile/Target/ISA/InstructionSet.h"

using namespace tile;

/// Comes after every real step.
constexpr uint32_t kUnknownStep = UINT32_MAX;

static bool callsKernel(uint32_t word, const TileImage &image,
                        const DebugInfo &debug) {
  std::optional<ipu::Instruction> call = ipu::decode(word);
  return call && call->getOpcode() == ipu::Opcode::Call &&
         llvm::any_of(image.segments, [&](const Segment &segment) {
           return segment.address == uint32_t(call->values[1]) &&
                  segment.routine &&
                  debug.routines[*segment.routine].isKernel();
         });
}

/// The step of the kernel call that returns to `address`.
static uint32_t findStep(uint32_t address, const TileImage &image,
                         const DebugInfo &debug) {
  size_t calls = 0;
  for (const Segment &segment : image.segments)
    if (segment.kind == SegmentKind::Program)
      for (auto [number, word] : llvm::enumerate(segment.data.getWords()))
        calls += segment.address + 4 * number < address &&
                 callsKernel(word, image, debug);
  return calls - 1 < image.callSteps.size() ? image.callSteps[calls - 1]
                                            : kUnknownStep;
}

llvm::Error tile::checkStatus(const Package &package, const Card &card) {
  std::optional<uint32_t> first;
  for (auto [tile, image] : llvm::enumerate(package.tiles))
    if (image.statusAddress != 0)
      for (uint32_t address : card.readStatus(tile))
        if (address != 0)
          first = std::min(first.value_or(kUnknownStep),
                           findStep(address, image, package.debug));
  if (!first)
    return llvm::Error::success();
  if (*first == kUnknownStep || package.debug.steps[*first].fault.empty())
    return makeError("a tile reports a fault that the package does not name");
  return makeError("{0}", package.debug.steps[*first].fault);
}
