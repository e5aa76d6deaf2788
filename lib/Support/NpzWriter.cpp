//===- NpzWriter.cpp - Writes NumPy's .npz archives -----------------------===//

#include "DeflatePieces.h"
#include "ZipWriter.h"

#include "tile/Support/Failures.h"
#include "tile/Support/File.h"
#include "tile/Support/Npz.h"
#include "tile/Support/Parallel.h"

#include "llvm/Support/MathExtras.h"

#include <cstring>
#include <deque>
#include <future>

using namespace tile;

/// How many pieces may be made before their turn to be written.
constexpr size_t kPiecesAheadPerThread = 8;

/// A smaller array is inflated too quickly to need an index.
constexpr int64_t kLeastIndexedBytes = 16 << 10;

namespace {

struct Piece {
  std::string deflated;
  Checksum checksum;
};

} // namespace

static int64_t countPieces(const NpzWriter::Member &member) {
  return llvm::divideCeil(member.header.getNumBytes(), kPieceBytes);
}

static Piece makePiece(const NpzWriter::Member &member, int64_t index) {
  thread_local std::vector<char> buffer(kPieceBytes);
  int64_t offset = index * kPieceBytes;
  auto plain =
      MutableArrayRef(buffer).take_front(member.header.getNumBytes() - offset);
  member.producer(offset / member.header.type.bytes, plain);
  return {deflatePiece(plain, /*isLast=*/index + 1 == countPieces(member)),
          Checksum::of(plain)};
}

namespace {

/// Hands out the pieces of all members in order, while the thread pool makes
/// the next ones.
class PieceQueue {
public:
  explicit PieceQueue(ArrayRef<NpzWriter::Member> members) : members(members) {}

  Piece take() {
    size_t ahead =
        getParallelism() > 1 ? kPiecesAheadPerThread * getParallelism() : 1;
    while (started.size() < ahead && !members.empty())
      startNext();
    checkInterrupt();
    while (started.front().wait_for(std::chrono::seconds(0)) !=
               std::future_status::ready &&
           tasks.runNext())
      ;
    Piece piece = started.front().get();
    started.pop_front();
    return piece;
  }

private:
  void startNext() {
    if (nextPiece == countPieces(members.front())) {
      members = members.drop_front();
      nextPiece = 0;
      return;
    }
    std::packaged_task<Piece()> task(
        [&member = members.front(), index = nextPiece++] {
          return makePiece(member, index);
        });
    started.push_back(task.get_future());
    tasks.spawn(std::move(task));
  }

  ArrayRef<NpzWriter::Member> members;
  int64_t nextPiece = 0;
  std::deque<std::future<Piece>> started;
  TaskGroup tasks;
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

static void writeMember(const NpzWriter::Member &member, PieceQueue &pieces,
                        ZipWriter &archive, llvm::raw_ostream &stream) {
  std::string text = member.header.encode();
  ArrayRef<char> header(text.data(), text.size());
  int64_t numBytes = member.header.getNumBytes();
  int64_t numPieces = countPieces(member);
  int64_t piecesPerSpan = 1 + numPieces / PieceIndex::kMostSpans;
  PieceIndex index;
  index.headerBytes = header.size();
  index.spanBytes = piecesPerSpan * kPieceBytes;
  Checksum checksum;
  auto write = [&](const Piece &piece, bool beginsSpan) {
    if (beginsSpan)
      index.deflatedSizes.push_back(0);
    index.deflatedSizes.back() += piece.deflated.size();
    checksum.append(piece.checksum);
    stream << piece.deflated;
  };

  archive.beginMember(member.name + ".npy", header.size() + numBytes);
  write({deflatePiece(header, /*isLast=*/numPieces == 0), Checksum::of(header)},
        /*beginsSpan=*/true);
  for (int64_t i = 0; i < numPieces; ++i)
    write(pieces.take(), /*beginsSpan=*/i % piecesPerSpan == 0);
  archive.endMember(checksum.value, PieceIndex::kExtraId,
                    numBytes < kLeastIndexedBytes ? "" : index.encode());
}

void NpzWriter::write(llvm::raw_ostream &stream) const {
  ZipWriter archive(stream);
  PieceQueue pieces(members);
  for (const Member &member : members)
    writeMember(member, pieces, archive, stream);
  archive.finish();
}

llvm::Error NpzWriter::write(StringRef path) const {
  return writeFile(path, [&](llvm::raw_ostream &stream) { write(stream); });
}
