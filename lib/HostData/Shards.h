//===- Shards.h - Reads Hugging Face's checkpoints --------------*- C++ -*-===//

#ifndef TILE_LIB_HOSTDATA_SHARDS_H
#define TILE_LIB_HOSTDATA_SHARDS_H

#include "tile/HostData/TensorFiles.h"

#include "llvm/Support/MemoryBuffer.h"

namespace tile {

/// The file in `folder` that is a model's weights, or the index of them.
llvm::Expected<std::string> findCheckpoint(StringRef folder);

/// Whether a file is named as an index, or looks like a JSON object, as no
/// archive does.
bool isShardIndex(const llvm::MemoryBuffer &file);

using ShardOpener = function_ref<llvm::Expected<std::unique_ptr<TensorArchive>>(
    std::unique_ptr<llvm::MemoryBuffer>)>;

/// Opens the files that `index` names, which lie beside it, as one archive.
llvm::Expected<std::unique_ptr<TensorArchive>>
openShards(const llvm::MemoryBuffer &index, ShardOpener openShard);

} // namespace tile

#endif // TILE_LIB_HOSTDATA_SHARDS_H
