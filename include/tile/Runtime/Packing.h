//===- Packing.h - Between host tensors and packed files --------*- C++ -*-===//

#ifndef TILE_RUNTIME_PACKING_H
#define TILE_RUNTIME_PACKING_H

#include "tile/Package/Package.h"
#include "tile/Runtime/HostTensor.h"

namespace tile {

struct PackedFile {
  std::vector<uint8_t> bytes;
  /// The values of the tensor that were beyond the device type's range.
  int64_t saturated = 0;
};

/// Narrows, views and lays out a tensor of the binding's host type and shape,
/// or one element that fills it. Padding is zero. Finite floats saturate, but
/// an integer that the device type cannot hold is an error.
llvm::Expected<PackedFile> pack(const Binding &binding,
                                const HostTensor &tensor);

/// Writes the elements that `file` holds to their places in `elements`, a
/// tensor of the binding's host type and shape.
llvm::Error unpack(const Binding &binding, ArrayRef<uint8_t> file,
                   MutableArrayRef<uint8_t> elements);

} // namespace tile

#endif // TILE_RUNTIME_PACKING_H
