//===- Pages.cpp - Large, zeroed memory -----------------------------------===//

#include "Pages.h"

#include "tile/Support/Error.h"

#include "llvm/Support/Alignment.h"

#include <sys/mman.h>

using namespace tile;
using namespace tile::universe;

constexpr size_t hugePageBytes = 2 << 20;

llvm::Expected<Pages> Pages::allocateSparse(size_t bytes) {
  bool isHuge = bytes >= hugePageBytes;
  size_t mapped = isHuge ? bytes + 2 * hugePageBytes : bytes + 1;
  void *address = ::mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED)
    return makeError("out of memory: cannot map {0} more bytes", bytes);
  Pages pages;
  pages.mapping = {address, [=](void *start) { ::munmap(start, mapped); }};
  pages.start = static_cast<char *>(address);
  if (isHuge) {
    pages.start +=
        llvm::offsetToAlignedAddr(address, llvm::Align(hugePageBytes));
    ::madvise(address, mapped, MADV_NOHUGEPAGE);
  }
  return pages;
}

llvm::Expected<Pages> Pages::allocate(size_t bytes) {
  llvm::Expected<Pages> pages = allocateSparse(bytes);
  if (pages)
    pages->makeDense(0, bytes);
  return pages;
}

void Pages::makeDense(size_t offset, size_t bytes) {
  size_t first = llvm::alignDown(offset, hugePageBytes);
  if (bytes >= hugePageBytes)
    ::madvise(start + first,
              llvm::alignTo(offset + bytes, hugePageBytes) - first,
              MADV_HUGEPAGE);
}
