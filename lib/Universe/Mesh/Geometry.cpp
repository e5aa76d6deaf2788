//===- Geometry.cpp - The geodesic mesh and its glued carriers ------------===//

#include "tile/Universe/Geometry.h"

#include "Adjacency.h"

using namespace tile;
using namespace tile::oph;
using namespace tile::universe;

Geometry::Geometry(int level) : Geometry(level, Adjacency()) {}

Geometry::Geometry(int level, Adjacency &&adjacency)
    : sizes(level), mesh(level, adjacency) {
  listGlueSeams(adjacency);
  choosePorts(adjacency);
  measureSpacing();
}

/// Numbers the edges by their lower vertex, then by their upper one. Leaves
/// both ends on port 0, and each carrier's seams in the order of its sides.
void Geometry::listGlueSeams(const Adjacency &adjacency) {
  auto getStart = [&](int32_t side) { return mesh.cells[side / 3][side % 3]; };
  // Returns the upper vertex and the side of the edges that rise from `vertex`.
  auto listRising = [&](int32_t vertex) {
    SmallVector<std::pair<int32_t, int32_t>, 6> edges;
    int32_t side = adjacency.outgoing[vertex];
    do {
      int32_t twin = adjacency.twins[side];
      if (getStart(twin) > vertex)
        edges.emplace_back(getStart(twin), side);
      side = Adjacency::getNext(twin);
    } while (side != adjacency.outgoing[vertex]);
    return edges;
  };
  glue.resize(sizes.glueSeams);
  glueOfCarrier.resize(sizes.carriers);
  numberInOrder(
      sizes.plaquettes, 0,
      [&](int32_t vertex) { return listRising(vertex).size(); },
      [&](int32_t vertex, int32_t &seam) {
        auto edges = listRising(vertex);
        llvm::sort(edges);
        for (int32_t side : llvm::make_second_range(edges)) {
          auto [a, b] = std::minmax({side, adjacency.twins[side]});
          glue[seam] = {a / 3 * kPortsPerCarrier, b / 3 * kPortsPerCarrier,
                        getStart(b), getStart(a)};
          glueOfCarrier[a / 3][a % 3] = glueOfCarrier[b / 3][b % 3] = seam++;
        }
      });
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

/// Also puts each carrier's seams in their order.
void Geometry::choosePorts(const Adjacency &adjacency) {
  forEachBlock(sizes.carriers, kMeshBlock, [&](int64_t first, int64_t count) {
    for (int64_t carrier = first; carrier < first + count; ++carrier) {
      Frame frame = mesh.getFrame(carrier);
      std::array<std::pair<bool, int32_t>, 3> ends;
      for (auto [side, seam] : llvm::enumerate(glueOfCarrier[carrier])) {
        int32_t neighbour = adjacency.twins[3 * carrier + side] / 3;
        bool isEndB = neighbour < carrier;
        (isEndB ? glue[seam].b : glue[seam].a) +=
            findFacingPort(mesh, frame, mesh.getCentre(neighbour));
        ends[side] = {isEndB, seam};
      }
      llvm::sort(ends);
      llvm::copy(llvm::make_second_range(ends), glueOfCarrier[carrier].begin());
    }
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
