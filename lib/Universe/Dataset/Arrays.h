//===- Arrays.h - Arrays that are computed as they are written --*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DATASET_ARRAYS_H
#define TILE_LIB_UNIVERSE_DATASET_ARRAYS_H

#include "tile/Support/Npz.h"

namespace tile::universe {

template <typename T>
MutableArrayRef<T> asValues(MutableArrayRef<char> bytes) {
  return {reinterpret_cast<T *>(bytes.data()), bytes.size() / sizeof(T)};
}

/// Adds an array of `shape`, cut into rows of `rowLength` elements.
/// `fill(row, first, values)` gives the part of a row from element `first` on.
template <typename T, typename Fill>
void addRows(NpzWriter &arrays, StringRef name, ArrayRef<int64_t> shape,
             int64_t rowLength, const Fill &fill) {
  arrays.add(name, {NpyType::of<T>(), SmallVector<int64_t, 4>(shape)},
             [=](int64_t first, MutableArrayRef<char> bytes) {
               MutableArrayRef<T> rest = asValues<T>(bytes);
               int64_t row = first / rowLength, skipped = first % rowLength;
               for (; !rest.empty(); ++row, skipped = 0) {
                 MutableArrayRef<T> part = rest.take_front(rowLength - skipped);
                 fill(row, skipped, part);
                 rest = rest.drop_front(part.size());
               }
             });
}

/// Adds an array whose last axis has three elements: `get(i)` gives triple `i`.
template <typename T, typename Get>
void addTriples(NpzWriter &arrays, StringRef name, ArrayRef<int64_t> shape,
                const Get &get) {
  addRows<T>(arrays, name, shape, llvm::product_of(shape),
             [=](int64_t, int64_t first, MutableArrayRef<T> values) {
               int64_t row = first / 3;
               T *next = values.begin();
               auto copyPart = [&](int64_t skipped) {
                 std::array<T, 3> triple = get(row++);
                 next =
                     llvm::copy(ArrayRef(triple).drop_front(skipped).take_front(
                                    values.end() - next),
                                next);
               };
               copyPart(first % 3);
               for (; values.end() - next >= 3; next += 3)
                 llvm::copy(std::array<T, 3>(get(row++)), next);
               if (next != values.end())
                 copyPart(0);
             });
}

/// Adds a vector whose element `i` is `get(i)`.
template <typename T, typename Get>
void addColumn(NpzWriter &arrays, StringRef name, int64_t size,
               const Get &get) {
  addRows<T>(arrays, name, {size}, size,
             [=](int64_t, int64_t first, MutableArrayRef<T> values) {
               for (T &value : values)
                 value = static_cast<T>(+get(first++));
             });
}

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_DATASET_ARRAYS_H
