//===- ArrayReader.h - Reads arrays of known types --------------*- C++ -*-===//

#ifndef TILE_UNIVERSE_ARRAYREADER_H
#define TILE_UNIVERSE_ARRAYREADER_H

#include "tile/Support/Error.h"
#include "tile/Support/Npz.h"

namespace tile::universe {

/// Reads typed arrays from an archive. After the first failure every read is
/// empty, so a caller may read several and then check once.
class ArrayReader {
public:
  /// Stands for any extent in an expected shape.
  static constexpr int64_t kAny = -1;

  explicit ArrayReader(llvm::Expected<NpzReader> opened);

  std::vector<std::string> getNames() const;
  bool contains(StringRef name) const {
    return archive && archive->contains(name);
  }

  /// From now on, reading one of these names gives the array here.
  void substitute(llvm::StringMap<NpyArray> arrays) {
    substitutes = std::move(arrays);
  }

  NpyArray readAny(StringRef name, uint64_t mostBytes = UINT64_MAX);
  NpyArray read(StringRef name, const NpyHeader &expected);

  /// Calls `consume(first, bytes)` for consecutive parts of an array.
  void readInParts(StringRef name, const NpyHeader &expected,
                   int64_t elementsPerPart,
                   function_ref<void(int64_t, ArrayRef<char>)> consume);

  template <typename T>
  std::vector<T> read(StringRef name, ArrayRef<int64_t> shape = {kAny}) {
    return read(name, {NpyType::of<T>(), SmallVector<int64_t, 4>(shape)})
        .template getValues<T>()
        .vec();
  }

  /// Reads an array whose values must lie from `least` to `greatest`.
  template <typename T>
  std::vector<T> readWithin(StringRef name, ArrayRef<int64_t> shape,
                            int64_t least, int64_t greatest) {
    std::vector<T> values = read<T>(name, shape);
    if (llvm::all_of(values, [&](T x) { return least <= x && x <= greatest; }))
      return values;
    fail(name, llvm::formatv("a value is not in {0}..{1}", least, greatest));
    return {};
  }

  void fail(StringRef name, const llvm::Twine &problem);
  bool hasFailed() const { return !failure.empty(); }
  llvm::Error getError() const;

private:
  void note(llvm::Error error);

  std::optional<NpzReader> archive;
  llvm::StringMap<NpyArray> substitutes;
  std::string failure;
};

/// Checks an array's type and shape; `expected` may have extents of `kAny`.
llvm::Error checkHeader(const NpyHeader &found, const NpyHeader &expected);

} // namespace tile::universe

#endif // TILE_UNIVERSE_ARRAYREADER_H
