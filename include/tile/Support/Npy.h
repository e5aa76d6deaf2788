//===- Npy.h - NumPy's .npy array format ------------------------*- C++ -*-===//

#ifndef TILE_SUPPORT_NPY_H
#define TILE_SUPPORT_NPY_H

#include "tile/Support/LLVM.h"

#include "llvm/Support/Error.h"

#include <cassert>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

namespace tile {

/// A plain NumPy dtype: no objects, strings or records.
struct NpyType {
  enum Kind : char {
    Bool = 'b',
    Signed = 'i',
    Unsigned = 'u',
    Float = 'f',
    Complex = 'c',
    /// Two bytes of no type, which is all that NumPy saves of a bfloat16.
    BFloat = 'V'
  };

  Kind kind = Unsigned;
  unsigned bytes = 1;

  template <typename T>
  static constexpr NpyType of() {
    static_assert(std::is_arithmetic_v<T>);
    if (std::is_same_v<T, bool>)
      return {Bool, 1};
    if (std::is_floating_point_v<T>)
      return {Float, sizeof(T)};
    return {std::is_signed_v<T> ? Signed : Unsigned, sizeof(T)};
  }

  /// Returns NumPy's name for the type, such as "float16".
  std::string getName() const;

  bool operator==(const NpyType &) const = default;
};

/// The type and shape of an array. A scalar has an empty shape.
struct NpyHeader {
  NpyType type;
  SmallVector<int64_t, 4> shape;

  int64_t getNumElements() const;
  int64_t getNumBytes() const { return getNumElements() * type.bytes; }

  /// Returns a text for messages, such as "int8[3, 12]".
  std::string describe() const;

  /// Returns the bytes that precede the elements in a file.
  std::string encode() const;

  bool operator==(const NpyHeader &) const = default;
};

/// An array in memory: always little-endian and in C order.
struct NpyArray {
  NpyHeader header;
  std::vector<char> data;

  template <typename T>
  ArrayRef<T> getValues() const {
    assert(header.type == NpyType::of<T>() && "wrong element type");
    return {reinterpret_cast<const T *>(data.data()), data.size() / sizeof(T)};
  }
};

/// Fills its argument with the next bytes of a file.
using ByteSource = function_ref<llvm::Error(MutableArrayRef<char>)>;

/// Decodes the `size` bytes of an .npy file of version 1, 2 or 3, in either
/// byte order and either storage order.
llvm::Expected<NpyArray> decodeNpy(uint64_t size, ByteSource read);

/// Takes an array in consecutive parts, so that it need not be held whole.
struct NpyConsumer {
  /// Refuses the array, or returns the number of elements in a part.
  function_ref<llvm::Expected<int64_t>(const NpyHeader &)> begin;
  /// Takes the elements from number `first` on. The last part may be short.
  function_ref<void(int64_t first, ArrayRef<char> bytes)> consume;
};

llvm::Error decodeNpy(uint64_t size, ByteSource read, NpyConsumer consumer);

/// Decodes an .npy file that is already in memory.
llvm::Expected<NpyArray> decodeNpy(StringRef bytes);
llvm::Error decodeNpy(StringRef bytes, NpyConsumer consumer);

/// Reads an .npy file, or standard input if `path` is "-". Errors name the
/// file.
llvm::Expected<NpyArray> readNpy(StringRef path);

/// Writes an .npy file, whole or not at all; "-" is standard output.
llvm::Error writeNpy(StringRef path, const NpyHeader &header,
                     ArrayRef<char> data);

} // namespace tile

#endif // TILE_SUPPORT_NPY_H
