//===- NpzReader.cpp - Reads NumPy's .npz archives ------------------------===//

#include "DeflatePieces.h"
#include "Libzip.h"

#include "tile/Support/Error.h"
#include "tile/Support/Npz.h"
#include "tile/Support/Parallel.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

using namespace tile;

constexpr int64_t kMostMembers = 1 << 16;

NpzReader::NpzReader(StringRef path, uint64_t archiveBytes)
    : path(path), archiveBytes(archiveBytes), archive(nullptr, zip_discard) {}

llvm::Error NpzReader::load() {
  auto create = [&](zip_error_t *error) {
    return buffer ? zip_source_buffer_create(buffer->getBufferStart(),
                                             archiveBytes,
                                             /*freep=*/0, error)
                  : zip_source_file_create(path.c_str(), 0, -1, error);
  };
  if (llvm::Error error = openZip(create).moveInto(archive))
    return addContext(std::move(error), path);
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

static llvm::Error readExactly(zip_file_t *file, MutableArrayRef<char> bytes) {
  while (!bytes.empty()) {
    int64_t count = zip_fread(file, bytes.data(), bytes.size());
    if (count <= 0)
      return makeError("{0}", count ? zip_file_strerror(file)
                                    : "the data is cut short");
    bytes = bytes.drop_front(count);
  }
  return llvm::Error::success();
}

namespace {

/// Inflates a member that has an index, several spans at a time.
class SpanReader {
public:
  /// `file` gives the deflated bytes.
  SpanReader(zip_file_t *file, const PieceIndex &index, uint64_t plainBytes)
      : file(file), index(index), bytesLeft(plainBytes) {}

  llvm::Error read(MutableArrayRef<char> bytes) {
    while (!bytes.empty()) {
      size_t count = std::min(bytes.size(), unread.size());
      std::copy_n(unread.begin(), count, bytes.begin());
      unread = unread.drop_front(count);
      bytes = bytes.drop_front(count);
      if (llvm::Error error = inflateBatch(bytes))
        return error;
    }
    return llvm::Error::success();
  }

  uint32_t getChecksum() const { return checksum.value; }

private:
  struct Span {
    size_t offset, deflatedBytes;
    MutableArrayRef<char> plain;
    std::optional<Checksum> checksum;
  };

  /// Fills and drops the front of `bytes`. A span that reaches past their end
  /// becomes `unread`.
  llvm::Error inflateBatch(MutableArrayRef<char> &bytes) {
    std::vector<Span> spans;
    size_t total = 0;
    while (!bytes.empty() && unread.empty() && total < kMostBatchBytes) {
      assert(bytesLeft > 0 && "the decoder knows the member's size");
      size_t size = std::min<uint64_t>(
          nextSpan == 0 ? index.headerBytes : index.spanBytes, bytesLeft);
      bytesLeft -= size;
      MutableArrayRef<char> plain = bytes.take_front(size);
      if (plain.size() == size) {
        bytes = bytes.drop_front(size);
      } else {
        spare.resize(size);
        unread = plain = spare;
      }
      spans.push_back({total, index.deflatedSizes[nextSpan++], plain});
      total += spans.back().deflatedBytes;
    }
    deflated.resize_for_overwrite(total);
    if (llvm::Error error = readExactly(file, deflated))
      return error;

    auto inflate = [&](Span &span) {
      if (inflatePieces({&deflated.data()[span.offset], span.deflatedBytes},
                        span.plain))
        span.checksum = Checksum::of(span.plain);
    };
    if (spans.size() == 1)
      inflate(spans.front());
    else
      parallelForEach(spans, inflate);
    for (const Span &span : spans) {
      if (!span.checksum)
        return makeError("the deflated data is damaged");
      checksum.append(*span.checksum);
    }
    return llvm::Error::success();
  }

  static constexpr size_t kMostBatchBytes = 16 << 20;

  zip_file_t *file;
  const PieceIndex &index;
  uint64_t bytesLeft;
  size_t nextSpan = 0;
  SmallVector<char, 0> deflated, spare;
  ArrayRef<char> unread;
  Checksum checksum;
};

} // namespace

static std::optional<PieceIndex> findIndex(zip *archive,
                                           const zip_stat_t &status) {
  uint16_t size = 0;
  const uint8_t *field = zip_file_extra_field_get_by_id(
      archive, status.index, PieceIndex::kExtraId, 0, &size, ZIP_FL_CENTRAL);
  if (!field || status.comp_method != ZIP_CM_DEFLATE)
    return std::nullopt;
  return PieceIndex::decode({reinterpret_cast<const char *>(field), size},
                            status.size, status.comp_size);
}

static llvm::Error
readEntry(zip *archive, uint64_t entry, uint64_t archiveBytes,
          uint64_t mostBytes,
          function_ref<llvm::Error(uint64_t, ByteSource)> decode) {
  zip_stat_t status;
  if (llvm::Error error =
          describeMember(archive, entry, archiveBytes, mostBytes)
              .moveInto(status))
    return error;
  std::optional<PieceIndex> index = findIndex(archive, status);
  zip_file_t *file =
      zip_fopen_index(archive, entry, index ? ZIP_FL_COMPRESSED : 0);
  if (!file)
    return makeError("{0}", zip_strerror(archive));
  llvm::scope_exit close([&] { zip_fclose(file); });

  std::optional<SpanReader> spans;
  if (index)
    spans.emplace(file, *index, status.size);
  if (llvm::Error error = decode(status.size, [&](MutableArrayRef<char> bytes) {
        return spans ? spans->read(bytes) : readExactly(file, bytes);
      }))
    return error;
  if (spans && spans->getChecksum() != status.crc)
    return makeError("CRC error");
  // libzip compares the checksum when a read reaches the end.
  char beyond = 0;
  if (zip_fread(file, &beyond, 1) < 0)
    return makeError("{0}", zip_file_strerror(file));
  return llvm::Error::success();
}

llvm::Error
NpzReader::readMember(StringRef name, uint64_t mostBytes,
                      function_ref<llvm::Error(uint64_t, ByteSource)> decode) {
  auto entry = entries.find(name);
  if (entry == entries.end())
    return makeError("{0}: there is no array '{1}'", path, name);
  return addContext(
      readEntry(archive.get(), entry->second, archiveBytes, mostBytes, decode),
      path + ": array '" + name + "'");
}

llvm::Expected<NpyArray> NpzReader::read(StringRef name, uint64_t mostBytes) {
  NpyArray array;
  if (llvm::Error error =
          readMember(name, mostBytes, [&](uint64_t size, ByteSource read) {
            return decodeNpy(size, read).moveInto(array);
          }))
    return error;
  return array;
}

llvm::Error NpzReader::read(StringRef name, NpyConsumer consumer,
                            uint64_t mostBytes) {
  return readMember(name, mostBytes, [&](uint64_t size, ByteSource read) {
    return decodeNpy(size, read, consumer);
  });
}
