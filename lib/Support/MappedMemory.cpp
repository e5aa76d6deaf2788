//===- MappedMemory.cpp - Memory that costs only once it is used ----------===//

#include "tile/Support/MappedMemory.h"

#include "tile/Support/Error.h"

llvm::Expected<llvm::sys::MemoryBlock>
tile::mapMemory(size_t bytes, llvm::StringRef purpose) {
  using llvm::sys::Memory;
  std::error_code code;
  llvm::sys::MemoryBlock block = Memory::allocateMappedMemory(
      bytes, nullptr, Memory::MF_READ | Memory::MF_WRITE, code);
  if (code == std::errc::not_enough_memory)
    llvm::report_bad_alloc_error(("cannot map " + purpose).str().c_str());
  if (code)
    return makeError("cannot allocate {0}: {1}", purpose, code.message());
  return block;
}
