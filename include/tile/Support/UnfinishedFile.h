//===- UnfinishedFile.h - A file that is named once it is whole -*- C++ -*-===//

#ifndef TILE_SUPPORT_UNFINISHEDFILE_H
#define TILE_SUPPORT_UNFINISHEDFILE_H

#include "tile/Support/LLVM.h"

#include "llvm/Support/ErrorOr.h"
#include "llvm/Support/raw_ostream.h"

#include <memory>

namespace tile {

/// A new file that has no name until it is published, so that not even a kill
/// leaves it behind. Where the file system cannot do that, as on NFS, it is
/// called unfinished-*.tmp meanwhile.
class UnfinishedFile {
public:
  static constexpr llvm::StringLiteral kPrefix = "unfinished-";

  /// A new name of that kind.
  static std::string makeName(StringRef folder);

  static llvm::ErrorOr<std::unique_ptr<UnfinishedFile>>
  create(StringRef folder);
  ~UnfinishedFile();

  llvm::raw_ostream &getStream() { return stream; }
  int getDescriptor() const { return descriptor; }

  /// Gives the file the name `path`, in place of any other file. With
  /// `flushesFirst`, a power cut leaves one of the two there, whole.
  std::error_code publish(StringRef path, bool flushesFirst);

  /// The two steps of that.
  std::error_code flush();
  std::error_code rename(StringRef path);
  /// Flushes the file and gives up its descriptor. It then needs the name
  /// unfinished-*.tmp until it is renamed.
  std::error_code close();

private:
  UnfinishedFile(int descriptor, std::string name, bool isNamed);

  std::error_code link(const std::string &path) const;
  std::error_code takeTemporaryName();

  int descriptor;
  llvm::raw_fd_ostream stream;
  std::string name;
  bool isNamed;
};

/// Returns once a file's bytes, or a folder's names, would outlast a power cut.
std::error_code flushToDevice(StringRef path);

} // namespace tile

#endif // TILE_SUPPORT_UNFINISHEDFILE_H
