//===- FacePositions.h - Where defects lie, as files hold it ----*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DATASET_FACEPOSITIONS_H
#define TILE_LIB_UNIVERSE_DATASET_FACEPOSITIONS_H

#include "Arrays.h"
#include "tile/Universe/Geometry.h"

#include <mutex>

namespace tile::universe {

/// An internal face takes long to place, and comes up on cut after cut, so all
/// are placed once the first is asked for.
class FacePositions {
public:
  FacePositions(const Geometry &geometry, bool hasInternalFaces)
      : geometry(geometry), hasInternalFaces(hasInternalFaces) {}

  /// Adds an array whose row `i` is the position of face `getFace(i)`. It must
  /// be written while this lives.
  template <typename GetFace>
  void addTo(NpzWriter &arrays, StringRef name, int64_t rows,
             const GetFace &getFace) const {
    if (hasInternalFaces && rows > 0)
      std::call_once(placing, [&] { placeInternalFaces(); });
    addTriples<float>(arrays, name, {rows, 3}, [this, getFace](int64_t i) {
      int64_t face = getFace(i);
      return face < geometry.sizes.internalFaces
                 ? internal[face]
                 : geometry.getFacePosition(face).narrow();
    });
  }

private:
  void placeInternalFaces() const;

  const Geometry &geometry;
  bool hasInternalFaces;
  mutable std::once_flag placing;
  mutable std::vector<std::array<float, 3>> internal;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_DATASET_FACEPOSITIONS_H
