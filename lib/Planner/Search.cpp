//===- Search.cpp - Finds the best plans for a graph ----------------------===//
//
// Pricing a route is slow and most are never wanted, so each starts at a low
// guess. The search solves the graph, prices the routes that the solution uses,
// and solves again until a solution uses no guess.
//
//===----------------------------------------------------------------------===//

#include "tile/Planner/Search.h"

#include "tile/Planner/Movement.h"
#include "tile/Planner/Solver.h"
#include "tile/Planner/StepCalls.h"
#include "tile/Support/Parallel.h"
#include "tile/Target/Layout/Limits.h"
#include "tile/Target/Machine/Machine.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <map>
#include <numeric>
#include <set>

using namespace tile;
using namespace tile::planner;

/// Rows and program together should stay within this, where it is cheap.
static constexpr int64_t kCodeTarget = 36 * 1024;

/// A plan within this share of the available bytes needs none to fall back on.
static constexpr double kSafeShare = 0.85;

int64_t planner::getAvailableBytes() {
  // What the kernels' code, rounding to elements, and the gaps between buffers
  // usually take.
  constexpr int64_t kWasteBytes = 36 * 1024;
  return kLoadableEnd - kEntryPoint - (kRuntimeStateEnd - kRuntimeStateBegin) -
         kWasteBytes;
}

/// The substitute that lets the operand keep its order of storage, if any.
static const Substitute *
findSubstitute(const Form *from, const Candidate &candidate, int operand) {
  for (const Substitute &substitute : candidate.substitutes)
    if (substitute.operand == operand &&
        substitute.form->layout.order == from->layout.order)
      return &substitute;
  return nullptr;
}

planner::Route planner::findOperandRoute(Router &router, const Form *from,
                                         const View *view,
                                         const Candidate &candidate,
                                         int operand, double codeWeight) {
  view = router.compose(view, candidate.getView(operand));
  Route route =
      router.findRoute(from, view, candidate.operands[operand], codeWeight);
  const Substitute *substitute = findSubstitute(from, candidate, operand);
  if (!substitute)
    return route;
  Route other = router.findRoute(from, view, substitute->form, codeWeight);
  other.cost.cycles += substitute->extraCycles;
  return other.cost.weigh(codeWeight) < route.cost.weigh(codeWeight) ? other
                                                                     : route;
}

/// About what a reader of so many bytes saves by joining their writer's kernel:
/// a launch, a store and a load, which is what a copy takes.
static int64_t getFusionSaving(KernelLibrary &library, int64_t bytes) {
  return getCost(getCopyCalls(library, bytes, /*isSourceParameter=*/false))
      .cycles;
}

/// The cost of a move that joins a phase which runs anyway.
static Cost withoutPhase(Cost cost) {
  cost.cycles = std::max<int64_t>(0, cost.cycles - getPhaseCycles());
  return cost;
}

namespace {
/// What the solver minimizes besides cycles.
struct Objective {
  /// Cycles per byte of code, and of parameters on the fullest tile.
  double codeWeight = 0.05;
  double residentWeight = 0;
  /// Live tensors beyond this many bytes cost more than any cycles.
  int64_t budget = 0;
  SmallVector<Port> forbidden;
};

/// The cost of one edge between one pair of forms.
struct RouteCost {
  Cost cost;
  /// The reader joins the producer's kernel, and the cost is what that saves.
  bool isFused = false;
  /// The code weight at which it was priced; none while it is a guess.
  std::optional<double> pricedAt;

  Cost on(const Edge &edge) const {
    return edge.sharesPhase && !isFused ? withoutPhase(cost) : cost;
  }
};

/// The routes between the candidates of two nodes. Edges between like nodes,
/// such as those of steps that are written out, share a table.
struct RouteTable {
  /// The first of those edges.
  const Edge *edge;
  /// One row for each candidate of the producer.
  std::vector<RouteCost *> routes;
  /// What the solver was last told of each.
  std::vector<double> weights;
};

/// What a candidate costs over all its executions, with the uploads it needs.
struct NodeCost {
  Cost cost;
  int64_t residentBytes = 0;
};

class Search {
public:
  Search(const Graph &graph, Router &router);

  /// Raises the weights of `objective` until the plan fits in `available`.
  Plan solveToFit(Objective &objective, int64_t available);
  Plan solveExactly(const Objective &objective);
  /// The named nodes in which `plan` spends most of its time.
  SmallVector<int> getHeavyNodes(const Plan &plan) const;
  std::vector<std::string> getNames(const Plan &plan) const;

private:
  const Candidate &getCandidate(int node, int choice) const {
    return graph.nodes[node].candidates[choice];
  }
  /// All that decides the table of `edge`.
  std::vector<intptr_t> getTableKey(const Edge &edge) const;
  RouteCost &addRouteCost(const Edge &edge, const Candidate &producer,
                          const Candidate &consumer);
  RouteCost &getRouteCost(int edge, ArrayRef<int> choices);
  /// Calls `price` for 0 to `count` - 1, on as many threads as is safe.
  void priceEach(size_t count, function_ref<void(size_t)> price);
  void computeNodeCosts();
  void computeLiveBytes();
  std::vector<std::vector<double>> weighNodes(const Objective &objective) const;
  std::vector<CostMatrix> weighEdges(const Objective &objective,
                                     double guessPenalty);
  /// Prices the routes that `choices` uses. Returns whether any was a guess.
  bool priceRoutes(ArrayRef<int> choices, double codeWeight);

  const Graph &graph;
  Router &router;
  std::vector<std::vector<NodeCost>> nodeCosts;
  /// Per node, the bytes of the tensors that are live across it.
  std::vector<int64_t> liveBytes;
  /// Edges between the same forms, such as those of layers that are written
  /// out, share their costs.
  std::map<std::tuple<const Form *, const View *, const Form *, const Form *,
                      int64_t, bool>,
           RouteCost>
      routeCosts;
  std::map<std::vector<intptr_t>, RouteTable> tables;
  std::vector<RouteTable *> edgeTables;
};
} // namespace

Search::Search(const Graph &graph, Router &router)
    : graph(graph), router(router) {
  computeNodeCosts();
  computeLiveBytes();
  for (const Edge &edge : graph.edges) {
    auto [entry, isNew] = tables.try_emplace(getTableKey(edge), &edge);
    RouteTable &table = entry->second;
    edgeTables.push_back(&table);
    if (!isNew)
      continue;
    for (const Candidate &producer : graph.nodes[edge.from.node].candidates)
      for (const Candidate &consumer : graph.nodes[edge.to.node].candidates)
        table.routes.push_back(&addRouteCost(edge, producer, consumer));
    table.weights.resize(table.routes.size());
  }
}

std::vector<intptr_t> Search::getTableKey(const Edge &edge) const {
  std::vector<intptr_t> key;
  auto add = [&](auto... parts) { (key.push_back(intptr_t(parts)), ...); };
  ArrayRef<Candidate> producers = graph.nodes[edge.from.node].candidates;
  add(edge.view, edge.executions, edge.isFusible, edge.sharesPhase,
      producers.size());
  for (const Candidate &producer : producers)
    add(producer.results[edge.from.index], producer.takesEpilogue);
  for (const Candidate &consumer : graph.nodes[edge.to.node].candidates) {
    add(consumer.operands[edge.to.index], consumer.getView(edge.to.index));
    for (const Substitute &substitute : consumer.substitutes)
      if (substitute.operand == edge.to.index)
        add(substitute.form);
    add(0);
  }
  return key;
}

RouteCost &Search::addRouteCost(const Edge &edge, const Candidate &producer,
                                const Candidate &consumer) {
  const Form *from = producer.results[edge.from.index];
  const Form *to = consumer.operands[edge.to.index];
  const Substitute *substitute = findSubstitute(from, consumer, edge.to.index);
  const Form *other = substitute ? substitute->form : to;
  const View *view = router.compose(edge.view, consumer.getView(edge.to.index));
  bool isFused =
      edge.isFusible && producer.takesEpilogue && from->satisfies(*to);
  auto [entry, isNew] =
      routeCosts.try_emplace({from, view, to, other, edge.executions, isFused});
  RouteCost &route = entry->second;
  if (!isNew)
    return route;

  route.isFused = isFused;
  route.cost.cycles =
      isFused ? -getFusionSaving(router.getLibrary(), from->getBytes())
              : std::min(router.guessCycles(from, view, to),
                         router.guessCycles(from, view, other));
  return route;
}

void Search::priceEach(size_t count, function_ref<void(size_t)> price) {
  if (router.getLibrary().isThreadSafe())
    parallelFor(0, count, price);
  else
    llvm::for_each(llvm::seq(count), price);
}

void Search::computeNodeCosts() {
  for (const Node &node : graph.nodes) {
    std::vector<NodeCost> &costs = nodeCosts.emplace_back();
    for (const Candidate &candidate : node.candidates)
      costs.push_back(
          {{candidate.cost.cycles * node.executions, candidate.cost.codeBytes},
           candidate.residentBytes});
  }
  for (const Upload &upload : graph.uploads) {
    std::vector<NodeCost> &costs = nodeCosts[upload.to.node];
    priceEach(costs.size(), [&](size_t choice) {
      const Candidate &candidate = getCandidate(upload.to.node, choice);
      const Form *wanted = candidate.operands[upload.to.index];
      double share = candidate.getShare(upload.to.index);
      Home home = chooseHome(wanted, upload.arrival, share,
                             isCrowded(graph.parameterBytes), router);
      // It depends on nothing, so some phase always has room for it.
      Cost cost =
          withoutPhase(router.getRelayoutCost(home.form, nullptr, wanted));
      costs[choice].cost += {int64_t(share * cost.cycles) * upload.executions,
                             int64_t(share * cost.codeBytes)};
      if (upload.arrival.isParameter)
        costs[choice].residentBytes +=
            (home.isMovable ? 1 : share) *
            home.getResidentBytes(router.getNumTiles());
    });
  }
}

void Search::computeLiveBytes() {
  llvm::MapVector<std::pair<int, int>, int> lastUses;
  for (const Edge &edge : graph.edges) {
    int &last = lastUses[{edge.from.node, edge.from.index}];
    last = std::max(last, edge.to.node);
  }
  liveBytes.resize(graph.nodes.size());
  for (auto [result, last] : lastUses) {
    int64_t bytes = INT64_MAX;
    for (const Candidate &candidate : graph.nodes[result.first].candidates)
      if (candidate.residentBytes == 0)
        bytes = std::min(bytes, candidate.results[result.second]->getBytes());
    if (result.first < last && bytes != INT64_MAX) {
      liveBytes[result.first + 1] += bytes;
      liveBytes[last] -= bytes;
    }
  }
  std::partial_sum(liveBytes.begin(), liveBytes.end(), liveBytes.begin());
}

std::vector<std::vector<double>>
Search::weighNodes(const Objective &objective) const {
  constexpr double kCyclesPerExcessByte = 1e4, kForbidden = 1e15;
  std::vector<std::vector<double>> weights;
  for (auto [node, costs, live] :
       llvm::zip(graph.nodes, nodeCosts, liveBytes)) {
    std::vector<double> &row = weights.emplace_back();
    for (auto [candidate, own] : llvm::zip(node.candidates, costs))
      row.push_back(
          own.cost.cycles + objective.codeWeight * own.cost.codeBytes +
          objective.residentWeight * own.residentBytes +
          kCyclesPerExcessByte *
              std::max<int64_t>(0, candidate.bytes + live - objective.budget));
  }
  for (auto [node, choice] : objective.forbidden)
    for (auto [candidate, weight] :
         llvm::zip(graph.nodes[node].candidates, weights[node]))
      if (candidate.name == getCandidate(node, choice).name)
        weight = kForbidden;
  return weights;
}

std::vector<CostMatrix> Search::weighEdges(const Objective &objective,
                                           double guessPenalty) {
  for (RouteTable &table : llvm::make_second_range(tables)) {
    const Edge &edge = *table.edge;
    for (auto [weight, route] : llvm::zip(table.weights, table.routes)) {
      double cycles =
          route->on(edge).weigh(objective.codeWeight / edge.executions);
      if (!route->pricedAt && !route->isFused)
        cycles += guessPenalty * (cycles + getPhaseCycles());
      weight = cycles * edge.executions;
    }
  }
  std::vector<CostMatrix> matrices;
  for (auto [edge, table] : llvm::zip_equal(graph.edges, edgeTables))
    matrices.push_back({edge.from.node, edge.to.node, table->weights});
  return matrices;
}

RouteCost &Search::getRouteCost(int edge, ArrayRef<int> choices) {
  int from = graph.edges[edge].from.node, to = graph.edges[edge].to.node;
  return *edgeTables[edge]
              ->routes[choices[from] * graph.nodes[to].candidates.size() +
                       choices[to]];
}

bool Search::priceRoutes(ArrayRef<int> choices, double codeWeight) {
  std::vector<int> stale;
  for (int edge = 0, count = graph.edges.size(); edge < count; ++edge)
    if (RouteCost &route = getRouteCost(edge, choices);
        !route.isFused &&
        std::exchange(route.pricedAt, codeWeight) != codeWeight)
      stale.push_back(edge);

  priceEach(stale.size(), [&](size_t position) {
    int number = stale[position];
    const Edge &edge = graph.edges[number];
    const Candidate &producer =
        getCandidate(edge.from.node, choices[edge.from.node]);
    getRouteCost(number, choices).cost =
        findOperandRoute(router, producer.results[edge.from.index], edge.view,
                         getCandidate(edge.to.node, choices[edge.to.node]),
                         edge.to.index, codeWeight / edge.executions)
            .cost;
  });
  return !stale.empty();
}

Plan Search::solveExactly(const Objective &objective) {
  // After this many rounds guesses grow dearer, which soon ends the search.
  constexpr int kPatientRounds = 150;
  constexpr double kPenaltyPerRound = 0.02;

  std::vector<std::vector<double>> nodeWeights = weighNodes(objective);
  Plan plan;
  plan.codeWeight = objective.codeWeight;
  int round = 0;
  do {
    double penalty = kPenaltyPerRound * std::max(0, round++ - kPatientRounds);
    plan.choices = solve(nodeWeights, weighEdges(objective, penalty));
  } while (priceRoutes(plan.choices, objective.codeWeight));

  for (auto [node, choice] : llvm::enumerate(plan.choices)) {
    plan.cost += nodeCosts[node][choice].cost;
    plan.residentBytes += nodeCosts[node][choice].residentBytes;
    plan.peakBytes = std::max(plan.peakBytes, getCandidate(node, choice).bytes +
                                                  liveBytes[node]);
  }
  for (auto [number, edge] : llvm::enumerate(graph.edges)) {
    Cost cost = getRouteCost(number, plan.choices).on(edge);
    plan.cost += {cost.cycles * edge.executions, cost.codeBytes};
  }
  return plan;
}

Plan Search::solveToFit(Objective &objective, int64_t available) {
  constexpr int kAttempts = 6;
  // Code that fits is shrunk only while a byte costs less than this share.
  constexpr double kDearestCodeByte = 5e-6;

  objective.budget = available - graph.parameterBytes;
  Plan plan = solveExactly(objective);
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    bool fits = plan.getBytes() <= available;
    double nextWeight =
        std::max(3 * objective.codeWeight, 2e-7 * plan.cost.cycles);
    bool shrinkCode =
        plan.cost.codeBytes > kCodeTarget &&
        (!fits || nextWeight < kDearestCodeByte * plan.cost.cycles);
    if (fits && !shrinkCode)
      break;
    if (shrinkCode)
      objective.codeWeight = nextWeight;
    if (!fits) {
      objective.residentWeight =
          std::max(3 * objective.residentWeight, 3e-7 * plan.cost.cycles);
      objective.budget = available - plan.residentBytes - plan.cost.codeBytes;
    }
    plan = solveExactly(objective);
  }
  return plan;
}

SmallVector<int> Search::getHeavyNodes(const Plan &plan) const {
  constexpr size_t kMostNodes = 4;
  auto getCycles = [&](int node) {
    return nodeCosts[node][plan.choices[node]].cost.cycles;
  };
  SmallVector<int> nodes;
  for (auto [node, choice] : llvm::enumerate(plan.choices))
    if (!getCandidate(node, choice).name.empty())
      nodes.push_back(node);
  llvm::stable_sort(nodes, [&](int first, int second) {
    return getCycles(first) > getCycles(second);
  });
  nodes.truncate(std::min(nodes.size(), kMostNodes));
  return nodes;
}

std::vector<std::string> Search::getNames(const Plan &plan) const {
  std::vector<std::string> names;
  for (auto [node, choice] : llvm::enumerate(plan.choices))
    names.push_back(getCandidate(node, choice).name);
  return names;
}

Plan planner::findBestPlan(const Graph &graph, Router &router) {
  Objective objective;
  return Search(graph, router).solveToFit(objective, getAvailableBytes());
}

std::vector<Plan> planner::findFinalists(const Graph &graph, Router &router,
                                         size_t count) {
  Search search(graph, router);
  std::set<std::vector<std::string>> seen;
  auto isNew = [&](const Plan &plan) {
    return seen.insert(search.getNames(plan)).second;
  };

  // Each finalist leads to the plans that shun one more of its choices.
  Objective objective;
  Plan best = search.solveToFit(objective, getAvailableBytes());
  isNew(best);
  std::multimap<int64_t, std::pair<Plan, Objective>> frontier;
  frontier.insert({0, {best, objective}});
  std::vector<Plan> finalists;
  while (!frontier.empty()) {
    auto [plan, parent] =
        std::move(frontier.extract(frontier.begin()).mapped());
    finalists.push_back(plan);
    if (finalists.size() >= count)
      break;
    for (int node : search.getHeavyNodes(plan)) {
      Objective child = parent;
      child.forbidden.push_back({node, plan.choices[node]});
      Plan next = search.solveExactly(child);
      if (isNew(next) && next.getBytes() <= kMaxPieceBytes)
        frontier.insert({next.cost.cycles, {next, child}});
    }
  }

  // Placement is the judge of what fits, and may waste more than was allowed.
  if (best.getBytes() <= kSafeShare * getAvailableBytes())
    return finalists;
  for (double share : {0.93, 0.82, 0.6}) {
    Plan smaller = search.solveToFit(objective, share * getAvailableBytes());
    if (isNew(smaller))
      finalists.push_back(std::move(smaller));
  }
  return finalists;
}
