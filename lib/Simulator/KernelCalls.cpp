//===- KernelCalls.cpp - Where a program calls kernels --------------------===//

#include "tile/Simulator/KernelCalls.h"

#include "tile/Target/ISA/InstructionSet.h"

#include "llvm/ADT/DenseSet.h"

using namespace tile;

std::vector<uint32_t> tile::findKernelCalls(const TileImage &image,
                                            const DebugInfo &debug) {
  llvm::DenseSet<uint32_t> kernels;
  for (const Segment &segment : image.segments)
    if (segment.routine && debug.routines[*segment.routine].isKernel())
      kernels.insert(segment.address);
  std::vector<uint32_t> sites;
  for (const Segment &segment : image.segments)
    if (segment.kind == SegmentKind::Program)
      for (auto [number, word] : llvm::enumerate(segment.data.getWords()))
        if (std::optional<ipu::Instruction> call = ipu::decode(word);
            call && call->getOpcode() == ipu::Opcode::Call &&
            kernels.contains(call->values[1]))
          sites.push_back(segment.address + 4 * number);
  llvm::sort(sites);
  return sites;
}
