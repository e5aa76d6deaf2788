//===- Listing.cpp - Machine code as lines of text ------------------------===//

#include "tile/Target/ISA/Listing.h"

#include "tile/Target/ISA/InstructionSet.h"

using namespace tile;
using namespace tile::ipu;

std::vector<ListingLine> ipu::getListing(ArrayRef<uint32_t> code,
                                         uint32_t address) {
  std::vector<ListingLine> lines;
  int repeatedLines = 0;
  while (!code.empty()) {
    size_t words = (code[0] & kBundleBit) != 0 && code.size() > 1 ? 2 : 1;
    std::string text = disassemble(code[0]);
    if (words == 2)
      text = "{ " + text + " ; " + disassemble(code[1]) + " }";
    if (repeatedLines > 0) {
      text.insert(0, "  ");
      --repeatedLines;
    }
    if (auto first = decode(code[0]);
        first && first->getOpcode() == Opcode::Rpt)
      repeatedLines = first->values[1] + 1;
    lines.push_back({address, std::move(text)});
    address += words * sizeof(uint32_t);
    code = code.drop_front(words);
  }
  return lines;
}
