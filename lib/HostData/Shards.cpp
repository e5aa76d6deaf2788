//===- Shards.cpp - Reads Hugging Face's checkpoints ----------------------===//
//
// A large checkpoint is several safetensors files, and a JSON index whose
// "weight_map" gives the file of each tensor.
//
//===----------------------------------------------------------------------===//

#include "Shards.h"

#include "tile/Support/File.h"
#include "tile/Support/Json.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <map>

using namespace tile;

using Archive = std::unique_ptr<TensorArchive>;

/// As for a safetensors header, which says more of each tensor.
constexpr size_t kMostIndexBytes = 16 << 20;

llvm::Expected<std::string> tile::findCheckpoint(StringRef folder) {
  std::vector<std::string> paths;
  std::error_code code;
  for (llvm::sys::fs::directory_iterator entry(folder, code), end;
       !code && entry != end; entry.increment(code))
    if (!llvm::sys::path::filename(entry->path()).starts_with("."))
      paths.push_back(entry->path());
  if (code)
    return makeError("{0}: {1}", folder, code.message());
  llvm::sort(paths);

  // The names that Transformers looks for come first, in its order.
  for (StringRef ending :
       {"/model.safetensors", "/model.safetensors.index.json",
        ".safetensors.index.json", ".safetensors"}) {
    auto found = llvm::filter_to_vector(
        paths, [&](StringRef path) { return path.ends_with(ending); });
    if (found.size() == 1)
      return found.front();
    if (!found.empty())
      return makeError("{0}: the folder holds several checkpoints, or shards "
                       "without an index; name the files to use, such as {1}",
                       folder, found.front());
  }
  return makeError(
      "{0}: the folder holds no .safetensors file, and no index of such files",
      folder);
}

bool tile::isShardIndex(const llvm::MemoryBuffer &file) {
  if (file.getBufferIdentifier().ends_with(".index.json"))
    return true;
  StringRef bytes = file.getBuffer();
  // A safetensors file may start with a brace too, but its length has zeros.
  return !bytes.take_front(sizeof(uint64_t)).contains('\0') &&
         bytes.ltrim("\xEF\xBB\xBF \t\r\n").starts_with("{");
}

namespace {

class Shards : public TensorArchive {
public:
  explicit Shards(StringRef indexPath) : indexPath(indexPath) {}

  /// Takes the tensor `name` from the shard in `fileName`.
  llvm::Error assign(StringRef name, StringRef fileName,
                     ShardOpener openShard) {
    Archive &shard = shards[fileName.str()];
    if (!shard) {
      StringRef folder = llvm::sys::path::parent_path(indexPath);
      auto file =
          readFile(((folder.empty() ? "." : folder) + "/" + fileName).str());
      if (!file)
        return file.takeError();
      if (llvm::Error error = openShard(std::move(*file)).moveInto(shard))
        return error;
      // The index leaves out tied weights.
      for (const std::string &held : shard->getNames())
        homes.try_emplace(held, shard.get());
    }
    if (!shard->contains(name))
      return makeError("it places '{0}' in {1}, which has no such tensor", name,
                       fileName);
    homes[name.str()] = shard.get();
    return llvm::Error::success();
  }

  std::vector<std::string> getNames() const override {
    auto names = llvm::make_first_range(homes);
    return {names.begin(), names.end()};
  }
  bool contains(StringRef name) const override {
    return homes.contains(name.str());
  }
  llvm::Expected<HostTensor> read(StringRef name) override {
    auto home = homes.find(name.str());
    if (home == homes.end())
      return makeError("{0}: there is no tensor '{1}'", indexPath, name);
    return home->second->read(name);
  }

private:
  std::string indexPath;
  std::map<std::string, Archive> shards;
  std::map<std::string, TensorArchive *> homes;
};

} // namespace

llvm::Expected<Archive> tile::openShards(const llvm::MemoryBuffer &index,
                                         ShardOpener openShard) {
  StringRef text = index.getBuffer(), path = index.getBufferIdentifier();
  if (text.size() > kMostIndexBytes)
    return makeError("{0}: the index has {1} bytes, and the limit is {2}", path,
                     text.size(), kMostIndexBytes);
  llvm::Expected<Json> json = parseJson(text);
  if (!json)
    return addContext(json.takeError(),
                      path + ": the index of shards is not valid JSON");
  const Json &fileNames = getOptional(*json, "weight_map");
  if (!fileNames.is_object())
    return makeError("{0}: this JSON is no index of shards, as it has no "
                     "object \"weight_map\"",
                     path);

  auto shards = std::make_unique<Shards>(path);
  for (const auto &[name, fileName] : fileNames.items()) {
    if (!fileName.is_string())
      return makeError("{0}: it names no file for '{1}'", path, name);
    if (llvm::Error error =
            shards->assign(name, fileName.get<std::string>(), openShard))
      return addContext(std::move(error), path);
  }
  return shards;
}
