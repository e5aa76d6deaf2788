//===- Geometry.h - The geodesic mesh and its glued carriers ----*- C++ -*-===//

#ifndef TILE_UNIVERSE_GEOMETRY_H
#define TILE_UNIVERSE_GEOMETRY_H

#include "tile/Universe/Config.h"

#include <cmath>

namespace tile::universe {

struct Vector3 {
  double x = 0, y = 0, z = 0;

  Vector3 operator+(Vector3 b) const { return {x + b.x, y + b.y, z + b.z}; }
  Vector3 operator-(Vector3 b) const { return {x - b.x, y - b.y, z - b.z}; }
  Vector3 operator*(double s) const { return {x * s, y * s, z * s}; }
  double dot(Vector3 b) const { return x * b.x + y * b.y + z * b.z; }
  Vector3 cross(Vector3 b) const {
    return {y * b.z - z * b.y, z * b.x - x * b.z, x * b.y - y * b.x};
  }
  double getLength() const { return std::sqrt(dot(*this)); }
  Vector3 getUnit() const { return *this * (1 / getLength()); }

  /// Returns the vector as the dataset stores it.
  std::array<float, 3> narrow() const {
    return {static_cast<float>(x), static_cast<float>(y),
            static_cast<float>(z)};
  }
};

/// Returns the corner of the icosahedron that a port sits on, not normalised.
Vector3 getPortVector(int port);

/// A carrier's axes on the sphere.
struct Frame {
  Vector3 tangentX, tangentY, normal;
};

/// Which sides of a mesh's cells meet.
struct Adjacency;

/// The icosahedron, with each cell split in four `level` times.
struct Mesh {
  explicit Mesh(int level);
  /// Also fills in the mesh's `adjacency`.
  Mesh(int level, Adjacency &adjacency);

  Vector3 getCentre(int64_t cell) const;
  Frame getFrame(int64_t cell) const;

  std::vector<Vector3> vertices;
  std::vector<oph::Triangle> cells;
};

/// A mesh with a carrier on each cell and a glue seam across each edge.
class Geometry {
public:
  explicit Geometry(int level);

  /// Returns a seam's ports and faces, by their global numbers.
  oph::SeamSites getSites(int64_t seam) const;

  /// Returns the carrier at the other end of one of `carrier`'s glue seams.
  int32_t getNeighbour(int32_t carrier, int32_t glueSeam) const;

  Vector3 getFacePosition(int64_t face) const;

  const Sizes sizes;
  const Mesh mesh;
  /// The glue seams; their faces are plaquette numbers.
  std::vector<oph::SeamSites> glue;
  /// Each carrier's glue seams: first those on which it is end a.
  std::vector<std::array<int32_t, 3>> glueOfCarrier;
  /// The mean distance between neighbouring carriers.
  double spacing = 0;

private:
  Geometry(int level, Adjacency &&adjacency);

  void listGlueSeams(const Adjacency &adjacency);
  void choosePorts(const Adjacency &adjacency);
  void measureSpacing();
};

} // namespace tile::universe

#endif // TILE_UNIVERSE_GEOMETRY_H
