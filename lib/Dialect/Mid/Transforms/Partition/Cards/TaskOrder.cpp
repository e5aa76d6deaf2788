//===- TaskOrder.cpp - One order for the tasks of all entry points --------===//
//
// Tasks that must share a card are joined both ways in the graph of values. Its
// strong components are then the parts that no cut may divide.
//
//===----------------------------------------------------------------------===//

#include "Cuts.h"

#include "tile/Dialect/Mid/IR/MidFlatOps.h"

#include "llvm/ADT/MapVector.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>

#include <queue>

using namespace mlir;
using namespace tile;
using namespace tile::mid;

using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS>;

/// Whether `reader` would mean something else if `value` came from the host.
/// That does a cast of its own tensors, and saturates where a kernel faults;
/// and scores may overflow only because a softmax follows.
static bool mustBeAdjacent(Value value, Operation *reader) {
  return isa<CastOp, SoftmaxExpOp>(reader) ||
         isa<SoftmaxExpOp>(value.getDefiningOp()) ||
         isa<SoftmaxDivideOp>(reader);
}

static Graph buildGraph(const Tasks &tasks) {
  Graph graph(tasks.list.size());
  auto join = [&](unsigned first, unsigned second) {
    add_edge(first, second, graph);
    add_edge(second, first, graph);
  };
  DenseMap<unsigned, unsigned> firstUsers;
  for (auto [number, task] : llvm::enumerate(tasks.list)) {
    for (Value value : task.reads) {
      // A card of only checks would have no result.
      if (mustBeAdjacent(value, task.op) || isa<AssertOp>(task.op))
        join(*tasks.findProducer(value), number);
      else
        add_edge(*tasks.findProducer(value), number, graph);
    }
    for (unsigned resident : task.residents)
      if (tasks.residents[resident].isState)
        join(firstUsers.try_emplace(resident, number).first->second, number);
  }
  return graph;
}

/// How far each task lies in the model, counted in weights. The entry point
/// with most of them sets the scale, and the others follow it where they share
/// one.
static std::vector<double> getDepths(const Tasks &tasks) {
  struct Entry {
    std::vector<unsigned> tasks;
    double bytes = 0;
  };
  llvm::MapVector<Block *, Entry> byBody;
  for (auto [number, task] : llvm::enumerate(tasks.list)) {
    Entry &entry = byBody[task.op->getBlock()];
    entry.tasks.push_back(number);
    for (unsigned resident : task.residents)
      entry.bytes += tasks.residents[resident].bytes;
  }
  auto entries = llvm::to_vector<0>(llvm::make_second_range(byBody));
  llvm::stable_sort(entries, [](const Entry &first, const Entry &second) {
    return first.bytes > second.bytes;
  });

  std::vector<double> depths(tasks.list.size());
  DenseMap<unsigned, double> ofWeights;
  for (const Entry &entry : entries) {
    double depth = 0, stride = &entry == &entries.front();
    for (unsigned number : entry.tasks) {
      for (unsigned resident : tasks.list[number].residents)
        if (!tasks.residents[resident].isState)
          depth = std::max(
              depth,
              ofWeights.try_emplace(resident, depth + stride).first->second);
      depths[number] = depth;
    }
  }
  return depths;
}

static void countCrossingBytes(const Tasks &tasks, std::vector<Step> &steps) {
  std::vector<size_t> stepOf(tasks.list.size());
  llvm::MapVector<Value, size_t> lastReaders;
  for (auto [number, step] : llvm::enumerate(steps))
    for (unsigned task : step.tasks) {
      stepOf[task] = number;
      for (Value value : tasks.list[task].reads)
        lastReaders[value] = number;
    }
  for (auto [value, last] : lastReaders) {
    steps[stepOf[*tasks.findProducer(value)]].bytesAfter += getBytes(value);
    steps[last].bytesAfter -= getBytes(value);
  }
  for (size_t number = 1; number < steps.size(); ++number)
    steps[number].bytesAfter += steps[number - 1].bytesAfter;
}

std::vector<Step> mid::orderTasks(const Tasks &tasks) {
  Graph graph = buildGraph(tasks);
  std::vector<unsigned> partOf(tasks.list.size());
  std::vector<Step> parts(boost::strong_components(graph, partOf.data()));
  std::vector<unsigned> waiting(parts.size());
  for (auto [task, part] : llvm::enumerate(partOf))
    parts[part].tasks.push_back(task);
  for (auto edge : llvm::make_range(edges(graph)))
    waiting[partOf[target(edge, graph)]] +=
        partOf[source(edge, graph)] != partOf[target(edge, graph)];

  // Of the parts whose operands are there, the shallowest comes next.
  // Boost's topological sort takes no such preference.
  std::vector<double> depths = getDepths(tasks);
  using Key = std::pair<double, unsigned>;
  std::priority_queue<Key, std::vector<Key>, std::greater<>> ready;
  auto release = [&](unsigned part) {
    unsigned task = *llvm::min_element(parts[part].tasks,
                                       [&](unsigned one, unsigned other) {
                                         return depths[one] < depths[other];
                                       });
    ready.emplace(depths[task], task);
  };
  for (auto [part, count] : llvm::enumerate(waiting))
    if (count == 0)
      release(part);
  std::vector<Step> steps;
  while (!ready.empty()) {
    unsigned part = partOf[ready.top().second];
    ready.pop();
    for (unsigned task : steps.emplace_back(parts[part]).tasks)
      for (size_t next : llvm::make_range(adjacent_vertices(task, graph)))
        if (partOf[next] != part && --waiting[partOf[next]] == 0)
          release(partOf[next]);
  }
  countCrossingBytes(tasks, steps);
  return steps;
}
