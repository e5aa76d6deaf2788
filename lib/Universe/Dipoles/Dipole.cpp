//===- Dipole.cpp - Where a dipole lies on the mesh -----------------------===//

#include "Dipole.h"

#include "tile/Support/Error.h"

using namespace tile;
using namespace tile::oph;
using namespace tile::universe;
using namespace tile::universe::dipoles;

/// A control's distance to the minus vertex that it lacks.
constexpr int32_t noDistance = 1'000'000;

void dipoles::glueByFaceAxis(Geometry &geometry) {
  constexpr int32_t portOppositeCorner[] = {4, 1, 10};
  for (SeamSites &sites : geometry.glue) {
    for (int32_t *port : {&sites.a, &sites.b}) {
      int32_t cell = *port / kPortsPerCarrier;
      for (auto [corner, vertex] : llvm::enumerate(geometry.mesh.cells[cell]))
        if (vertex != sites.plus && vertex != sites.minus)
          *port = kPortsPerCarrier * cell + portOppositeCorner[corner];
    }
  }
}

//===----------------------------------------------------------------------===//
// The string
//===----------------------------------------------------------------------===//

VertexGraph::VertexGraph(const Geometry &geometry)
    : geometry(geometry), edges(geometry.sizes.plaquettes) {
  for (auto [edge, sites] : llvm::enumerate(geometry.glue))
    for (int32_t vertex : {sites.plus, sites.minus})
      edges[vertex].push_back(edge);
}

int32_t VertexGraph::getOtherEnd(int32_t vertex, int32_t edge) const {
  return geometry.glue[edge].plus + geometry.glue[edge].minus - vertex;
}

std::vector<int32_t> VertexGraph::measureFrom(int32_t origin) const {
  std::vector<int32_t> distances(edges.size(), -1), queue = {origin};
  distances[origin] = 0;
  for (size_t i = 0; i < queue.size(); ++i) {
    int32_t vertex = queue[i];
    for (int32_t edge : edges[vertex]) {
      int32_t next = getOtherEnd(vertex, edge);
      if (distances[next] >= 0)
        continue;
      distances[next] = distances[vertex] + 1;
      queue.push_back(next);
    }
  }
  return distances;
}

llvm::Expected<Dipole> Dipole::place(const VertexGraph &graph,
                                     int64_t separation) {
  const Geometry &geometry = graph.geometry;
  const Sizes &sizes = geometry.sizes;
  Dipole dipole;
  dipole.plus = *llvm::max_element(
      geometry.mesh.cells[sizes.carriers / kFacesPerCarrier - 1]);
  dipole.fromPlus = graph.measureFrom(dipole.plus);
  dipole.path = {dipole.plus};
  if (separation == 0) {
    dipole.fromMinus.assign(sizes.plaquettes, noDistance);
    return dipole;
  }

  auto found = llvm::find(dipole.fromPlus, separation);
  if (found == dipole.fromPlus.end())
    return makeError("--separations lists {0}, but the greatest separation at "
                     "level {1} is {2}",
                     separation, sizes.level,
                     *llvm::max_element(dipole.fromPlus));
  dipole.minus = found - dipole.fromPlus.begin();
  dipole.fromMinus = graph.measureFrom(dipole.minus);
  for (int32_t vertex = dipole.plus; vertex != dipole.minus;) {
    int32_t edge =
        std::ranges::min(graph.getEdges(vertex), {}, [&](int32_t candidate) {
          int32_t next = graph.getOtherEnd(vertex, candidate);
          return std::pair(dipole.fromMinus[next], next);
        });
    int8_t sign = geometry.glue[edge].plus == vertex ? 1 : -1;
    dipole.string.push_back(
        {static_cast<int32_t>(sizes.internalSeams + edge), sign});
    vertex = graph.getOtherEnd(vertex, edge);
    dipole.path.push_back(vertex);
  }
  return dipole;
}

std::vector<int8_t> Dipole::getOffsets(const Sizes &sizes,
                                       int64_t charge) const {
  std::vector<int8_t> offsets(sizes.seams);
  for (auto [seam, sign] : string)
    offsets[seam] = sign * charge;
  return offsets;
}

//===----------------------------------------------------------------------===//
// Rings
//===----------------------------------------------------------------------===//

/// Appends the seams of `cell` that a breadth-first search finds from one of
/// its ports to another.
static void crossCarrier(int32_t cell, int from, int to,
                         std::vector<SignedSeam> &path) {
  // The template's order of seams tries each port's neighbours rising.
  std::array<SignedSeam, kPortsPerCarrier> arrivals;
  SmallVector<int, kPortsPerCarrier> queue = {from};
  for (size_t i = 0; i < queue.size(); ++i) {
    for (auto [seam, sites] : llvm::enumerate(kTemplateSeams)) {
      int next = sites.a + sites.b - queue[i];
      if ((sites.a != queue[i] && sites.b != queue[i]) ||
          llvm::is_contained(queue, next))
        continue;
      arrivals[next] = {static_cast<int32_t>(seam),
                        static_cast<int8_t>(next == sites.b ? 1 : -1)};
      queue.push_back(next);
    }
  }
  size_t start = path.size();
  for (int port = to; port != from;) {
    auto [seam, sign] = arrivals[port];
    path.insert(path.begin() + start, {kSeamsPerCarrier * cell + seam, sign});
    port = sign > 0 ? kTemplateSeams[seam].a : kTemplateSeams[seam].b;
  }
}

/// Returns the path through the cells between the distances `radius` - 1 and
/// `radius`, or nothing unless they form one cycle.
static std::vector<SignedSeam> walkRing(const Geometry &geometry,
                                        ArrayRef<int32_t> distances,
                                        int64_t radius) {
  auto isInStrip = [&](int32_t cell) {
    auto [a, b, c] = geometry.mesh.cells[cell];
    auto [least, most] =
        std::minmax({distances[a], distances[b], distances[c]});
    return least == radius - 1 && most == radius;
  };
  auto getLinks = [&](int32_t cell) {
    SmallVector<int32_t, 3> links;
    for (int32_t seam : geometry.glueOfCarrier[cell])
      if (isInStrip(geometry.getNeighbour(cell, seam)))
        links.push_back(seam);
    return links;
  };
  auto strip = llvm::to_vector(llvm::make_filter_range(
      llvm::seq<int32_t>(geometry.sizes.carriers), isInStrip));
  if (strip.size() < 3 || llvm::any_of(strip, [&](int32_t cell) {
        return getLinks(cell).size() != 2;
      }))
    return {};

  std::vector<SignedSeam> path;
  size_t visited = 0;
  int32_t cell = strip.front(), entry = getLinks(cell).back();
  auto isEndA = [&](int32_t seam) {
    return geometry.glue[seam].a / kPortsPerCarrier == cell;
  };
  auto getPort = [&](int32_t seam) {
    const SeamSites &sites = geometry.glue[seam];
    return (isEndA(seam) ? sites.a : sites.b) % kPortsPerCarrier;
  };
  do {
    SmallVector<int32_t, 3> links = getLinks(cell);
    int32_t exit = links[0] + links[1] - entry;
    crossCarrier(cell, getPort(entry), getPort(exit), path);
    path.push_back({static_cast<int32_t>(geometry.sizes.internalSeams + exit),
                    static_cast<int8_t>(isEndA(exit) ? 1 : -1)});
    cell = geometry.getNeighbour(cell, exit);
    entry = exit;
    ++visited;
  } while (cell != strip.front());
  return visited == strip.size() ? path : std::vector<SignedSeam>();
}

std::vector<Ring> Dipole::findRings(const Geometry &geometry,
                                    ArrayRef<int64_t> radii) const {
  std::vector<Ring> rings;
  for (bool isAroundPlus : {true, false}) {
    for (int64_t radius : radii) {
      std::vector<SignedSeam> seams =
          walkRing(geometry, isAroundPlus ? fromPlus : fromMinus, radius);
      if (!seams.empty())
        rings.push_back({isAroundPlus, radius, std::move(seams)});
    }
  }
  return rings;
}
