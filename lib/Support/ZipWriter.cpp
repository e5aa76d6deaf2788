//===- ZipWriter.cpp - Streams a ZIP archive ------------------------------===//
//
// The records are those of PKWARE's APPNOTE.TXT, sections 4.3 and 4.5.3.
//
//===----------------------------------------------------------------------===//

#include "ZipWriter.h"

#include "llvm/Support/EndianStream.h"

using namespace tile;

constexpr uint32_t kLocalHeader = 0x04034b50, kDataDescriptor = 0x08074b50,
                   kCentralHeader = 0x02014b50, kEnd = 0x06054b50,
                   kWideEnd = 0x06064b50, kWideEndLocator = 0x07064b50;
constexpr uint16_t kPlainVersion = 20, kWideVersion = 45, kOnUnix = 3 << 8;
constexpr uint16_t kSizesFollow = 1 << 3, kUtf8Name = 1 << 11, kStore = 0,
                   kDeflate = 8;
constexpr uint16_t kWideExtraId = 1;
/// 1 January 1980, as NumPy writes it.
constexpr uint16_t kDate = 0x21;
constexpr uint32_t kReadableFile = 0100644U << 16;

/// A local header must say if sizes are wide before the deflated one is known.
constexpr uint64_t kMostNarrowBytes = INT32_MAX;

/// Writes each value as a little-endian `T`.
template <typename T, typename... Values>
static void put(llvm::raw_ostream &stream, Values... values) {
  (llvm::support::endian::write(stream, static_cast<T>(values),
                                llvm::endianness::little),
   ...);
}

static void putMethod(llvm::raw_ostream &stream, bool isWide, bool isDeflated) {
  put<uint16_t>(stream, isWide ? kWideVersion : kPlainVersion,
                kSizesFollow | kUtf8Name, isDeflated ? kDeflate : kStore,
                /*time=*/0, kDate);
}

void ZipWriter::beginMember(StringRef name, uint64_t plainBytes) {
  this->name = name;
  this->plainBytes = plainBytes;
  headerOffset = tell();
  isWide = std::max(plainBytes, headerOffset) > kMostNarrowBytes;
  uint32_t unknown = isWide ? UINT32_MAX : 0;
  put<uint32_t>(stream, kLocalHeader);
  putMethod(stream, isWide, isDeflated);
  put<uint32_t>(stream, /*checksum=*/0, unknown, unknown);
  put<uint16_t>(stream, name.size(), isWide ? 20 : 0);
  stream << name;
  if (isWide) {
    put<uint16_t>(stream, kWideExtraId, 16);
    put<uint64_t>(stream, 0, 0);
  }
  dataOffset = tell();
}

void ZipWriter::endMember(uint32_t checksum, uint16_t extraId,
                          StringRef extra) {
  uint64_t deflatedBytes = tell() - dataOffset;
  std::string extras;
  llvm::raw_string_ostream fields(extras), entry(directory);
  put<uint32_t>(stream, kDataDescriptor, checksum);
  if (isWide) {
    put<uint64_t>(stream, deflatedBytes, plainBytes);
    put<uint16_t>(fields, kWideExtraId, 24);
    put<uint64_t>(fields, plainBytes, deflatedBytes, headerOffset);
  } else {
    put<uint32_t>(stream, deflatedBytes, plainBytes);
  }
  if (!extra.empty()) {
    put<uint16_t>(fields, extraId, extra.size());
    fields << extra;
  }
  assert(extras.size() <= UINT16_MAX && "the extra field is too long");

  auto narrow = [&](uint64_t value) { return isWide ? UINT32_MAX : value; };
  put<uint32_t>(entry, kCentralHeader);
  put<uint16_t>(entry, kOnUnix | kWideVersion);
  putMethod(entry, isWide, isDeflated);
  put<uint32_t>(entry, checksum, narrow(deflatedBytes), narrow(plainBytes));
  put<uint16_t>(entry, name.size(), extras.size(), /*comment=*/0, /*disk=*/0,
                /*attributes=*/0);
  put<uint32_t>(entry, kReadableFile, narrow(headerOffset));
  entry << name << extras;
  ++numMembers;
}

void ZipWriter::finish() {
  uint64_t offset = tell();
  stream << directory;
  bool isEndWide = tell() > kMostNarrowBytes || numMembers >= UINT16_MAX;
  if (isEndWide) {
    uint64_t wideEnd = tell();
    put<uint32_t>(stream, kWideEnd);
    put<uint64_t>(stream, /*bytesLeft=*/44);
    put<uint16_t>(stream, kWideVersion, kWideVersion);
    put<uint32_t>(stream, /*disk=*/0, /*firstDisk=*/0);
    put<uint64_t>(stream, numMembers, numMembers, directory.size(), offset);
    put<uint32_t>(stream, kWideEndLocator, /*disk=*/0);
    put<uint64_t>(stream, wideEnd);
    put<uint32_t>(stream, /*disks=*/1);
  }
  auto narrow = [&](uint64_t value) { return isEndWide ? UINT64_MAX : value; };
  put<uint32_t>(stream, kEnd);
  put<uint16_t>(stream, /*disk=*/0, /*firstDisk=*/0, narrow(numMembers),
                narrow(numMembers));
  put<uint32_t>(stream, narrow(directory.size()), narrow(offset));
  put<uint16_t>(stream, /*comment=*/0);
}
