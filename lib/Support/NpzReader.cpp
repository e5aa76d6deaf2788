//===- NpzReader.cpp - Reads NumPy's .npz archives ------------------------===//

#include "ZipLock.h"

#include "tile/Support/Error.h"
#include "tile/Support/Npz.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

#include <zip.h>

using namespace tile;

/// Deflate cannot shrink data further than this.
constexpr uint64_t kMostDeflateRatio = 1032;
constexpr int64_t kMostMembers = 1 << 16;

NpzReader::NpzReader(StringRef path, uint64_t archiveBytes)
    : path(path), archiveBytes(archiveBytes), archive(nullptr, zip_discard) {}

llvm::Error NpzReader::load() {
  zip_error_t error;
  zip_error_init(&error);
  llvm::scope_exit release([&] { zip_error_fini(&error); });
  zip_source_t *source =
      buffer ? zip_source_buffer_create(buffer->getBufferStart(), archiveBytes,
                                        /*freep=*/0, &error)
             : zip_source_file_create(path.c_str(), 0, -1, &error);
  if (source) {
    std::lock_guard lock(zipOpening);
    archive.reset(zip_open_from_source(source, ZIP_RDONLY, &error));
  }
  if (!archive) {
    zip_source_free(source);
    return makeError("{0}: {1}", path, zip_error_strerror(&error));
  }
  int64_t count = zip_get_num_entries(archive.get(), 0);
  if (count > kMostMembers)
    return makeError("{0}: it has {1} members, and the limit is {2}", path,
                     count, kMostMembers);
  for (int64_t i = 0; i < count; ++i) {
    StringRef name = zip_get_name(archive.get(), i, 0);
    if (!name.consume_back(".npy"))
      otherMembers.push_back(name.str());
    else if (entries.insert_or_assign(name, i).second)
      names.push_back(name.str());
  }
  return llvm::Error::success();
}

llvm::Expected<NpzReader> NpzReader::open(StringRef path) {
  uint64_t size = 0;
  if (std::error_code code = llvm::sys::fs::file_size(path, size))
    return makeError("{0}: {1}", path, code.message());
  NpzReader reader(path, size);
  if (llvm::Error error = reader.load())
    return error;
  return reader;
}

llvm::Expected<NpzReader>
NpzReader::open(std::unique_ptr<llvm::MemoryBuffer> file) {
  NpzReader reader(file->getBufferIdentifier(), file->getBufferSize());
  reader.buffer = std::move(file);
  if (llvm::Error error = reader.load())
    return error;
  return reader;
}

static llvm::Expected<NpyArray> readEntry(zip *archive, uint64_t index,
                                          uint64_t archiveBytes,
                                          uint64_t mostBytes) {
  zip_stat_t status;
  if (zip_stat_index(archive, index, 0, &status))
    return makeError("{0}", zip_strerror(archive));
  if (status.size / kMostDeflateRatio > archiveBytes)
    return makeError("the archive is too small to hold {0} bytes", status.size);
  if (status.size > mostBytes)
    return makeError("it holds {0} bytes, and the limit is {1}", status.size,
                     mostBytes);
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

llvm::Expected<NpyArray> NpzReader::read(StringRef name, uint64_t mostBytes) {
  auto entry = entries.find(name);
  if (entry == entries.end())
    return makeError("{0}: there is no array '{1}'", path, name);
  llvm::Expected<NpyArray> array =
      readEntry(archive.get(), entry->second, archiveBytes, mostBytes);
  if (!array)
    return addContext(array.takeError(), path + ": array '" + name + "'");
  return array;
}
