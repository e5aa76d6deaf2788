//===- Engine.h - A compiled law with its state -----------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_ENGINE_ENGINE_H
#define TILE_LIB_UNIVERSE_ENGINE_ENGINE_H

#include "Law/Contract.h"
#include "tile/Universe/Geometry.h"
#include "tile/Universe/RunDirectory.h"

namespace tile::universe {

/// Zeroed memory that costs nothing until it is written, on huge pages where
/// the system has them: random access is otherwise bound by address
/// translation.
class Pages {
public:
  static llvm::Expected<Pages> allocate(size_t bytes);

  char *data() const { return start; }

private:
  std::shared_ptr<void> mapping;
  char *start = nullptr;
};

template <typename T>
MutableArrayRef<char> asBytes(MutableArrayRef<T> values) {
  return {reinterpret_cast<char *>(values.data()), values.size() * sizeof(T)};
}

/// Reads and writes one field of a state, in the dataset's numbering. Elements
/// that the field does not store read as 0.
class Field {
public:
  Field(const oph::FieldLayout &layout, char *state, int64_t carriers)
      : layout(layout), state(state),
        carrierElements(carriers * layout.perCarrier) {}

  int64_t size() const { return carrierElements + layout.screenElements; }
  NpyHeader getHeader() const;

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

  /// Writes values that a run prepares.
  template <typename T>
  llvm::Error write(int64_t first, ArrayRef<T> values) {
    assert(sizeof(T) == layout.elementBytes);
    return writeBytes(first, {reinterpret_cast<const char *>(values.data()),
                              values.size() * sizeof(T)})
               ? llvm::Error::success()
               : getBoundError();
  }

  /// Adds the field to an archive, which must be written before it changes.
  void addTo(NpzWriter &arrays, StringRef name) const;

  /// Sets the field from an array of an archive, or fails the reader.
  void restore(ArrayReader &arrays, StringRef name);

  const oph::FieldLayout &layout;

private:
  /// Returns false, and writes nothing, if the field cannot hold a value.
  bool writeBytes(int64_t first, ArrayRef<char> bytes);
  llvm::Error getBoundError() const;
  bool canHold(int64_t first, ArrayRef<char> bytes) const;
  char *getCarrier(int64_t carrier) const;
  char *getScreenElement(int64_t element) const;
  void readCarriers(int64_t first, int64_t count, char *bytes) const;
  void writeCarrier(int64_t carrier, const char *bytes);

  char *state;
  int64_t carrierElements;
};

/// Some consecutive attempts of a sweep. Each is twice its seam plus its coin.
struct Chunk {
  int32_t getSeam(int32_t position) const { return attempts[position] >> 1; }
  int32_t getCoin(int32_t position) const { return attempts[position] & 1; }

  ArrayRef<uint32_t> attempts;
  int64_t sweep = 0;
  /// The place of the first attempt in its sweep.
  int64_t start = 0;
};

/// Runs attempts on a state, and holds what the latest of them reported.
class Engine {
public:
  static llvm::Expected<Engine> create(const CompiledLaw &law,
                                       const Geometry &geometry, bool twists);

  Field getField(StringRef name) const;

  /// Returns the classes of the faces, or their charges in a closed loop.
  Field getClasses() const;

  /// Sets the fields that the preparation does not leave at 0.
  llvm::Error prepare(const Config &config, ArrayRef<int8_t> loads);

  llvm::Error run(const Chunk &chunk, bool recording);

  /// Returns an event's rows; none if the law was compiled without it.
  template <typename Row>
  ArrayRef<Row> getRows() const {
    ArrayRef<int32_t> words = getWords(Row::kName);
    return {reinterpret_cast<const Row *>(words.data()),
            words.size() * sizeof(int32_t) / sizeof(Row)};
  }
  ArrayRef<int32_t> getWords(const oph::EventLayout &event) const;

  /// Returns each tally's sum since the last call.
  llvm::StringMap<int64_t> takeTallies();

  const CompiledLaw &law;
  const Geometry &geometry;
  const bool twists;

  /// Returns the band of each depth from `firstDepth` on. Only a law that
  /// journals cuts has this table.
  MutableArrayRef<int32_t> getBands() {
    return {getPart<int32_t>(law.interface.bands), oph::kBandTableSize};
  }
  int32_t firstDepth = 0;

private:
  Engine(const CompiledLaw &law, const Geometry &geometry, bool twists);

  ArrayRef<int32_t> getWords(StringRef event) const;

  template <typename T>
  T *getPart(int64_t offset) const {
    return reinterpret_cast<T *>(state.data() + offset);
  }
  int64_t getResult(int64_t index) const {
    return getPart<int64_t>(law.interface.results)[index];
  }

  Pages state;
  std::vector<int64_t> tallies;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_ENGINE_ENGINE_H
