//===- Field.h - A field, wherever its elements are -------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_ENGINE_FIELD_H
#define TILE_LIB_UNIVERSE_ENGINE_FIELD_H

#include "Interval.h"
#include "tile/Conversion/OPHToLoops/LoopInterface.h"
#include "tile/Universe/ArrayReader.h"

namespace tile::universe {

class Shares;

/// Names a field, as it is now or on an open cut.
struct FieldKey {
  static constexpr int32_t kNow = -1;

  /// The place in the law's fields.
  int32_t index = 0;
  int32_t cut = kNow;
};

template <typename T>
MutableArrayRef<char> asBytes(MutableArrayRef<T> values) {
  return {reinterpret_cast<char *>(values.data()), values.size() * sizeof(T)};
}

/// Reads and writes one field of a state, in the dataset's numbering, on the
/// ranks that hold it. Elements that the field does not store read as 0.
class Field {
public:
  Field(Shares &shares, FieldKey key);

  int64_t size() const { return carrierElements + layout.screenElements; }
  NpyHeader getHeader() const;

  /// Any threads may read at once.
  void readBytes(int64_t first, MutableArrayRef<char> bytes) const;

  template <typename T>
  void read(int64_t first, MutableArrayRef<T> values) const {
    assert(sizeof(T) == layout.elementBytes);
    readBytes(first, asBytes(values));
  }

  /// Returns the elements from `first` to the end.
  template <typename T>
  std::vector<T> readFrom(int64_t first = 0) const {
    std::vector<T> values(size() - first);
    read<T>(first, values);
    return values;
  }

  /// Writes values that a run prepares, for whole carriers.
  template <typename T>
  llvm::Error write(int64_t first, ArrayRef<T> values) {
    assert(sizeof(T) == layout.elementBytes);
    return writeBytes(first, {reinterpret_cast<const char *>(values.data()),
                              values.size() * sizeof(T)})
               ? llvm::Error::success()
               : getBoundError();
  }

  /// Returns false if the field cannot hold a value, and then writes only part.
  bool writeBytes(int64_t first, ArrayRef<char> bytes);

  /// Adds the field to an archive, which must be written before it changes.
  void addTo(NpzWriter &arrays, StringRef name) const;

  /// Sets the field from an array of an archive, or fails the reader.
  void restore(ArrayReader &arrays, StringRef name);

  const oph::FieldLayout &layout;

private:
  static constexpr int kAllRanks = -1;

  /// Calls `visit(rank, elements)` for pieces of `count` elements from `first`
  /// on, on all threads. Those on the screen have `kAllRanks`.
  void forEachPiece(int64_t first, int64_t count,
                    function_ref<void(int, Interval)> visit) const;

  llvm::Error getBoundError() const;
  bool canHold(int64_t first, ArrayRef<char> bytes) const;

  Shares &shares;
  FieldKey key;
  int64_t carrierElements;
};

/// A field's elements from `first` on.
struct FieldTail {
  Field field;
  int64_t first = 0;
};

/// Sets fields from an array that holds them one after the other, a part at a
/// time, or fails the reader.
void restoreJoined(ArrayReader &arrays, StringRef name, const NpyHeader &header,
                   MutableArrayRef<FieldTail> tails);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_ENGINE_FIELD_H
