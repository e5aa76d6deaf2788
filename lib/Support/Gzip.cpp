//===- Gzip.cpp - Data in the gzip format ---------------------------------===//

#include "tile/Support/Gzip.h"

#include "tile/Support/Error.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/raw_ostream.h"

#define ZLIB_CONST
#include <zlib.h>

using namespace tile;

/// Adding 16 to the window size selects the gzip wrapper.
constexpr int kGzipWindowBits = MAX_WBITS + 16;
constexpr size_t kChunkBytes = 1 << 16;
constexpr size_t kMaxGunzippedBytes = size_t(1) << 30;

/// Moves a chunk of `input` to `stream`, if that has used up its last one.
static void feed(z_stream &stream, StringRef &input) {
  if (stream.avail_in != 0)
    return;
  stream.next_in = input.bytes_begin();
  stream.avail_in = std::min(input.size(), kChunkBytes);
  input = input.drop_front(stream.avail_in);
}

bool tile::isGzip(StringRef bytes) { return bytes.starts_with("\x1F\x8B"); }

void tile::gzip(StringRef data, llvm::raw_ostream &os) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindowBits,
                   MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
    llvm::report_bad_alloc_error("cannot start to compress");
  std::string chunk(kChunkBytes, 0);
  for (int status = Z_OK; status == Z_OK;) {
    feed(stream, data);
    stream.next_out = reinterpret_cast<Bytef *>(chunk.data());
    stream.avail_out = chunk.size();
    status = deflate(&stream, data.empty() ? Z_FINISH : Z_NO_FLUSH);
    os.write(chunk.data(), chunk.size() - stream.avail_out);
  }
  deflateEnd(&stream);
}

static llvm::Error inflateChunks(StringRef compressed,
                                 llvm::function_ref<void(StringRef)> take) {
  z_stream stream{};
  if (inflateInit2(&stream, kGzipWindowBits) != Z_OK)
    llvm::report_bad_alloc_error("cannot start to decompress");
  llvm::scope_exit release([&] { inflateEnd(&stream); });
  std::string chunk(kChunkBytes, 0);
  for (size_t size = 0;;) {
    feed(stream, compressed);
    stream.next_out = reinterpret_cast<Bytef *>(chunk.data());
    stream.avail_out = chunk.size();
    int status = inflate(&stream, Z_NO_FLUSH);
    StringRef inflated = StringRef(chunk).drop_back(stream.avail_out);
    size += inflated.size();
    if (size > kMaxGunzippedBytes)
      return makeError("it holds more than 1 GiB");
    take(inflated);
    if (status == Z_OK)
      continue;
    if (status != Z_STREAM_END)
      return makeError("not a whole gzip file: {0}",
                       stream.msg ? stream.msg : "it ends too soon");
    if (stream.avail_in == 0 && compressed.empty())
      return llvm::Error::success();
    // Files that were joined end to end are one file.
    inflateReset(&stream);
  }
}

llvm::Expected<std::string> tile::gunzip(StringRef compressed) {
  // Measured first, so that a file past the limit takes no memory.
  size_t size = 0;
  if (llvm::Error error = inflateChunks(
          compressed, [&](StringRef chunk) { size += chunk.size(); }))
    return error;
  std::string data;
  data.reserve(size);
  if (auto error =
          inflateChunks(compressed, [&](StringRef chunk) { data += chunk; }))
    return error;
  return data;
}
