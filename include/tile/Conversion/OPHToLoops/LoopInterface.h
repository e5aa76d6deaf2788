//===- LoopInterface.h - How a run calls a compiled law ---------*- C++ -*-===//

#ifndef TILE_CONVERSION_OPHTOLOOPS_LOOPINTERFACE_H
#define TILE_CONVERSION_OPHTOLOOPS_LOOPINTERFACE_H

#include "tile/Dialect/OPH/IR/Federation.h"

#include <algorithm>
#include <cassert>
#include <optional>
#include <string>
#include <vector>

namespace tile::oph {

constexpr const char *kLoopName = "run_attempts";
constexpr int64_t kCacheLineBytes = 64;

/// The most attempts in one call of the loop.
constexpr int64_t kMaxChunk = 1 << 12;

/// The length of the table that gives the band of each depth. Depths outside
/// it get its last entry.
constexpr int64_t kBandTableSize = 1 << 18;

/// The generated loop. An attempt is twice its seam plus its coin. The faces of
/// `glue` are plaquette numbers. Threads may share a `state` while their
/// attempts commute; each has a `scratch` of its own.
using LoopFunction = void (*)(void *state, void *scratch, const SeamSites *glue,
                              const uint32_t *attempts, int64_t count,
                              int32_t firstDepth, int32_t recording);

/// Records of `stride` bytes, from byte `base` of the state on.
struct RecordArray {
  int64_t base = 0;
  int64_t stride = 0;
};

/// Where a field lies. Its elements are numbered as the dataset does it: each
/// carrier's in turn, then those of the plaquettes or glue seams.
struct FieldLayout {
  std::string name;
  std::optional<int64_t> bound;
  int elementBytes = 0;

  /// The numbers that each carrier takes up, whether it stores them or not.
  int perCarrier = 0;
  std::optional<RecordArray> carriers;
  int offset = 0;
  /// If not 0, a carrier's elements share one word, at this many bits each.
  int bits = 0;

  int64_t screenElements = 0;
  RecordArray screen;
  int screenOffset = 0;
};

/// The rows of one event, which start at `rows[firstWord]`.
struct EventLayout {
  std::string name;
  /// The words that follow the attempt's position in a row.
  std::vector<std::string> columns;
  int64_t firstWord = 0;
  int rowWords = 0;
  /// `results[result]` counts the words written.
  int result = 0;
};

/// A row of the journal starts with these words. The start of the carrier's hot
/// record follows, which holds the fields in cuts.
struct JournalHeader {
  int32_t carrier, oldBand, newBand;
};

/// All that the caller of a compiled law needs to know of it.
struct LoopInterface {
  /// `results[kFaultResult]` is 0, or 1 + the index in `faults` of the first
  /// requirement that failed. Its attempt's position follows, then the tallies.
  static constexpr int kFaultResult = 0;
  static constexpr int kFaultPositionResult = 1;
  static constexpr int kFirstTallyResult = 2;

  /// Returns a field that the law has.
  const FieldLayout &getField(std::string_view name) const {
    auto found = std::ranges::find(fields, name, &FieldLayout::name);
    assert(found != fields.end() && "the law has no such field");
    return *found;
  }

  /// Attempts commute unless they share a port or, if this is set, a plaquette.
  bool ordersByPlaquette = false;

  int64_t stateBytes = 0, scratchBytes = 0;
  /// A byte offset in the state. The caller fills these int32_t: entry i is the
  /// band of depth `firstDepth + i`.
  int64_t bands = 0;
  /// Byte offsets in the scratch. Each call sets the int64_t `results`, fills
  /// the int32_t `rows` anew, and copies its constants to `tables`.
  int64_t results = 0, tables = 0, rows = 0;

  RecordArray hot, cold, plaquettes, glueSeams;
  std::vector<FieldLayout> fields;

  std::vector<std::string> tallies;
  std::vector<EventLayout> events;
  std::optional<EventLayout> journal;
  /// The field that holds each carrier's band, if there is a journal.
  std::string bandField;
  std::vector<std::string> faults;
  int numResults = 0;
  int64_t rowWords = 0;
};

} // namespace tile::oph

#endif // TILE_CONVERSION_OPHTOLOOPS_LOOPINTERFACE_H
