//===- Listing.cpp - Machine code as lines of text ------------------------===//

#include "tile/Target/ISA/Listing.h"

#include "tile/Target/ISA/InstructionSet.h"

using namespace tile;
using namespace tile::ipu;

std::string ListingLine::str() const {
  bool isBundle = !main.empty() && !aux.empty();
  return (isRepeated ? "  " : "") +
         (isBundle ? "{ " + main + " ; " + aux + " }" : main + aux);
}

std::vector<ListingLine> ipu::getListing(ArrayRef<uint32_t> code,
                                         uint32_t address) {
  std::vector<ListingLine> lines;
  int repeatedLines = 0;
  while (!code.empty()) {
    size_t words = (code[0] & kBundleBit) != 0 && code.size() > 1 ? 2 : 1;
    std::optional<Instruction> first = decode(code[0]);
    ListingLine &line = lines.emplace_back(address);
    bool isLoneAux = words == 1 && first && first->form->lane == Lane::Aux;
    (isLoneAux ? line.aux : line.main) = disassemble(code[0]);
    if (words == 2)
      line.aux = disassemble(code[1]);
    line.isRepeated = repeatedLines > 0;
    repeatedLines -= line.isRepeated;
    if (first && first->getOpcode() == Opcode::Rpt)
      repeatedLines = first->values[1] + 1;
    address += words * sizeof(uint32_t);
    code = code.drop_front(words);
  }
  return lines;
}
