//===- Archive.cpp - ZIP archives of whole files --------------------------===//

#include "tile/Support/Archive.h"

#include "DeflatePieces.h"
#include "Libzip.h"
#include "ZipWriter.h"

#include "tile/Support/Error.h"

#include "llvm/ADT/ScopeExit.h"

#include <mutex>

using namespace tile;

ArchiveWriter::ArchiveWriter(llvm::raw_ostream &stream)
    : stream(stream),
      zip(std::make_unique<ZipWriter>(stream, /*isDeflated=*/false)) {}

ArchiveWriter::~ArchiveWriter() = default;

void ArchiveWriter::add(StringRef name, StringRef bytes) {
  zip->beginMember(name, bytes.size());
  stream << bytes;
  zip->endMember(Checksum::of({bytes.data(), bytes.size()}).value,
                 /*extraId=*/0, /*extra=*/"");
}

void ArchiveWriter::finish() { zip->finish(); }

llvm::Expected<ZipArchive>
tile::openZip(function_ref<zip_source_t *(zip_error_t *)> create) {
  zip_error_t error;
  zip_error_init(&error);
  llvm::scope_exit release([&] { zip_error_fini(&error); });
  if (zip_source_t *source = create(&error)) {
    // libzip 1.7 sets globals as it opens its first archive.
    static std::mutex opening;
    std::lock_guard lock(opening);
    if (zip *archive = zip_open_from_source(source, ZIP_RDONLY, &error))
      return ZipArchive(archive, zip_discard);
    zip_source_free(source);
  }
  return makeError("{0}", zip_error_strerror(&error));
}

llvm::Expected<zip_stat_t> tile::describeMember(zip *archive, uint64_t entry,
                                                uint64_t archiveBytes,
                                                uint64_t mostBytes) {
  // Deflate cannot shrink data further than this.
  constexpr uint64_t kMostDeflateRatio = 1032;

  zip_stat_t status;
  if (zip_stat_index(archive, entry, 0, &status))
    return makeError("{0}", zip_strerror(archive));
  if (status.size / kMostDeflateRatio > archiveBytes ||
      status.comp_size > archiveBytes)
    return makeError("the archive is too small to hold {0} bytes", status.size);
  if (status.size > mostBytes)
    return makeError("it holds {0} bytes, and the limit is {1}", status.size,
                     mostBytes);
  return status;
}

static llvm::Expected<std::string> readMember(zip *archive, StringRef name,
                                              uint64_t archiveBytes) {
  constexpr uint64_t kMostBytes = uint64_t{1} << 33;

  int64_t entry = zip_name_locate(archive, name.str().c_str(), ZIP_FL_NODIR);
  if (entry < 0)
    return makeError("the archive has no such file");
  auto status = describeMember(archive, entry, archiveBytes, kMostBytes);
  if (!status)
    return status.takeError();
  zip_file_t *file = zip_fopen_index(archive, entry, 0);
  if (!file)
    return makeError("{0}", zip_strerror(archive));
  llvm::scope_exit close([&] { zip_fclose(file); });
  // libzip compares the checksum when a read reaches the end.
  std::string bytes(status->size + 1, '\0');
  uint64_t size = 0;
  while (int64_t count = zip_fread(file, &bytes[size], bytes.size() - size)) {
    if (count < 0)
      return makeError("{0}", zip_file_strerror(file));
    size += count;
  }
  if (size != status->size)
    return makeError("it is not of the size that the archive states");
  bytes.pop_back();
  return bytes;
}

llvm::Expected<std::string> tile::readArchiveMember(StringRef archive,
                                                    StringRef name) {
  llvm::Expected<ZipArchive> opened = openZip([&](zip_error_t *error) {
    return zip_source_buffer_create(archive.data(), archive.size(),
                                    /*freep=*/0, error);
  });
  if (!opened)
    return addContext(opened.takeError(),
                      "the archive is damaged or cut short");
  llvm::Expected<std::string> bytes =
      readMember(opened->get(), name, archive.size());
  if (!bytes)
    return addContext(bytes.takeError(), name);
  return bytes;
}
