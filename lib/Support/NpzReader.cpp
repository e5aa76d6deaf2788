//===- NpzReader.cpp - Reads NumPy's .npz archives ------------------------===//

#include "tile/Support/Error.h"
#include "tile/Support/Npz.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

#include <zip.h>

using namespace tile;

/// Deflate cannot shrink data further than this.
constexpr uint64_t maxDeflateRatio = 1032;

NpzReader::NpzReader(StringRef path, zip *archive)
    : path(path), archive(archive, zip_discard) {
  for (int64_t i = 0, e = zip_get_num_entries(archive, 0); i < e; ++i) {
    StringRef name = zip_get_name(archive, i, 0);
    if (name.consume_back(".npy") && entries.try_emplace(name, i).second)
      names.push_back(name.str());
  }
}

llvm::Expected<NpzReader> NpzReader::open(StringRef path) {
  int code = 0;
  if (zip *archive = zip_open(path.str().c_str(), ZIP_RDONLY, &code))
    return NpzReader(path, archive);
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  llvm::scope_exit release([&] { zip_error_fini(&error); });
  return makeError("{0}: {1}", path, zip_error_strerror(&error));
}

static llvm::Expected<NpyArray> readEntry(zip *archive, uint64_t index,
                                          uint64_t archiveBytes) {
  zip_stat_t status;
  if (zip_stat_index(archive, index, 0, &status))
    return makeError("{0}", zip_strerror(archive));
  if (status.size / maxDeflateRatio > archiveBytes)
    return makeError("the archive is too small to hold {0} bytes", status.size);
  zip_file_t *file = zip_fopen_index(archive, index, 0);
  if (!file)
    return makeError("{0}", zip_strerror(archive));
  llvm::scope_exit close([&] { zip_fclose(file); });

  llvm::Expected<NpyArray> array =
      decodeNpy(status.size, [&](MutableArrayRef<char> bytes) -> llvm::Error {
        while (!bytes.empty()) {
          int64_t count = zip_fread(file, bytes.data(), bytes.size());
          if (count <= 0)
            return makeError("{0}", count ? zip_file_strerror(file)
                                          : "the data is cut short");
          bytes = bytes.drop_front(count);
        }
        return llvm::Error::success();
      });
  // libzip compares the checksum when a read reaches the end.
  char beyond = 0;
  if (array && zip_fread(file, &beyond, 1) < 0)
    return makeError("{0}", zip_file_strerror(file));
  return array;
}

llvm::Expected<NpyArray> NpzReader::read(StringRef name) {
  auto entry = entries.find(name);
  if (entry == entries.end())
    return makeError("{0}: there is no array '{1}'", path, name);
  uint64_t archiveBytes = 0;
  if (std::error_code code = llvm::sys::fs::file_size(path, archiveBytes))
    return makeError("{0}: {1}", path, code.message());
  llvm::Expected<NpyArray> array =
      readEntry(archive.get(), entry->second, archiveBytes);
  if (!array)
    return addContext(array.takeError(), path + ": array '" + name + "'");
  return array;
}
