//===- DeflatePieces.cpp - A deflate stream for several threads -----------===//

#include "DeflatePieces.h"

#include "LiteralCode.h"

#include "llvm/Support/EndianStream.h"
#include "llvm/Support/MathExtras.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

using namespace tile;
namespace endian = llvm::support::endian;

/// ISA-L 2.30's main loop, when it starts without history, hashes the stream's
/// address in place of the third byte, so its output varies from run to run.
/// This many bytes, flushed first, give it a history without entering that
/// loop.
constexpr size_t kLeadingBytes = 16;

/// Up to here a table of codes costs more than it saves.
constexpr size_t kMostStoredBytes = 128;

/// A piece of at least four times this length is judged by that much of it.
constexpr size_t kTrialBytes = 4 << 10;

/// How much larger a piece may get for being coded without matches.
constexpr double kMostGrowth = 1.2;

/// ISA-L writes to no input, but does not declare that.
static uint8_t *getBytes(ArrayRef<char> bytes) {
  return reinterpret_cast<uint8_t *>(const_cast<char *>(bytes.data()));
}

Checksum Checksum::of(ArrayRef<char> bytes) {
  return {crc32_gzip_refl(0, getBytes(bytes), bytes.size()), bytes.size()};
}

void Checksum::append(const Checksum &next) {
  value = crc32_combine(value, next.value, next.numBytes);
  numBytes += next.numBytes;
}

static std::string storePiece(ArrayRef<char> plain, bool isLast) {
  std::string block = {static_cast<char>(isLast), 0, 0, 0, 0};
  endian::write16le(&block[1], plain.size());
  endian::write16le(&block[3], ~plain.size());
  return block.append(plain.begin(), plain.end());
}

static std::string deflateWithMatches(ArrayRef<char> plain, bool isLast) {
  struct Workspace {
    isal_zstream stream;
    uint8_t scratch[ISAL_DEF_LVL2_DEFAULT], output[2 * kPieceBytes];
  };
  thread_local auto space = std::make_unique_for_overwrite<Workspace>();
  isal_zstream &stream = space->stream;
  isal_deflate_init(&stream);
  stream.level = 2;
  stream.level_buf = space->scratch;
  stream.level_buf_size = sizeof(space->scratch);
  stream.next_in = getBytes(plain);
  stream.next_out = space->output;
  stream.avail_out = sizeof(space->output);
  auto deflateNext = [&](size_t bytes, int flush) {
    stream.avail_in = bytes;
    stream.flush = flush;
    stream.end_of_stream = flush == NO_FLUSH;
    [[maybe_unused]] int status = isal_deflate(&stream);
    assert(status == COMP_OK && stream.avail_in == 0 && stream.avail_out > 0 &&
           "the output has room for stored blocks");
  };
  deflateNext(kLeadingBytes, SYNC_FLUSH);
  deflateNext(plain.size() - kLeadingBytes, isLast ? NO_FLUSH : FULL_FLUSH);
  return {reinterpret_cast<char *>(space->output), stream.total_out};
}

std::string tile::deflatePiece(ArrayRef<char> plain, bool isLast) {
  if (plain.size() <= kMostStoredBytes)
    return storePiece(plain, isLast);
  if (plain.size() < 4 * kTrialBytes)
    return deflateWithMatches(plain, isLast);
  LiteralCode code(plain);
  ArrayRef<char> trial = plain.slice(plain.size() / 2, kTrialBytes);
  if (code.countBytes(trial) >
      kMostGrowth * deflateWithMatches(trial, /*isLast=*/true).size())
    return deflateWithMatches(plain, isLast);
  return code.encode(plain, isLast);
}

bool tile::inflatePieces(ArrayRef<char> deflated, MutableArrayRef<char> plain) {
  thread_local auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  state->next_in = getBytes(deflated);
  state->avail_in = deflated.size();
  state->next_out = getBytes(plain);
  state->avail_out = plain.size();
  int status = isal_inflate_stateless(state.get());
  // Only a stream's last piece ends with a final block.
  return (status == ISAL_DECOMP_OK || status == ISAL_END_INPUT) &&
         state->avail_out == 0;
}

std::optional<PieceIndex> PieceIndex::decode(StringRef field,
                                             uint64_t plainBytes,
                                             uint64_t deflatedBytes) {
  std::vector<uint32_t> words;
  for (; field.size() >= sizeof(uint32_t);
       field = field.drop_front(sizeof(uint32_t)))
    words.push_back(endian::read32le(field.data()));
  if (words.size() < 2 || words[0] > plainBytes || words[1] == 0)
    return std::nullopt;
  PieceIndex index{words[0], words[1], {words.begin() + 2, words.end()}};
  uint64_t numSpans =
      1 + llvm::divideCeil(plainBytes - index.headerBytes, index.spanBytes);
  if (index.deflatedSizes.size() != numSpans ||
      llvm::sum_of(index.deflatedSizes, uint64_t{0}) != deflatedBytes)
    return std::nullopt;
  return index;
}

std::string PieceIndex::encode() const {
  std::string field;
  llvm::raw_string_ostream stream(field);
  endian::Writer words(stream, llvm::endianness::little);
  words.write(headerBytes);
  words.write(spanBytes);
  words.write(ArrayRef(deflatedSizes));
  return field;
}
