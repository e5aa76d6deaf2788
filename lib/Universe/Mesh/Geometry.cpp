//===- Geometry.cpp - The geodesic mesh and its glued carriers ------------===//

#include "tile/Universe/Geometry.h"

#include "llvm/Support/Parallel.h"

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

namespace {

/// A value for each edge of a mesh, kept at the edge's lower vertex. No vertex
/// has more than six edges.
template <typename T>
class EdgeMap {
public:
  struct Edge {
    int32_t upper = -1;
    T value{};
  };

  explicit EdgeMap(size_t vertices) : edges(vertices) {}

  /// Returns the value of an edge, and whether the edge is new.
  std::pair<T &, bool> insert(int32_t v, int32_t w) {
    int32_t upper = std::max(v, w);
    Edge *edge = edges[std::min(v, w)].data();
    while (edge->upper != upper && edge->upper >= 0)
      ++edge;
    return {edge->value, std::exchange(edge->upper, upper) < 0};
  }

  /// Visits the values by lower vertex, then by upper vertex.
  void visitInOrder(function_ref<void(const T &)> visit) {
    for (std::array<Edge, 6> &around : edges) {
      auto end = llvm::find_if(around, [](Edge &e) { return e.upper < 0; });
      std::sort(around.begin(), end,
                [](const Edge &a, const Edge &b) { return a.upper < b.upper; });
      for (Edge &edge : llvm::make_range(around.begin(), end))
        visit(edge.value);
    }
  }

private:
  std::vector<std::array<Edge, 6>> edges;
};

} // namespace

static void subdivide(Mesh &mesh) {
  EdgeMap<int32_t> midpoints(mesh.vertices.size());
  auto getMidpoint = [&](int32_t v, int32_t w) {
    auto [midpoint, isNew] = midpoints.insert(v, w);
    if (isNew) {
      midpoint = mesh.vertices.size();
      mesh.vertices.push_back((mesh.vertices[v] + mesh.vertices[w]).getUnit());
    }
    return midpoint;
  };
  std::vector<Triangle> cells;
  cells.reserve(4 * mesh.cells.size());
  for (auto [a, b, c] : mesh.cells) {
    int32_t ab = getMidpoint(a, b), bc = getMidpoint(b, c),
            ca = getMidpoint(c, a);
    cells.insert(cells.end(),
                 {{a, ab, ca}, {b, bc, ab}, {c, ca, bc}, {ab, bc, ca}});
  }
  mesh.cells = std::move(cells);
}

Mesh::Mesh(int level) : cells(kTemplateFaces.begin(), kTemplateFaces.end()) {
  vertices.reserve(Sizes(level).plaquettes);
  for (int port = 0; port < kPortsPerCarrier; ++port)
    vertices.push_back(getPortVector(port).getUnit());
  for (int i = 0; i < level; ++i)
    subdivide(*this);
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

Geometry::Geometry(int level) : sizes(level), mesh(level) {
  listGlueSeams();
  choosePorts();
  measureSpacing();
}

/// Puts both ends of each seam on port 0 of its carriers.
void Geometry::listGlueSeams() {
  struct Sides {
    int32_t lowerCell, corner, upperCell;
  };
  EdgeMap<Sides> edges(mesh.vertices.size());
  for (int32_t cell = 0; cell < sizes.carriers; ++cell) {
    for (int32_t corner = 0; corner < 3; ++corner) {
      auto [sides, isNew] = edges.insert(mesh.cells[cell][corner],
                                         mesh.cells[cell][(corner + 1) % 3]);
      if (isNew)
        sides = {cell, corner};
      sides.upperCell = cell;
    }
  }
  glue.reserve(sizes.glueSeams);
  edges.visitInOrder([&](const Sides &sides) {
    const Triangle &cell = mesh.cells[sides.lowerCell];
    glue.push_back({kPortsPerCarrier * sides.lowerCell,
                    kPortsPerCarrier * sides.upperCell,
                    cell[(sides.corner + 1) % 3], cell[sides.corner]});
  });

  glueOfCarrier.resize(sizes.carriers);
  std::vector<uint8_t> listed(sizes.carriers);
  for (auto end : {&SeamSites::a, &SeamSites::b}) {
    for (auto [seam, sites] : llvm::enumerate(glue)) {
      int32_t carrier = sites.*end / kPortsPerCarrier;
      glueOfCarrier[carrier][listed[carrier]++] = seam;
    }
  }
}

/// Returns the port that points most nearly at `target`. Ties are exact by
/// symmetry, and rounding must not break them: the lowest port wins.
static int findFacingPort(const Mesh &mesh, const Frame &frame,
                          Vector3 target) {
  Vector3 way = (target - frame.normal).getUnit();
  Vector3 local{way.dot(frame.tangentX), way.dot(frame.tangentY),
                way.dot(frame.normal)};
  std::array<double, kPortsPerCarrier> scores;
  for (int port = 0; port < kPortsPerCarrier; ++port)
    scores[port] = local.dot(mesh.vertices[port]);
  double enough = *llvm::max_element(scores) - 1e-10;
  return llvm::find_if(scores, [&](double score) { return score >= enough; }) -
         scores.begin();
}

void Geometry::choosePorts() {
  llvm::parallelFor(0, glue.size(), [&](size_t seam) {
    SeamSites &sites = glue[seam];
    Frame a = mesh.getFrame(sites.a / kPortsPerCarrier);
    Frame b = mesh.getFrame(sites.b / kPortsPerCarrier);
    sites.a += findFacingPort(mesh, a, b.normal);
    sites.b += findFacingPort(mesh, b, a.normal);
  });
}

void Geometry::measureSpacing() {
  int64_t last = sizes.carriers - 1;
  int64_t samples = std::min<int64_t>(sizes.carriers, 4096);
  double stride = static_cast<double>(last) / (samples - 1);
  for (int64_t i = 0; i < samples; ++i) {
    int64_t carrier = i + 1 < samples ? static_cast<int64_t>(i * stride) : last;
    for (int32_t seam : glueOfCarrier[carrier])
      spacing += (mesh.getCentre(getNeighbour(carrier, seam)) -
                  mesh.getCentre(carrier))
                     .getLength();
  }
  spacing /= 3 * samples;
}

SeamSites Geometry::getSites(int64_t seam) const {
  if (seam >= sizes.internalSeams) {
    SeamSites sites = glue[seam - sizes.internalSeams];
    sites.plus += sizes.internalFaces;
    sites.minus += sizes.internalFaces;
    return sites;
  }
  auto carrier = static_cast<int32_t>(seam / kSeamsPerCarrier);
  auto [a, b, plus, minus] = kTemplateSeams[seam % kSeamsPerCarrier];
  return {kPortsPerCarrier * carrier + a, kPortsPerCarrier * carrier + b,
          kFacesPerCarrier * carrier + plus,
          kFacesPerCarrier * carrier + minus};
}

int32_t Geometry::getNeighbour(int32_t carrier, int32_t glueSeam) const {
  const SeamSites &sites = glue[glueSeam];
  return sites.a / kPortsPerCarrier + sites.b / kPortsPerCarrier - carrier;
}

Vector3 Geometry::getFacePosition(int64_t face) const {
  if (face >= sizes.internalFaces)
    return mesh.vertices[face - sizes.internalFaces];
  static const auto directions = [] {
    Mesh icosahedron(0);
    std::array<Vector3, kFacesPerCarrier> centres;
    for (int i = 0; i < kFacesPerCarrier; ++i)
      centres[i] = icosahedron.getCentre(i);
    return centres;
  }();
  Vector3 local = directions[face % kFacesPerCarrier];
  Frame frame = mesh.getFrame(face / kFacesPerCarrier);
  Vector3 shift = frame.tangentX * local.x + frame.tangentY * local.y;
  return (frame.normal + shift * (0.22 * spacing)).getUnit();
}
