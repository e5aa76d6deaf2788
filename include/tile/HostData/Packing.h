//===- Packing.h - Between host tensors and packed files --------*- C++ -*-===//

#ifndef TILE_HOSTDATA_PACKING_H
#define TILE_HOSTDATA_PACKING_H

#include "tile/HostData/HostTensor.h"
#include "tile/Package/Package.h"

namespace tile {

struct PackedFile {
  std::vector<uint8_t> bytes;
  /// The values of the tensor that were beyond the device type's range.
  int64_t saturated = 0;
  /// Whether all its values were too small for that type.
  bool vanished = false;
};

/// Narrows, views and lays out a tensor of the binding's host type and shape,
/// or one element that fills it. Padding is zero. A value that the device
/// type cannot hold is an error, but for FP8 and masks.
llvm::Expected<PackedFile> pack(const Binding &binding,
                                const HostTensor &tensor);

/// A constant's tensor, or the one element that fills it.
HostTensor getData(const Binding &constant);

/// Checks that no float of a constant would keep `pack` from narrowing it.
llvm::Error checkConstants(const Package &package);

/// Writes the elements that `file` holds to their places in `elements`, a
/// tensor of the binding's host type and shape.
llvm::Error unpack(const Binding &binding, ArrayRef<uint8_t> file,
                   MutableArrayRef<uint8_t> elements);

} // namespace tile

#endif // TILE_HOSTDATA_PACKING_H
