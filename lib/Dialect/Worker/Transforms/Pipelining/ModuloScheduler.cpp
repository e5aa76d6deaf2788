//===- ModuloScheduler.cpp - Overlaps the trips of a loop -----------------===//
//
// Longest paths in the dependence graph give each node its window, given the
// nodes placed so far. One lane leads, and is filled in order. The other lane's
// nodes go as close to their neighbours as they can, since registers are
// scarcer than slots. A schedule counts only once its registers are coloured.
//
// Loads wait for each other, and each should come as late as it can. So a
// search that is led by the arithmetic runs backwards, and seldom has to undo a
// choice. The forward search is freer, and suits loops that are bound by
// memory.
//
//===----------------------------------------------------------------------===//

#include "ModuloScheduler.h"
#include "Registers/Colouring.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/johnson_all_pairs_shortest.hpp>

#include <ranges>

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

namespace {
/// The times after which a value holds its register.
struct Lifetime {
  int start = 0, length = 0;
};
} // namespace

/// A node that is not placed does not count, unless it makes a value that is
/// already read. It will then come before `getBound(node)`.
static Lifetime getLifetime(const LoopProblem::Value &value,
                            ArrayRef<int> times, int interval,
                            llvm::function_ref<int(int node)> getBound) {
  if (value.node < 0)
    return {0, interval};
  int start = times[value.node], first = INT_MAX, end = kUnplaced;
  for (LoopProblem::Use use : value.uses) {
    if (times[use.node] == kUnplaced || (start == kUnplaced && use.distance))
      continue;
    first = std::min(first, times[use.node]);
    end = std::max(end, times[use.node] + interval * use.distance);
  }
  if (start == kUnplaced && end == kUnplaced)
    return {};
  if (start == kUnplaced)
    start = std::min(first, getBound(value.node)) - 1;
  return {llvm::mod(start, interval),
          std::min(std::max(end, start + 1) - start, interval)};
}

static int
getPressure(const LoopProblem &problem, File file, int interval,
            llvm::function_ref<Lifetime(const LoopProblem::Value &)> getLife) {
  SmallVector<int, 64> live(interval);
  for (const LoopProblem::Value &value : problem.values) {
    if (problem.groups[value.group].file != file)
      continue;
    auto [time, length] = getLife(value);
    for (; length > 0; --length, time = time + 1 == interval ? 0 : time + 1)
      ++live[time];
  }
  return *llvm::max_element(live);
}

int LoopProblem::getPressure(File file) const {
  auto times = llvm::to_vector(llvm::seq<int>(nodes.size()));
  return ::getPressure(*this, file, nodes.size(), [&](const Value &value) {
    return getLifetime(value, times, nodes.size(), nullptr);
  });
}

namespace {
enum class Direction { Forwards, Backwards };

class Search {
public:
  Search(const LoopProblem &problem, int interval)
      : problem(problem), size(problem.nodes.size()), schedule{interval} {}

  /// Returns false if a cycle of dependences is longer than the interval.
  bool findPaths();
  std::optional<LoopSchedule> run(Direction direction, Lane lead);

private:
  static constexpr int kStepsPerNode = 20;

  bool leads(int node) const { return problem.nodes[node].lane == leadingLane; }
  void chooseOrder();
  /// The times that the node at `depth` may take, the most promising first.
  SmallVector<int> getTimes(int depth) const;
  bool isFree(int node, int time) const;
  /// These two look at `times`, in which the first `depth` nodes are placed.
  bool hasRoom(ArrayRef<int> times, int depth) const;
  bool colourRegisters(ArrayRef<int> times, int depth);
  Lifetime getLife(const LoopProblem::Value &value, ArrayRef<int> times,
                   int depth) const;
  /// The depth of the first node with which the registers cannot be coloured.
  int findCulprit();
  bool place(int depth);

  const LoopProblem &problem;
  int size;
  LoopSchedule schedule;
  /// Node a issues at most `slack[a][b]` after node b.
  std::vector<std::vector<int>> slack;

  bool isBackwards = false;
  Lane leadingLane = Lane::Aux;
  int budget = 0;
  std::vector<int> order;
  /// Whether a node is placed after the node that needs it.
  std::vector<bool> isLate;
  /// For each depth, the last leading node before it, or -1.
  std::vector<int> lastLeaders;
  /// The depth to which the search is retreating.
  std::optional<int> culprit;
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

  order.clear();
  isLate.assign(size, false);
  llvm::BitVector taken(size);
  auto isOpen = [&](int node) { return !taken[node] && !leads(node); };
  // What lies behind a node is overdue. What lies ahead waits for its turn.
  auto &behind = isBackwards ? outputs : inputs;
  auto &ahead = isBackwards ? inputs : outputs;
  auto take = [&](auto &take, int node, bool isOverdue) -> void {
    taken.set(node);
    order.push_back(node);
    isLate[node] = isOverdue != isBackwards;
    llvm::sort(inputs[node], std::greater<>());
    for (int other : behind[node])
      if (isOpen(other))
        take(take, other, true);
    for (int other : ahead[node])
      if (!isOverdue && isOpen(other) &&
          llvm::all_of(behind[other], [&](int each) { return taken[each]; }))
        take(take, other, false);
  };
  for (bool leadersOnly : {true, false})
    for (int position = 0; position < size; ++position)
      if (int node = isBackwards ? size - 1 - position : position;
          !taken[node] && (!leadersOnly || leads(node)))
        take(take, node, false);

  lastLeaders = {-1};
  for (int node : order)
    lastLeaders.push_back(leads(node) ? node : lastLeaders.back());
}

SmallVector<int> Search::getTimes(int depth) const {
  // All times are alike for the first node.
  if (depth == 0)
    return {0};
  int node = order[depth];
  int interval = schedule.interval, span = kMostStages * interval - 1;
  int earliest = -span, latest = span;
  for (int other : ArrayRef(order).take_front(depth)) {
    int time = schedule.times[other];
    earliest = std::max(earliest, time - std::min(slack[other][node], span));
    latest = std::min(latest, time + std::min(slack[node][other], span));
  }
  int best = isLate[node] ? latest : earliest;
  if (leads(node)) {
    int previous = schedule.times[lastLeaders[depth]];
    if (isBackwards) {
      // The nodes before it must still fit into the same interval.
      int rest = llvm::count_if(ArrayRef(order).drop_front(depth + 1),
                                [&](int other) { return leads(other); });
      earliest = std::max(earliest, rest + 1 - interval);
      best = latest = std::min(latest, previous - 1);
    } else {
      best = std::min(std::max(previous + 1, earliest), latest);
    }
  }

  SmallVector<int> times;
  if (earliest > latest)
    return times;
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

Lifetime Search::getLife(const LoopProblem::Value &value, ArrayRef<int> times,
                         int depth) const {
  return getLifetime(value, times, schedule.interval, [&](int node) {
    return isBackwards && leads(node) ? times[lastLeaders[depth]] : INT_MAX;
  });
}

bool Search::hasRoom(ArrayRef<int> times, int depth) const {
  return llvm::all_of(ArrayRef{File::A, File::M}, [&](File file) {
    return getPressure(problem, file, schedule.interval,
                       [&](const LoopProblem::Value &value) {
                         return getLife(value, times, depth);
                       }) <= getNumSchedulable(file);
  });
}

bool Search::colourRegisters(ArrayRef<int> times, int depth) {
  int interval = schedule.interval;
  std::vector<Demand> demands(problem.groups.size());
  for (auto [demand, group] : llvm::zip_equal(demands, problem.groups))
    demand.occupied.assign(group.width, llvm::BitVector(interval));
  for (const LoopProblem::Value &value : problem.values) {
    llvm::BitVector &occupied = demands[value.group].occupied[value.offset];
    auto [start, length] = getLife(value, times, depth);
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

int Search::findCulprit() {
  return *std::ranges::partition_point(
      std::views::iota(0, size - 1), [&](int depth) {
        std::vector<int> times = schedule.times;
        for (int node : ArrayRef(order).drop_front(depth + 1))
          times[node] = kUnplaced;
        return colourRegisters(times, depth + 1);
      });
}

bool Search::place(int depth) {
  if (depth == size) {
    if (colourRegisters(schedule.times, size))
      return true;
    budget -= size;
    culprit = findCulprit();
    return false;
  }
  int node = order[depth];
  for (int time : getTimes(depth)) {
    if (!isFree(node, time))
      continue;
    if (--budget < 0)
      return false;
    schedule.times[node] = time;
    bool fits = hasRoom(schedule.times, depth + 1);
    if (fits && place(depth + 1))
      return true;
    schedule.times[node] = kUnplaced;
    if (culprit && *culprit < depth)
      return false;
    fits &= !std::exchange(culprit, std::nullopt);
    // Further from its neighbour, a value would only live longer.
    if (!fits && isBackwards && !leads(node))
      return false;
  }
  return false;
}

std::optional<LoopSchedule> Search::run(Direction direction, Lane lead) {
  if (problem.countInLane(lead) == 0)
    return std::nullopt;
  isBackwards = direction == Direction::Backwards;
  leadingLane = lead;
  budget = kStepsPerNode * size;
  culprit.reset();
  schedule.times.assign(size, kUnplaced);
  chooseOrder();
  if (!place(0))
    return std::nullopt;
  int first = *llvm::min_element(schedule.times);
  for (int &time : schedule.times)
    time -= first;
  return schedule;
}

std::optional<LoopSchedule> worker::scheduleLoop(const LoopProblem &problem,
                                                 int interval) {
  Search search(problem, interval);
  if (!search.findPaths())
    return std::nullopt;
  std::pair<Direction, Lane> ways[] = {{Direction::Backwards, Lane::Aux},
                                       {Direction::Forwards, Lane::Aux}};
  if (problem.countInLane(Lane::Main) > problem.countInLane(Lane::Aux))
    ways[1] = std::exchange(ways[0], {Direction::Forwards, Lane::Main});
  for (auto [direction, lead] : ways)
    if (std::optional<LoopSchedule> schedule = search.run(direction, lead))
      return schedule;
  return std::nullopt;
}
