//===- Cuts.cpp - Where to cut a chain of steps ---------------------------===//
//
// A vertex is a place and the number of stages before it, and an edge is a
// stage. Its cost is convex in its memory and its cycles, so the shortest path
// balances both.
//
//===----------------------------------------------------------------------===//

#include "Cuts.h"

#include "llvm/ADT/BitVector.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/dag_shortest_paths.hpp>

#include <cmath>

using namespace mlir;
using namespace tile;
using namespace tile::mid;

using Graph =
    boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS,
                          boost::no_property,
                          boost::property<boost::edge_weight_t, double>>;

Cutter::Cutter(const Tasks &tasks) : tasks(tasks), steps(orderTasks(tasks)) {
  // The graph grows with their square. Of neighbours, the narrowest is kept.
  constexpr size_t kMostPlaces = 512;

  places = {0};
  size_t width = 1 + steps.size() / kMostPlaces;
  for (size_t first = 0; first + 1 < steps.size(); first += width) {
    auto window =
        ArrayRef(steps).drop_back().drop_front(first).take_front(width);
    places.push_back(1 +
                     std::ranges::min_element(window, {}, &Step::bytesAfter) -
                     steps.data());
  }
  places.push_back(steps.size());
}

std::vector<Cutter::Load> Cutter::getLoads(size_t first, double bytes) const {
  std::vector<Load> loads;
  llvm::BitVector isHeld(tasks.residents.size());
  Load load;
  for (size_t place = first; place + 1 < places.size(); ++place) {
    for (size_t step : llvm::seq(places[place], places[place + 1]))
      for (unsigned task : steps[step].tasks) {
        load.cycles += tasks.list[task].cycles;
        for (unsigned resident : tasks.list[task].residents) {
          load.bytes += isHeld[resident] ? 0 : tasks.residents[resident].bytes;
          isHeld.set(resident);
        }
      }
    if (load.bytes > bytes)
      break;
    loads.push_back(load);
  }
  return loads;
}

std::pair<double, Operation *> Cutter::findLargestPart() const {
  double most = 0, mostOfTask = 0;
  size_t largest = 0;
  for (size_t place = 0; place + 1 < places.size(); ++place)
    if (getLoads(place, most).empty()) {
      most = getLoads(place, INFINITY).front().bytes;
      largest = place;
    }
  Operation *heaviest = nullptr;
  for (size_t step : llvm::seq(places[largest], places[largest + 1]))
    for (unsigned task : steps[step].tasks) {
      double bytes = 0;
      for (unsigned resident : tasks.list[task].residents)
        bytes += tasks.residents[resident].bytes;
      if (bytes >= mostOfTask)
        std::tie(mostOfTask, heaviest) = std::pair(bytes, tasks.list[task].op);
    }
  return {most, heaviest};
}

int Cutter::countStages(double bytes) const {
  int stages = 0;
  for (size_t place = 0; place + 1 < places.size(); ++stages)
    place += getLoads(place, bytes).size();
  return stages;
}

double Cutter::getCutCost(size_t place, double meanCycles) const {
  // To the host and back, in a card's cycles.
  constexpr double kCyclesPerByte = 0.6;
  // Both cards would have to plan their part of the layer apart.
  constexpr double kBrokenLayerCost = 0.2;

  if (place == 0)
    return 0;
  const Step &last = steps[places[place] - 1];
  bool endsLayer = llvm::any_of(last.tasks, [&](unsigned task) {
    return tasks.list[task].op->hasAttr(kEndsLayerAttrName);
  });
  return std::log1p(kCyclesPerByte * last.bytesAfter / meanCycles) +
         (endsLayer ? 0 : kBrokenLayerCost);
}

std::optional<std::vector<int>> Cutter::cut(int stages, double bytes) const {
  // As a card fills up, room comes to matter more than all else.
  constexpr double kCrowdingCost = 0.5, kLeastRoom = 0.01;

  Load total = getLoads(0, INFINITY).back();
  Load mean{std::max(total.bytes / stages, 1.0),
            std::max(total.cycles / stages, 1.0)};
  auto getVertex = [&](int stage, size_t place) {
    return stage * places.size() + place;
  };
  Graph graph(getVertex(stages + 1, 0));
  for (size_t first = 0; first + 1 < places.size(); ++first) {
    double cutCost = getCutCost(first, mean.cycles);
    for (auto [length, load] : llvm::enumerate(getLoads(first, bytes))) {
      double cost = cutCost + std::pow(load.bytes / mean.bytes, 2) +
                    std::pow(load.cycles / mean.cycles, 2) +
                    kCrowdingCost / (kLeastRoom + 1 - load.bytes / bytes);
      for (int stage : llvm::seq(stages))
        add_edge(getVertex(stage, first),
                 getVertex(stage + 1, first + length + 1), cost, graph);
    }
  }
  std::vector<size_t> previous(num_vertices(graph));
  boost::dag_shortest_paths(graph, getVertex(0, 0),
                            boost::predecessor_map(previous.data()));

  size_t end = getVertex(stages, places.size() - 1);
  if (previous[end] == end)
    return std::nullopt;
  std::vector<int> stageOf(tasks.list.size());
  for (int stage = stages - 1; stage >= 0; --stage, end = previous[end])
    for (size_t step : llvm::seq(places[previous[end] % places.size()],
                                 places[end % places.size()]))
      for (unsigned task : steps[step].tasks)
        stageOf[task] = stage;
  return stageOf;
}
