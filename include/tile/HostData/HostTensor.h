//===- HostTensor.h - A tensor in the host's memory -------------*- C++ -*-===//

#ifndef TILE_HOSTDATA_HOSTTENSOR_H
#define TILE_HOSTDATA_HOSTTENSOR_H

#include "tile/Target/Layout/NumberKind.h"
#include "tile/Target/Layout/Shape.h"

#include "llvm/Support/Error.h"

#include <memory>
#include <string>
#include <vector>

namespace tile {

/// Far more than a card holds, even of a tensor of which it uses only a part.
constexpr uint64_t kMostHostBytes = uint64_t{1} << 33;

/// Little-endian elements in row-major order. Copies share them.
struct HostTensor {
  ScalarType type = ScalarType::F32;
  Shape shape;
  /// Need not be aligned.
  ArrayRef<uint8_t> bytes;
  /// Keeps `bytes` alive. Without one, the caller does.
  std::shared_ptr<const void> owner;
  NumberKind kind = NumberKind::Plain;

  template <typename T>
  static HostTensor own(ScalarType type, ArrayRef<int64_t> shape,
                        std::vector<T> elements,
                        NumberKind kind = NumberKind::Plain) {
    auto kept = std::make_shared<std::vector<T>>(std::move(elements));
    ArrayRef bytes(reinterpret_cast<const uint8_t *>(kept->data()),
                   kept->size() * sizeof(T));
    assert(int64_t(bytes.size()) == getNumElements(shape) * getByteSize(type));
    return {type, Shape(shape), bytes, std::move(kept), kind};
  }

  bool isUnsigned() const { return kind == NumberKind::Unsigned; }
  int64_t size() const { return getNumElements(shape); }
  /// The element at a row-major position, of an integer tensor or of any.
  int64_t getInteger(int64_t position) const;
  double getReal(int64_t position) const;
};

/// A text for messages, such as "f16[3, 12]", "ui8[]" or "complex<f32>[4]".
std::string describeTensor(ScalarType type, ArrayRef<int64_t> shape,
                           NumberKind kind = NumberKind::Plain);

/// The tensor with elements of another type. Floats round to nearest even. A
/// value that the type cannot hold is an error that names it; an unsigned
/// integer keeps its bits in a plain one of the same width. Real numbers may
/// become complex, and complex ones stand for their parts unless they stay so.
llvm::Expected<HostTensor> convertTensor(const HostTensor &tensor,
                                         ScalarType type,
                                         NumberKind kind = NumberKind::Plain);

/// The same for a model that also demands a shape, that of its scalars.
llvm::Expected<HostTensor> conformTensor(const HostTensor &tensor,
                                         ScalarType type,
                                         ArrayRef<int64_t> shape,
                                         NumberKind kind = NumberKind::Plain);

/// If `type` is F16 or F32, checks that a float tensor keeps its finite values
/// in it, but for those at or below `kHighestMask`, which may saturate.
llvm::Error checkNarrowing(const HostTensor &tensor, ScalarType type);

/// Checks that an F16 tensor, which a GEMM or a GELU reads, has no infinity.
llvm::Error checkFinite(const HostTensor &tensor);

/// Whether `converted` is all zeros, though `original` is not.
bool hasVanished(const HostTensor &original, const HostTensor &converted);

/// Checks that every element of an integer tensor is in [0, bound).
llvm::Error checkIndices(const HostTensor &tensor, int64_t bound);

/// Calls `visit` on LLVM's thread pool for consecutive chunks of [0, count).
void forEachChunk(int64_t count,
                  function_ref<void(int64_t begin, int64_t end)> visit);

} // namespace tile

#endif // TILE_HOSTDATA_HOSTTENSOR_H
