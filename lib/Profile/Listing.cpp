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
    std::optional<isa::Instruction> first = isa::decode(word);
    bool isAux = first && first->form->lane == isa::Lane::Aux;
    (isAux ? line.aux : line.main) = isa::disassemble(word);
    if (!isAux && next < words.size() && (word & words[next] & isa::kBundleBit))
      line.aux = isa::disassemble(words[next++]);
    if (first && first->getOpcode() == isa::Opcode::Rpt) {
      loop = line.address;
      linesInLoop = first->values[1] + 1;
    }
  }
  return lines;
}
