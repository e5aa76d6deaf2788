//===- Router.h - The cheapest way from one form to another -----*- C++ -*-===//

#ifndef TILE_PLANNER_ROUTER_H
#define TILE_PLANNER_ROUTER_H

#include "tile/Planner/Form.h"
#include "tile/Planner/KernelLibrary.h"
#include "tile/Target/Layout/View.h"

#include "llvm/ADT/DenseMap.h"

namespace tile::planner {

struct RouteStep {
  enum class Kind { Relayout, Pack, Quantize };

  Kind kind;
  const Form *result;
  /// For a relayout, the view that it reads through, if any.
  const View *view = nullptr;
};

struct Route {
  SmallVector<RouteStep, 4> steps;
  Cost cost;
};

/// The calls that turn one shard from row-major order into that of `packed`.
Calls getPackCalls(KernelLibrary &library, const Layout &packed, int64_t number,
                   ScalarType type = ScalarType::F16);

/// Lists and prices the routes between forms, and remembers their steps' costs.
/// It is safe to use from several threads.
class Router {
public:
  Router(KernelLibrary &library, int numTiles)
      : library(library), numTiles(numTiles) {}

  KernelLibrary &getLibrary() { return library; }
  FormPool &getForms() { return forms; }
  int getNumTiles() const { return numTiles; }
  /// Gives equal views one address. The identity is null.
  const View *intern(const View &view);
  /// The view that does `first` and then `second`, which are both interned.
  const View *compose(const View *first, const View *second);

  /// The route whose cost weighs least. The types may
  /// differ only in that F16 becomes FP8.
  Route findRoute(const Form *from, const View *view, const Form *to,
                  double codeWeight);
  /// The cost of going there in one step.
  Cost getRelayoutCost(const Form *from, const View *view, const Form *to);
  /// A quick guess at the cycles of the best route, which errs on the low side.
  int64_t guessCycles(const Form *from, const View *view, const Form *to) const;

private:
  using Steps = SmallVector<RouteStep, 4>;

  /// Appends each way of finishing `prefix`, which ends in `from`.
  void listRoutes(const Steps &prefix, const Form *from, const View *view,
                  const Form *to, SmallVectorImpl<Steps> &routes);
  void keepCheapest(const Form *from, ArrayRef<Steps> routes, double codeWeight,
                    std::optional<Route> &best);
  Cost getStepCost(const Form *from, const RouteStep &step);

  KernelLibrary &library;
  int numTiles;
  FormPool forms;
  std::mutex mutex;
  std::unordered_multimap<size_t, std::unique_ptr<View>> views;
  llvm::DenseMap<std::pair<const View *, const View *>, const View *>
      compositions;
  llvm::DenseMap<std::tuple<const Form *, const View *, const Form *>, Cost>
      relayoutCosts;
};

} // namespace tile::planner

#endif // TILE_PLANNER_ROUTER_H
