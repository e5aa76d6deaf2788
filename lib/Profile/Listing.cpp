//===- Listing.cpp - A routine's machine code as text ---------------------===//

#include "Listing.h"

#include "tile/Target/ISA/InstructionSet.h"

using namespace tile;
using namespace tile::profile;

std::vector<ListingLine> profile::disassemble(const Segment &routine) {
  std::vector<uint32_t> words = routine.data.getWords();
  std::vector<ListingLine> lines;
  uint32_t loop = 0;
  int linesInLoop = 0;
  for (size_t next = 0; next < words.size();) {
    ListingLine &line = lines.emplace_back();
    line.address = routine.address + 4 * next;
    if (linesInLoop > 0) {
      line.loop = loop;
      --linesInLoop;
    }
    uint32_t word = words[next++];
    std::optional<ipu::Instruction> first = ipu::decode(word);
    bool isAux = first && first->form->lane == ipu::Lane::Aux;
    (isAux ? line.aux : line.main) = ipu::disassemble(word);
    if (!isAux && next < words.size() && (word & words[next] & ipu::kBundleBit))
      line.aux = ipu::disassemble(words[next++]);
    if (first && first->getOpcode() == ipu::Opcode::Rpt) {
      loop = line.address;
      linesInLoop = first->values[1] + 1;
    }
  }
  return lines;
}
