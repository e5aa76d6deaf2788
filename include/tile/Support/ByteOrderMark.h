//===- ByteOrderMark.h - Text as some editors save it -----------*- C++ -*-===//

#ifndef TILE_SUPPORT_BYTEORDERMARK_H
#define TILE_SUPPORT_BYTEORDERMARK_H

#include "llvm/Support/MemoryBuffer.h"

namespace tile {

/// Removes a leading UTF-8 byte order mark, which MLIR's parser refuses.
inline std::unique_ptr<llvm::MemoryBuffer>
dropByteOrderMark(std::unique_ptr<llvm::MemoryBuffer> buffer) {
  llvm::StringRef text = buffer->getBuffer();
  if (!text.consume_front("\xEF\xBB\xBF"))
    return buffer;
  return llvm::MemoryBuffer::getMemBufferCopy(text,
                                              buffer->getBufferIdentifier());
}

} // namespace tile

#endif // TILE_SUPPORT_BYTEORDERMARK_H
