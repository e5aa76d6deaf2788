//===- Dipole.cpp - Where a dipole lies on the mesh -----------------------===//

#include "Dipole.h"

#include "tile/Support/Error.h"

#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>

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

/// Each seam is an edge each way, and those of a vertex keep the seams' order.
using SeamGraph =
    boost::compressed_sparse_row_graph<boost::directedS, boost::no_property,
                                       SignedSeam, boost::no_property,
                                       uint32_t>;
using Edge = SeamGraph::edge_descriptor;

/// Joins the ends `from` and `to` of `seams`, which are numbered from `first`.
static SeamGraph join(ArrayRef<SeamSites> seams, int32_t first,
                      int32_t SeamSites::*from, int32_t SeamSites::*to,
                      int64_t numVertices) {
  std::vector<std::pair<uint32_t, uint32_t>> ends;
  std::vector<SignedSeam> labels;
  for (int32_t seam = first; const SeamSites &sites : seams) {
    llvm::append_values(ends, std::pair(sites.*from, sites.*to),
                        std::pair(sites.*to, sites.*from));
    llvm::append_values(labels, SignedSeam{seam, 1}, SignedSeam{seam, -1});
    ++seam;
  }
  return SeamGraph(boost::edges_are_unsorted_multi_pass, ends.begin(),
                   ends.end(), labels.begin(), numVertices);
}

//===----------------------------------------------------------------------===//
// The string
//===----------------------------------------------------------------------===//

/// Returns the number of edges from `origin` to each vertex.
static std::vector<int32_t> measureFrom(int32_t origin,
                                        const SeamGraph &graph) {
  std::vector<int32_t> distances(num_vertices(graph));
  boost::breadth_first_search(graph, origin,
                              visitor(make_bfs_visitor(record_distances(
                                  distances.data(), boost::on_tree_edge()))));
  return distances;
}

llvm::Expected<Dipole> Dipole::place(const Geometry &geometry,
                                     int64_t separation) {
  const Sizes &sizes = geometry.sizes;
  SeamGraph graph = join(geometry.glue, sizes.internalSeams, &SeamSites::plus,
                         &SeamSites::minus, sizes.plaquettes);
  Dipole dipole;
  dipole.plus = *llvm::max_element(
      geometry.mesh.cells[sizes.carriers / kFacesPerCarrier - 1]);
  dipole.fromPlus = measureFrom(dipole.plus, graph);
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
  dipole.fromMinus = measureFrom(dipole.minus, graph);
  auto getRank = [&](Edge edge) {
    uint32_t next = target(edge, graph);
    return std::pair(dipole.fromMinus[next], next);
  };
  while (dipole.path.back() != dipole.minus) {
    auto [first, last] = out_edges(uint32_t(dipole.path.back()), graph);
    Edge edge = *std::min_element(first, last, [&](Edge one, Edge other) {
      return getRank(one) < getRank(other);
    });
    dipole.string.push_back(graph[edge]);
    dipole.path.push_back(target(edge, graph));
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
  static const SeamGraph graph =
      join(kTemplateSeams, 0, &SeamSites::a, &SeamSites::b, kPortsPerCarrier);
  std::array<Edge, kPortsPerCarrier> arrivals;
  boost::breadth_first_search(graph, from,
                              visitor(make_bfs_visitor(record_edge_predecessors(
                                  arrivals.data(), boost::on_tree_edge()))));
  size_t start = path.size();
  for (int port = to; port != from; port = source(arrivals[port], graph)) {
    auto [seam, sign] = graph[arrivals[port]];
    path.insert(path.begin() + start, {kSeamsPerCarrier * cell + seam, sign});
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
