//===- HostExchange.h - The calls that a host makes -------------*- C++ -*-===//
//
// A loader moves bytes between one file and its pages for each direction of a
// call, and the tiles between those pages and their memory. See docs/host.md.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PACKAGE_HOSTEXCHANGE_H
#define TILE_PACKAGE_HOSTEXCHANGE_H

#include <cstdint>
#include <string>
#include <vector>

namespace tile {

/// Packets see the pages laid end to end, in the order of attachment.
struct HostPage {
  uint32_t index = 0;
  uint64_t size = 0;

  bool operator==(const HostPage &) const = default;
};

/// A range of a call's file, and where the host copies it to or from.
struct HostSlice {
  uint32_t page = 0;
  uint64_t pageOffset = 0;
  uint64_t fileOffset = 0;
  uint64_t size = 0;

  bool operator==(const HostSlice &) const = default;
};

/// What a range of a call's file holds.
struct FilePart {
  enum class Kind : uint8_t {
    /// HostCall::number, as a little-endian word.
    Number,
    /// The packed file of a binding.
    Input,
    Output,
    Weight,
    State,
    /// The status of each of Package::tiles that has one, in their order.
    Status,
    /// Words that are all zero unless some tile's status is not.
    FaultFlags
  };

  Kind kind = Kind::Number;
  /// For a binding, its index in the package's list of that kind.
  uint32_t index = 0;
  uint64_t offset = 0;
  uint64_t size = 0;

  bool operator==(const FilePart &) const = default;
};

/// One direction of a call.
struct HostFile {
  /// Back to back from offset 0.
  std::vector<FilePart> parts;
  std::vector<HostSlice> slices;
  /// For each batch, the number of slices in it and in those before it.
  std::vector<uint32_t> batchEnds;

  uint64_t getSize() const {
    return parts.empty() ? 0 : parts.back().offset + parts.back().size;
  }
  bool operator==(const HostFile &) const = default;
};

struct HostCall {
  enum class Kind : uint8_t {
    /// Runs an entry point, or one pass of its batch.
    Run,
    /// Uploads all weights.
    Initialize,
    WriteState,
    ReadState,
    /// Fetches the status of the last run.
    ReadStatus
  };

  /// What the loader's command line calls it.
  std::string name;
  Kind kind = Kind::Run;
  /// Tells the tiles which call this is. That of a run is its index in
  /// Package::entries.
  uint32_t number = 0;
  /// The host's steps, two for each batch.
  uint32_t phases = 0;
  HostFile input, output;

  bool operator==(const HostCall &) const = default;
};

struct HostExchange {
  /// The mark that lets the boot loader start the tiles.
  uint32_t startupMark = 0;
  /// Where the loader writes a word that no tile reads.
  uint32_t commandPage = 0;
  uint64_t commandOffset = 0;
  std::vector<HostPage> pages;
  std::vector<uint32_t> attachOrder;
  /// They may be made in any order, and any number of times.
  std::vector<HostCall> calls;

  /// Null if there is no such call. `entry` matters only for a run.
  const HostCall *findCall(HostCall::Kind kind, uint32_t entry = 0) const {
    for (const HostCall &call : calls)
      if (call.kind == kind &&
          (kind != HostCall::Kind::Run || call.number == entry))
        return &call;
    return nullptr;
  }

  bool operator==(const HostExchange &) const = default;
};

} // namespace tile

#endif // TILE_PACKAGE_HOSTEXCHANGE_H
