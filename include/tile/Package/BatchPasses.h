//===- BatchPasses.h - A batch that runs in parts ---------------*- C++ -*-===//
//
// The program of such a package takes only a part of the batch, and a call runs
// it several times. See docs/batches.md.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PACKAGE_BATCHPASSES_H
#define TILE_PACKAGE_BATCHPASSES_H

#include "tile/Target/Layout/Shape.h"

#include "llvm/Support/MathExtras.h"

#include <optional>
#include <vector>

namespace tile {

constexpr int64_t kMostPasses = 65536;

struct BatchPasses {
  /// Stands for a tensor that is the same in every pass.
  static constexpr int32_t kNoBatch = -1;

  /// The batch is cut into `whole` equal slices, of which a pass takes `part`.
  int64_t whole = 1, part = 1;
  /// By position, the dimension of each argument and result that is cut.
  std::vector<int32_t> arguments = {}, results = {};

  int64_t getCount() const { return llvm::divideCeil(whole, part); }
  /// The first slice of a pass. The last pass may overlap the one before it.
  int64_t getFirstSlice(int64_t pass) const {
    return std::min(pass * part, whole - part);
  }
  /// The entry of `dims`, which is one of the lists above, if it has a batch.
  static std::optional<size_t> findDim(ArrayRef<int32_t> dims,
                                       std::optional<unsigned> position) {
    if (!position || *position >= dims.size() || dims[*position] < 0)
      return std::nullopt;
    return dims[*position];
  }
  /// The shape that the caller sees, if a pass has `shape`.
  Shape getWholeShape(ArrayRef<int64_t> shape,
                      std::optional<size_t> dim) const {
    Shape all(shape);
    if (dim)
      all[*dim] = shape[*dim] / part * whole;
    return all;
  }

  bool operator==(const BatchPasses &) const = default;
};

} // namespace tile

#endif // TILE_PACKAGE_BATCHPASSES_H
