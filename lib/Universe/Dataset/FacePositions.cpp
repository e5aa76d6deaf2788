//===- FacePositions.cpp - Where defects lie, as files hold it ------------===//

#include "FacePositions.h"

#include "Ranks/Threads.h"

using namespace tile;
using namespace tile::universe;

void FacePositions::placeInternalFaces() const {
  internal.resize(geometry.sizes.internalFaces);
  forEachBlock(internal.size(), /*blockSize=*/1 << 14,
               [&](int64_t first, int64_t count) {
                 for (int64_t face = first; face < first + count; ++face)
                   internal[face] = geometry.getFacePosition(face).narrow();
               });
}
