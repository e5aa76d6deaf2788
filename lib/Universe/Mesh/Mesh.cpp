//===- Mesh.cpp - The icosahedron, subdivided -----------------------------===//

#include "Adjacency.h"
#include "tile/Universe/Geometry.h"

#include <numbers>

using namespace tile;
using namespace tile::oph;
using namespace tile::universe;

Vector3 universe::getPortVector(int port) {
  constexpr double phi = std::numbers::phi;
  constexpr Vector3 vectors[kPortsPerCarrier] = {
      {-1, phi, 0}, {1, phi, 0}, {-1, -phi, 0}, {1, -phi, 0},
      {0, -1, phi}, {0, 1, phi}, {0, -1, -phi}, {0, 1, -phi},
      {phi, 0, -1}, {phi, 0, 1}, {-phi, 0, -1}, {-phi, 0, 1}};
  return vectors[port];
}

static void makeIcosahedron(Mesh &mesh, Adjacency &adjacency) {
  for (int port = 0; port < kPortsPerCarrier; ++port)
    mesh.vertices.push_back(getPortVector(port).getUnit());
  mesh.cells.assign(kTemplateFaces.begin(), kTemplateFaces.end());
  adjacency.outgoing.resize(kPortsPerCarrier);
  for (int32_t side = 0; side < 3 * kFacesPerCarrier; ++side) {
    const Triangle &cell = mesh.cells[side / 3];
    int32_t from = cell[side % 3], to = cell[(side + 1) % 3];
    int32_t other = findTemplateFace(to, from);
    const Triangle &corners = mesh.cells[other];
    adjacency.twins.push_back(3 * other +
                              (llvm::find(corners, to) - corners.begin()));
    adjacency.outgoing[from] = side;
  }
}

// Cell c has the children 4c + k at its corners k, and 4c + 3 in its middle.
// These return the children's sides that come from a side of their parent.

static int32_t getFirstHalf(int32_t side) { return 3 * (side + side / 3); }
static int32_t getSecondHalf(int32_t side) {
  return getFirstHalf(Adjacency::getNext(side)) + 2;
}
/// This one starts at the midpoint, and belongs to the middle child.
static int32_t getInnerSide(int32_t side) { return side + 9 * (side / 3 + 1); }

/// Adds a vertex on each edge, numbered by the lower of the edge's sides, and
/// returns that of each side.
static SmallVector<int32_t, 0> addMidpoints(Mesh &mesh, Adjacency &adjacency) {
  ArrayRef<int32_t> twins = adjacency.twins;
  int32_t corners = mesh.vertices.size();
  mesh.vertices.resize(corners + twins.size() / 2);
  for (int32_t &side : adjacency.outgoing)
    side = getFirstHalf(side);
  adjacency.outgoing.resize_for_overwrite(mesh.vertices.size());
  SmallVector<int32_t, 0> midpoints;
  midpoints.resize_for_overwrite(twins.size());
  auto isLower = [&](int32_t side) { return side < twins[side]; };
  numberInOrder(twins.size(), corners, isLower,
                [&](int32_t side, int32_t &next) {
                  if (!isLower(side))
                    return;
                  const Triangle &cell = mesh.cells[side / 3];
                  mesh.vertices[next] = (mesh.vertices[cell[side % 3]] +
                                         mesh.vertices[cell[(side + 1) % 3]])
                                            .getUnit();
                  adjacency.outgoing[next] = getInnerSide(side);
                  midpoints[side] = midpoints[twins[side]] = next++;
                });
  return midpoints;
}

static void subdivide(Mesh &mesh, Adjacency &adjacency) {
  SmallVector<int32_t, 0> midpoints = addMidpoints(mesh, adjacency), twins;
  twins.resize_for_overwrite(4 * midpoints.size());
  std::vector<Triangle> cells(4 * mesh.cells.size());
  forEachBlock(mesh.cells.size(), kMeshBlock,
               [&](int64_t first, int64_t count) {
                 for (int32_t cell = first; cell < first + count; ++cell) {
                   const int32_t *middle = &midpoints[3 * cell];
                   cells[4 * cell + 3] = {middle[0], middle[1], middle[2]};
                   for (int k = 0; k < 3; ++k) {
                     cells[4 * cell + k] = {mesh.cells[cell][k], middle[k],
                                            middle[(k + 2) % 3]};
                     int32_t side = 3 * cell + k, twin = adjacency.twins[side];
                     twins[getFirstHalf(side)] = getSecondHalf(twin);
                     twins[getSecondHalf(side)] = getFirstHalf(twin);
                     int32_t inner = getInnerSide(side),
                             facing = getSecondHalf(side) - 1;
                     twins[inner] = facing;
                     twins[facing] = inner;
                   }
                 }
               });
  mesh.cells = std::move(cells);
  adjacency.twins = std::move(twins);
}

Mesh::Mesh(int level) {
  Adjacency adjacency;
  *this = Mesh(level, adjacency);
}

Mesh::Mesh(int level, Adjacency &adjacency) {
  vertices.reserve(Sizes(level).plaquettes);
  makeIcosahedron(*this, adjacency);
  for (int i = 0; i < level; ++i)
    subdivide(*this, adjacency);
}

Vector3 Mesh::getCentre(int64_t cell) const {
  auto [a, b, c] = cells[cell];
  return (vertices[a] + vertices[b] + vertices[c]).getUnit();
}

Frame Mesh::getFrame(int64_t cell) const {
  Vector3 normal = getCentre(cell);
  Vector3 axis = std::abs(normal.z) > 0.9 ? Vector3{1, 0, 0} : Vector3{0, 0, 1};
  Vector3 tangent = axis.cross(normal).getUnit();
  return {tangent, normal.cross(tangent), normal};
}
