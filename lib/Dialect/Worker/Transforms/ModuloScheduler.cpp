//===- ModuloScheduler.cpp - Overlaps the trips of a loop -----------------===//
//
// Longest paths in the dependence graph give each node its window, given the
// nodes placed so far. The busier lane is filled in order, and the other lane's
// nodes go as close to their neighbours as they can, since registers are
// scarcer than slots. A schedule counts only once its registers are coloured.
//
//===----------------------------------------------------------------------===//

#include "ModuloScheduler.h"
#include "Colouring.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/johnson_all_pairs_shortest.hpp>

using namespace tile;
using namespace tile::worker;
using ipu::Lane;

constexpr int kUnplaced = std::numeric_limits<int>::min();

int LoopProblem::countInLane(Lane lane) const {
  return llvm::count_if(nodes, [&](const Node &node) {
    return node.lane == lane && node.ridesOn < 0;
  });
}

int LoopProblem::getLeastInterval() const {
  return std::max(countInLane(Lane::Main), countInLane(Lane::Aux));
}

/// The times after which `value` holds its register, as a start and a length.
/// Nodes that are not placed do not count.
static std::pair<int, int> getLifetime(const LoopProblem::Value &value,
                                       ArrayRef<int> times, int interval) {
  if (value.node < 0)
    return {0, interval};
  int start = times[value.node];
  if (start == kUnplaced)
    return {0, 0};
  int end = start + 1;
  for (LoopProblem::Use use : value.uses)
    if (times[use.node] != kUnplaced)
      end = std::max(end, times[use.node] + interval * use.distance);
  return {llvm::mod(start, interval), std::min(end - start, interval)};
}

static int getPressure(const LoopProblem &problem, File file,
                       ArrayRef<int> times, int interval) {
  SmallVector<int, 64> live(interval);
  for (const LoopProblem::Value &value : problem.values) {
    if (problem.groups[value.group].file != file)
      continue;
    auto [time, length] = getLifetime(value, times, interval);
    for (; length > 0; --length, time = time + 1 == interval ? 0 : time + 1)
      ++live[time];
  }
  return *llvm::max_element(live);
}

int LoopProblem::getPressure(File file) const {
  return ::getPressure(
      *this, file, llvm::to_vector(llvm::seq<int>(nodes.size())), nodes.size());
}

namespace {
class Search {
public:
  Search(const LoopProblem &problem, int interval)
      : problem(problem), size(problem.nodes.size()),
        schedule{interval, std::vector(size, kUnplaced)},
        budget(kStepsPerNode * size) {}

  std::optional<LoopSchedule> run();

private:
  static constexpr int kStepsPerNode = 40;

  /// Returns false if a cycle of dependences is longer than the interval.
  bool findPaths();
  void chooseOrder();
  /// The times that `node` may take, the most promising first.
  SmallVector<int> getTimes(int node, int previous) const;
  bool isFree(int node, int time) const;
  bool place(size_t depth, int previous);
  bool colourRegisters();

  const LoopProblem &problem;
  int size;
  LoopSchedule schedule;
  int budget;
  /// Node a issues at most `slack[a][b]` after node b.
  std::vector<std::vector<int>> slack;
  Lane busyLane = Lane::Aux;
  std::vector<int> order;
  /// Whether a node is placed after the node that needs it.
  std::vector<bool> isLate;
};
} // namespace

bool Search::findPaths() {
  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS,
                        boost::no_property,
                        boost::property<boost::edge_weight_t, int>>
      graph(size);
  auto add = [&](LoopProblem::Dependence edge) {
    add_edge(edge.from, edge.to, schedule.interval * edge.distance - edge.delay,
             graph);
  };
  llvm::for_each(problem.dependences, add);
  for (const LoopProblem::Value &value : problem.values) {
    if (value.node < 0)
      continue;
    for (LoopProblem::Use use : value.uses) {
      add({value.node, use.node, 1, use.distance});
      // The next trip overwrites the value.
      add({use.node, value.node, 0, 1 - use.distance});
      for (LoopProblem::Use other : value.uses)
        if (use.overwrites)
          add({other.node, use.node, 0, use.distance - other.distance});
    }
  }
  slack.assign(size, std::vector<int>(size));
  return boost::johnson_all_pairs_shortest_paths(graph, slack);
}

void Search::chooseOrder() {
  std::vector<SmallVector<int, 4>> inputs(size), outputs(size);
  for (const LoopProblem::Value &value : problem.values)
    for (LoopProblem::Use use : value.uses)
      if (value.node >= 0 && use.distance == 0) {
        inputs[use.node].push_back(value.node);
        outputs[value.node].push_back(use.node);
      }
  if (problem.countInLane(Lane::Main) > problem.countInLane(Lane::Aux))
    busyLane = Lane::Main;

  isLate.resize(size);
  llvm::BitVector taken(size);
  auto isOpen = [&](int node) {
    return !taken[node] && problem.nodes[node].lane != busyLane;
  };
  auto take = [&](auto &take, int node, bool late) -> void {
    taken.set(node);
    order.push_back(node);
    isLate[node] = late;
    llvm::sort(inputs[node], std::greater<>());
    for (int input : inputs[node])
      if (isOpen(input))
        take(take, input, true);
    for (int output : outputs[node])
      if (!late && isOpen(output) &&
          llvm::all_of(inputs[output], [&](int input) { return taken[input]; }))
        take(take, output, false);
  };
  for (bool busyOnly : {true, false})
    for (int node = 0; node < size; ++node)
      if (!taken[node] && (!busyOnly || problem.nodes[node].lane == busyLane))
        take(take, node, false);
}

/// `previous` is the time of the busy lane's latest node.
SmallVector<int> Search::getTimes(int node, int previous) const {
  int interval = schedule.interval, span = kMostStages * interval - 1;
  int earliest = -span, latest = span;
  for (auto [other, time] : llvm::enumerate(schedule.times)) {
    if (time == kUnplaced)
      continue;
    earliest = std::max(earliest, time - std::min(slack[other][node], span));
    latest = std::min(latest, time + std::min(slack[node][other], span));
  }
  SmallVector<int> times;
  if (earliest > latest)
    return times;
  // All times are alike for the first node.
  if (node == order.front())
    return {0};
  int best = isLate[node] ? latest
             : problem.nodes[node].lane == busyLane
                 ? std::clamp(previous + 1, earliest, latest)
                 : earliest;
  for (int time = best; time <= std::min(latest, best + interval - 1); ++time)
    times.push_back(time);
  for (int time = best - 1; time >= std::max(earliest, best - interval + 1);
       --time)
    times.push_back(time);
  return times;
}

bool Search::isFree(int node, int time) const {
  const LoopProblem::Node &own = problem.nodes[node];
  for (auto [number, other] : llvm::enumerate(problem.nodes)) {
    int theirs = schedule.times[number];
    if (theirs == kUnplaced || other.lane != own.lane)
      continue;
    bool areOne = own.ridesOn == int(number) || other.ridesOn == node;
    if (((time - theirs) % schedule.interval == 0) != areOne)
      return false;
  }
  return true;
}

bool Search::colourRegisters() {
  int interval = schedule.interval;
  std::vector<Demand> demands(problem.groups.size());
  for (auto [demand, group] : llvm::zip_equal(demands, problem.groups))
    demand.occupied.assign(group.width, llvm::BitVector(interval));
  for (const LoopProblem::Value &value : problem.values) {
    llvm::BitVector &occupied = demands[value.group].occupied[value.offset];
    auto [start, length] = getLifetime(value, schedule.times, interval);
    for (int time = start; time < start + length; ++time) {
      if (occupied.test(time % interval))
        return false;
      occupied.set(time % interval);
    }
  }

  schedule.registers.assign(demands.size(), -1);
  for (File file : {File::A, File::M}) {
    SmallVector<int> groups;
    SmallVector<Demand> ofFile;
    for (auto [number, group] : llvm::enumerate(problem.groups))
      if (group.file == file) {
        groups.push_back(number);
        ofFile.push_back(std::move(demands[number]));
      }
    Colouring colouring = colour(ofFile, getNumSchedulable(file));
    if (!colouring.isComplete())
      return false;
    for (auto [group, number] : llvm::zip_equal(groups, colouring.numbers))
      schedule.registers[group] = number;
  }
  return true;
}

bool Search::place(size_t depth, int previous) {
  if (depth == order.size()) {
    budget -= size;
    return colourRegisters();
  }
  int node = order[depth];
  auto fits = [&](File file) {
    return getPressure(problem, file, schedule.times, schedule.interval) <=
           getNumSchedulable(file);
  };
  for (int time : getTimes(node, previous)) {
    if (!isFree(node, time))
      continue;
    if (--budget < 0)
      return false;
    schedule.times[node] = time;
    if (fits(File::A) && fits(File::M) &&
        place(depth + 1,
              problem.nodes[node].lane == busyLane ? time : previous))
      return true;
    schedule.times[node] = kUnplaced;
  }
  return false;
}

std::optional<LoopSchedule> Search::run() {
  if (!findPaths())
    return std::nullopt;
  chooseOrder();
  if (!place(0, -1))
    return std::nullopt;
  int first = *llvm::min_element(schedule.times);
  for (int &time : schedule.times)
    time -= first;
  return schedule;
}

std::optional<LoopSchedule> worker::scheduleLoop(const LoopProblem &problem,
                                                 int interval) {
  return Search(problem, interval).run();
}
