//===- Libzip.h - What the readers of archives share ------------*- C++ -*-===//

#ifndef TILE_LIB_SUPPORT_LIBZIP_H
#define TILE_LIB_SUPPORT_LIBZIP_H

#include "tile/Support/LLVM.h"

#include "llvm/Support/Error.h"

#include <zip.h>

namespace tile {

using ZipArchive = std::unique_ptr<zip, void (*)(zip *)>;

/// Opens the source that `create` makes.
llvm::Expected<ZipArchive>
openZip(function_ref<zip_source_t *(zip_error_t *)> create);

/// Refuses a member that is larger than `mostBytes`, or than the archive could
/// hold.
llvm::Expected<zip_stat_t> describeMember(zip *archive, uint64_t entry,
                                          uint64_t archiveBytes,
                                          uint64_t mostBytes);

} // namespace tile

#endif // TILE_LIB_SUPPORT_LIBZIP_H
