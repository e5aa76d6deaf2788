//===- WeightFiles.h - A model's weights, from several files ----*- C++ -*-===//

#ifndef TILE_HOSTDATA_WEIGHTFILES_H
#define TILE_HOSTDATA_WEIGHTFILES_H

#include "tile/HostData/TensorFiles.h"

#include "llvm/ADT/StringMap.h"

namespace tile {

/// The tensors that some archives hold of those that a model takes by name.
class WeightFiles {
public:
  /// An archive that has tensors, but none of the `wanted`, is an error. Of two
  /// that have the same one, the later gives it.
  static llvm::Expected<WeightFiles> open(ArrayRef<std::string> paths,
                                          ArrayRef<std::string> wanted);

  bool contains(StringRef name) const { return homes.contains(name); }
  /// These two take only names that it contains.
  StringRef getPath(StringRef name) const { return files[homes.at(name)].path; }
  llvm::Expected<HostTensor> read(StringRef name);

  /// The names in the archives that are not wanted.
  ArrayRef<std::string> getUnused() const { return unused; }
  /// Says which tensors a later archive has replaced.
  ArrayRef<std::string> getWarnings() const { return warnings; }

private:
  struct File {
    std::string path;
    std::unique_ptr<TensorArchive> archive;
  };

  llvm::Error add(StringRef path, ArrayRef<std::string> wanted);

  std::vector<File> files;
  /// Indices in `files`.
  llvm::StringMap<size_t> homes;
  std::vector<std::string> unused, warnings;
};

/// The first few names for a message, as in "'a', 'b' and 7 more".
std::string listNames(ArrayRef<std::string> names);

} // namespace tile

#endif // TILE_HOSTDATA_WEIGHTFILES_H
