//===- Archive.h - ZIP archives of whole files ------------------*- C++ -*-===//

#ifndef TILE_SUPPORT_ARCHIVE_H
#define TILE_SUPPORT_ARCHIVE_H

#include "tile/Support/LLVM.h"

#include "llvm/Support/Error.h"

namespace tile {

class ZipWriter;

/// Stores its members as they are. Equal members give equal bytes.
class ArchiveWriter {
public:
  explicit ArchiveWriter(llvm::raw_ostream &stream);
  ~ArchiveWriter();

  void add(StringRef name, StringRef bytes);
  void finish();

private:
  llvm::raw_ostream &stream;
  std::unique_ptr<ZipWriter> zip;
};

inline bool isArchive(StringRef bytes) { return bytes.starts_with("PK\3\4"); }

/// Reads the stored or deflated member of this name, in whatever folder.
llvm::Expected<std::string> readArchiveMember(StringRef archive,
                                              StringRef name);

} // namespace tile

#endif // TILE_SUPPORT_ARCHIVE_H
