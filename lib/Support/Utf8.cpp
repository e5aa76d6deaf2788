//===- Utf8.cpp - Text that need not be UTF-8 -----------------------------===//

#include "tile/Support/Utf8.h"

#include "llvm/Support/ConvertUTF.h"

using namespace tile;

bool tile::isUtf8(StringRef text) {
  const llvm::UTF8 *next = text.bytes_begin();
  return llvm::isLegalUTF8String(&next, text.bytes_end());
}

std::string tile::repairUtf8(StringRef text) {
  if (isUtf8(text))
    return text.str();
  std::vector<llvm::UTF32> points(text.size());
  const llvm::UTF8 *next = text.bytes_begin();
  llvm::UTF32 *end = points.data();
  llvm::ConvertUTF8toUTF32(&next, text.bytes_end(), &end, end + points.size(),
                           llvm::lenientConversion);
  std::string repaired(text.size() * UNI_MAX_UTF8_BYTES_PER_CODE_POINT, '\0');
  char *last = repaired.data();
  for (llvm::UTF32 point : ArrayRef(points.data(), end))
    llvm::ConvertCodePointToUTF8(point, last);
  repaired.resize(last - repaired.data());
  return repaired;
}
