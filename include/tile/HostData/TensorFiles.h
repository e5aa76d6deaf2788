//===- TensorFiles.h - Tensors in .npy, .npz and safetensors ----*- C++ -*-===//

#ifndef TILE_HOSTDATA_TENSORFILES_H
#define TILE_HOSTDATA_TENSORFILES_H

#include "tile/HostData/HostTensor.h"

namespace tile {

/// Reads an .npy file, or standard input if `path` is "-".
llvm::Expected<HostTensor> readTensor(StringRef path);

/// Writes an .npy file. BF16 and FP8, which NumPy lacks, are written as F32.
llvm::Error writeTensor(StringRef path, const HostTensor &tensor);

/// A file of named tensors, which are read one at a time. Errors name the file.
class TensorArchive {
public:
  /// Opens an .npz or safetensors file, whatever its name, or standard input;
  /// or the shards of a Hugging Face checkpoint, given its index or its folder.
  static llvm::Expected<std::unique_ptr<TensorArchive>> open(StringRef path);
  virtual ~TensorArchive() = default;

  virtual std::vector<std::string> getNames() const = 0;
  virtual bool contains(StringRef name) const = 0;
  /// The tensor may outlive the archive.
  virtual llvm::Expected<HostTensor> read(StringRef name) = 0;
};

} // namespace tile

#endif // TILE_HOSTDATA_TENSORFILES_H
