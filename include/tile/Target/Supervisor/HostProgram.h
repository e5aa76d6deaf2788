//===- HostProgram.h - What a tile runs around its program ------*- C++ -*-===//
//
// A host program serves one call of the host, and starts again. Its transfers
// are tables that two run-time routines follow, so its code does not grow with
// the data. A transfer has two lists:
//
//   runs     for each run of equal phases, their count, the address of their
//            piece, and the two words of their request; then a zero
//   ranges   for each range of memory, its words << 18 | its address / 4
//
// A piece is the address of its row, the words that it moves, the number of
// its header words, and those.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_SUPERVISOR_HOSTPROGRAM_H
#define TILE_TARGET_SUPERVISOR_HOSTPROGRAM_H

#include "tile/Target/Supervisor/Emitter.h"
#include "tile/Target/Supervisor/HostRows.h"

#include <map>

namespace tile::host {

/// Whole words of a tile's memory.
struct Range {
  uint32_t address = 0;
  uint32_t bytes = 0;

  bool operator==(const Range &) const = default;
};

/// Consecutive host phases in which a tile does the same.
struct Run {
  uint32_t count = 0;
  /// What it moves in each.
  uint32_t bytes = 0;
  /// The tiles that it owns and that move something.
  ArrayRef<int> targets;
};

/// The code of the routine that follows a transfer's tables, at `address`.
supervisor::Emitter buildTransferRoutine(Direction direction, uint32_t address);

class ProgramBuilder {
public:
  /// No length depends on these.
  struct Addresses {
    uint32_t rows = 0, code = 0;
    /// For the tables that find no room in the runtime's state.
    uint32_t spilledTables = 0;
    /// The supervisor program.
    uint32_t program = 0;
  };

  ProgramBuilder(int physicalTile, uint32_t slot, const Addresses &addresses)
      : tile(physicalTile), slot(slot), addresses(addresses),
        code(addresses.code) {}

  /// Moves the bytes of `ranges`, in order, through the staging area.
  void transfer(Direction direction, ArrayRef<Range> ranges,
                ArrayRef<Run> runs);
  /// Enters a phase of the fabric, or sits it out if `row` is empty.
  void exchange(ArrayRef<uint32_t> row);
  /// Stores the bitwise or of the words of `source` at `destination`.
  void merge(Range source, uint32_t destination);
  /// Clears `status`, which may be empty, and calls the supervisor program.
  void run(Range status);
  /// Skips to endCase unless the call's number is from `first` to `last`.
  void beginCase(uint32_t first, uint32_t last);
  void endCase();
  void finish();

  /// Where the supervisor program returns to.
  uint32_t getResume() const { return resume; }
  /// The code follows the rows, and covers what is fetched beyond them.
  ArrayRef<uint32_t> getRows() const { return rows; }
  ArrayRef<uint32_t> getCode() const { return code.getWords(); }
  /// These start at kHostTablesBegin.
  ArrayRef<uint32_t> getTables() const { return tables; }
  ArrayRef<uint32_t> getSpilledTables() const { return spilledTables; }

private:
  /// These store equal words once, and return their address.
  uint32_t addRow(const std::vector<uint32_t> &words);
  uint32_t addTable(const std::vector<uint32_t> &words);
  uint32_t addPiece(Direction direction, const Run &run);

  int tile;
  uint32_t slot;
  Addresses addresses;
  supervisor::Emitter code;
  std::vector<uint32_t> rows, tables, spilledTables;
  std::map<std::vector<uint32_t>, uint32_t> storedRows, storedTables;
  /// The branches that skip the open cases.
  std::vector<uint32_t> skips;
  uint32_t resume = 0;
};

/// What is known of a tile's calls before its buffers have addresses.
struct Needs {
  int entries = 1;
  bool hasState = false;
  /// Of all entries.
  int64_t outputBytes = 0;
  /// The most ranges that its transfers may list.
  int64_t ranges = 0;
};

/// No less than the rows and code of such a host program take.
int64_t getMostCodeBytes(const Needs &needs);
/// About what it spills of its tables.
int64_t estimateSpilledBytes(const Needs &needs);

} // namespace tile::host

#endif // TILE_TARGET_SUPERVISOR_HOSTPROGRAM_H
