//===- NpzWriter.cpp - Writes NumPy's .npz archives -----------------------===//

#include "ZipLock.h"

#include "tile/Support/Error.h"
#include "tile/Support/Npz.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Parallel.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zip.h>
#include <zlib.h>

#include <cstring>
#include <deque>

using namespace tile;

constexpr int64_t pieceBytes = 256 << 10;
constexpr int64_t piecesPerBatch = 8;

/// ISA-L 2.30's main loop, when it starts without history, hashes the stream's
/// address in place of the third byte, so its output varies from run to run.
/// This many bytes, flushed first, give it a history without entering that
/// loop.
constexpr size_t leadingBytes = 16;

namespace {

/// Deflate blocks that depend on no earlier ones, so that pieces made on
/// different threads join into one stream.
struct Piece {
  std::vector<uint8_t> deflated;
  uint32_t checksum = 0;
  size_t plainBytes = 0;
};

} // namespace

static Piece deflatePiece(MutableArrayRef<char> plain, bool isLast) {
  thread_local std::vector<uint8_t> scratch(ISAL_DEF_LVL2_DEFAULT);
  thread_local std::vector<uint8_t> output(2 * pieceBytes);
  thread_local auto stream = std::make_unique<isal_zstream>();
  auto *input = reinterpret_cast<uint8_t *>(plain.data());
  isal_deflate_init(stream.get());
  stream->level = 2;
  stream->level_buf = scratch.data();
  stream->level_buf_size = scratch.size();
  stream->next_in = input;
  stream->next_out = output.data();
  stream->avail_out = output.size();
  auto deflateNext = [&](size_t bytes, int flush) {
    stream->avail_in = bytes;
    stream->flush = flush;
    stream->end_of_stream = flush == NO_FLUSH;
    [[maybe_unused]] int status = isal_deflate(stream.get());
    assert(status == COMP_OK && stream->avail_in == 0 &&
           stream->avail_out > 0 && "the output has room for stored blocks");
  };
  size_t leading = std::min(leadingBytes, plain.size());
  deflateNext(leading, SYNC_FLUSH);
  deflateNext(plain.size() - leading, isLast ? NO_FLUSH : FULL_FLUSH);
  return {{output.data(), stream->next_out},
          crc32_gzip_refl(0, input, plain.size()),
          plain.size()};
}

namespace {

/// Serves libzip one array as a finished deflate stream. Piece 0 is the header.
class DeflatedSource {
public:
  DeflatedSource(const NpyHeader &header, const NpzWriter::Producer &producer)
      : header(header), producer(producer), prefix(header.encode()),
        numPieces(1 + llvm::divideCeil(header.getNumBytes(), pieceBytes)) {}

  static zip_int64_t serve(void *self, void *data, zip_uint64_t size,
                           zip_source_cmd_t command) {
    auto &source = *static_cast<DeflatedSource *>(self);
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
      return ZIP_SOURCE_SUPPORTS_READABLE;
    case ZIP_SOURCE_READ:
      return source.read({static_cast<uint8_t *>(data), size});
    case ZIP_SOURCE_STAT:
      source.describe(*static_cast<zip_stat_t *>(data));
      return sizeof(zip_stat_t);
    default:
      return 0;
    }
  }

private:
  void describe(zip_stat_t &status) const {
    zip_stat_init(&status);
    status.valid = ZIP_STAT_SIZE | ZIP_STAT_COMP_METHOD | ZIP_STAT_CRC;
    status.size = prefix.size() + header.getNumBytes();
    status.comp_method = ZIP_CM_DEFLATE;
    status.crc = checksum;
  }

  size_t read(MutableArrayRef<uint8_t> target) {
    if (unread.empty())
      deflateBatch();
    size_t count = std::min(target.size(), unread.size());
    std::copy_n(unread.begin(), count, target.begin());
    unread = unread.drop_front(count);
    return count;
  }

  void deflateBatch() {
    std::vector<Piece> pieces(std::min(piecesPerBatch, numPieces - nextPiece));
    llvm::parallelFor(0, pieces.size(),
                      [&](size_t i) { pieces[i] = makePiece(nextPiece + i); });
    nextPiece += pieces.size();
    batch = std::vector<uint8_t>();
    for (const Piece &piece : pieces) {
      batch.insert(batch.end(), piece.deflated.begin(), piece.deflated.end());
      checksum = crc32_combine(checksum, piece.checksum, piece.plainBytes);
    }
    unread = batch;
  }

  Piece makePiece(int64_t index) {
    bool isLast = index + 1 == numPieces;
    if (index == 0)
      return deflatePiece({prefix.data(), prefix.size()}, isLast);
    thread_local std::vector<char> buffer(pieceBytes);
    int64_t offset = (index - 1) * pieceBytes;
    auto plain =
        MutableArrayRef(buffer).take_front(header.getNumBytes() - offset);
    producer(offset / header.type.bytes, plain);
    return deflatePiece(plain, isLast);
  }

  const NpyHeader &header;
  const NpzWriter::Producer &producer;
  std::string prefix;
  int64_t numPieces;
  int64_t nextPiece = 0;
  uint32_t checksum = 0;
  std::vector<uint8_t> batch;
  ArrayRef<uint8_t> unread;
};

} // namespace

void NpzWriter::add(StringRef name, NpyHeader header, Producer producer) {
  members.push_back({name.str(), std::move(header), std::move(producer)});
}

void NpzWriter::addBorrowed(StringRef name, NpyHeader header,
                            const void *elements) {
  size_t width = header.type.bytes;
  add(name, std::move(header), [=](int64_t first, MutableArrayRef<char> bytes) {
    std::memcpy(bytes.data(),
                static_cast<const char *>(elements) + first * width,
                bytes.size());
  });
}

static bool addEntry(zip *archive, const std::string &name,
                     DeflatedSource &data) {
  zip_source_t *source =
      zip_source_function(archive, DeflatedSource::serve, &data);
  int64_t index =
      zip_file_add(archive, (name + ".npy").c_str(), source, ZIP_FL_ENC_UTF_8);
  if (index < 0) {
    zip_source_free(source);
    return false;
  }
  // Midnight of 1 January 1980, as NumPy writes it.
  return zip_file_set_dostime(archive, index, 0, 0x21, 0) == 0;
}

llvm::Error NpzWriter::write(StringRef path) const {
  assert(!members.empty() && "libzip writes no empty archive");
  int code = 0;
  std::unique_lock lock(zipOpening);
  zip *archive = zip_open(path.str().c_str(), ZIP_CREATE | ZIP_TRUNCATE, &code);
  lock.unlock();
  if (!archive) {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    llvm::scope_exit release([&] { zip_error_fini(&error); });
    return makeError("{0}: {1}", path, zip_error_strerror(&error));
  }
  std::deque<DeflatedSource> sources;
  bool added = llvm::all_of(members, [&](const Member &member) {
    return addEntry(archive, member.name,
                    sources.emplace_back(member.header, member.producer));
  });
  if (added && zip_close(archive) == 0)
    return llvm::Error::success();
  llvm::scope_exit discard([&] { zip_discard(archive); });
  return makeError("{0}: {1}", path, zip_strerror(archive));
}
