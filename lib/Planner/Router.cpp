//===- Router.cpp - The cheapest way from one form to another -------------===//
//
// A route is one direct phase, or a gather into pieces of the destination and
// then a multicast. Either may follow a transposing copy of whole blocks, and a
// cast to FP8 may come first, between or last.
//
//===----------------------------------------------------------------------===//

#include "tile/Planner/Router.h"

#include "tile/Planner/Layouts.h"
#include "tile/Planner/LocalCopies.h"
#include "tile/Planner/Movement.h"
#include "tile/Planner/StepCalls.h"

#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::planner;

using Kind = RouteStep::Kind;

Calls planner::getPackCalls(KernelLibrary &library, const Layout &packed,
                            int64_t number, ScalarType type) {
  CopyNest copy =
      getReordering(packed.getShard(number).padded,
                    {.transposed = packed.order.transposed}, packed.order);
  Calls calls;
  appendLocalCopies(library, {copy}, type, 1, 0, calls);
  return calls;
}

const View *Router::intern(const View &view) {
  if (view.isIdentity())
    return nullptr;
  size_t hash = hash_value(view);
  std::lock_guard lock(mutex);
  for (auto &[key, known] : llvm::make_range(views.equal_range(hash)))
    if (*known == view)
      return known.get();
  return views.emplace(hash, std::make_unique<View>(view))->second.get();
}

const View *Router::compose(const View *first, const View *second) {
  if (!first || !second)
    return first ? first : second;
  if (std::lock_guard lock(mutex); compositions.contains({first, second}))
    return compositions.lookup({first, second});
  const View *both = intern(View(*first).append(*second));
  std::lock_guard lock(mutex);
  return compositions[{first, second}] = both;
}

Cost Router::getRelayoutCost(const Form *from, const View *view,
                             const Form *to) {
  if (!view && from->satisfies(*to))
    return {};
  std::tuple key(from, view, to);
  if (std::lock_guard lock(mutex); relayoutCosts.contains(key))
    return relayoutCosts.lookup(key);
  View identity(to->layout.getShape());
  Cost cost =
      Relayout(library, *from, view ? *view : identity, to->layout).estimate();
  std::lock_guard lock(mutex);
  return relayoutCosts[key] = cost;
}

Cost Router::getStepCost(const Form *from, const RouteStep &step) {
  const Layout &layout = step.result->layout;
  if (step.kind == Kind::Pack)
    return getCost(getPackCalls(library, layout, 0));
  if (step.kind == Kind::Quantize)
    return getCost(getQuantizeCalls(library, layout.getLargestPiece(), 0));
  return getRelayoutCost(from, step.view, step.result);
}

void Router::listRoutes(const Steps &prefix, const Form *from, const View *view,
                        const Form *to, SmallVectorImpl<Steps> &routes) {
  // Gathering each fragment once, and then multicasting long runs, keeps rows
  // short and lets a cast run once instead of on every copy.
  SmallVector<Layout, 2> stops = {to->layout};
  if (to->layout.hasCopies())
    stops.emplace_back(to->layout).spread = true;

  for (const Layout &stop : stops) {
    Steps steps = prefix;
    const Form *gathered = forms.get(stop, from->type);
    if (view || !from->satisfies(*gathered))
      steps.push_back({Kind::Relayout, gathered, view});
    else
      gathered = from;
    if (from->type != to->type)
      steps.push_back({Kind::Quantize, forms.get(gathered->layout, to->type)});
    if (stop.spread != to->layout.spread)
      steps.push_back({Kind::Relayout, to});
    routes.push_back(std::move(steps));
  }

  if (from->type != to->type) {
    Steps steps = prefix;
    steps.push_back({Kind::Quantize, forms.get(from->layout, to->type)});
    listRoutes(steps, steps.back().result, view, to, routes);
  }
}

/// Whether elements that are neighbours in `to` lie apart in `from`, going by
/// the front of the first shard.
static bool isTransposing(const Layout &from, const View *view,
                          const Layout &to) {
  constexpr int64_t kSampleElements = 512;
  std::vector<Run> runs;
  RunTracer(from).trace(view ? *view : View(to.getShape()), to, 0, 0,
                        std::min(to.getShard(0).size(), kSampleElements), runs);
  return llvm::any_of(runs, [](const Run &run) {
    return run.length == 1 || run.sourceStride != 1;
  });
}

/// Blocks of whole weight panels, as narrow as the tiles allow.
static Layout getPackingLayout(Shape shape, bool transposed, int numTiles) {
  size_t rank = shape.size();
  if (transposed)
    std::swap(shape[rank - 2], shape[rank - 1]);
  Shape panels = shape;
  for (int64_t &extent : MutableArrayRef(panels).take_back(2))
    extent = llvm::divideCeil(extent, kPanelColumns);
  Layout layout = getRowLayout(panels, numTiles, panels.back());
  for (size_t dim = rank - 2; dim < rank; ++dim)
    layout.dims[dim].extents =
        Partition::deal(shape[dim], layout.dims[dim].size(), kPanelColumns)
            .extents;
  if (transposed)
    std::swap(layout.dims[rank - 2], layout.dims[rank - 1]);
  return withOrder(layout, StorageOrder::weight(kPanelColumns, transposed),
                   /*zeroPadding=*/true);
}

void Router::keepCheapest(const Form *from, ArrayRef<Steps> routes,
                          double codeWeight, std::optional<Route> &best) {
  auto canWin = [&](Cost cost) {
    return !best || cost.weigh(codeWeight) < best->cost.weigh(codeWeight);
  };
  // The indirect routes come last and usually win, which cuts the others short.
  for (const Steps &steps : llvm::reverse(routes)) {
    Cost cost;
    const Form *current = from;
    for (const RouteStep &step : steps) {
      if (canWin(cost))
        cost += getStepCost(current, step);
      current = step.result;
    }
    if (canWin(cost))
      best = {steps, cost};
  }
}

Route Router::findRoute(const Form *from, const View *view, const Form *to,
                        double codeWeight) {
  if (!view && from->satisfies(*to))
    return {};
  SmallVector<Steps, 4> routes;
  listRoutes({}, from, view, to, routes);
  std::optional<Route> best;
  keepCheapest(from, routes, codeWeight, best);
  if (from->type != ScalarType::F16 || to->layout.getRank() < 2 ||
      !isTransposing(from->layout, view, to->layout))
    return *best;

  // Those routes send elements singly. Transposing whole blocks on a tile lets
  // long runs travel instead.
  const StorageOrder &order = to->layout.order;
  bool rowsAreContiguous =
      (order.kind == StorageOrder::Kind::Weight) == order.transposed;
  Layout blocks =
      getPackingLayout(to->layout.getShape(), rowsAreContiguous, numTiles);
  const Form *packed = forms.get(blocks, ScalarType::F16);
  blocks.order = {.transposed = rowsAreContiguous};
  routes.clear();
  listRoutes({{Kind::Relayout, forms.get(blocks, ScalarType::F16), view},
              {Kind::Pack, packed}},
             packed, nullptr, to, routes);
  keepCheapest(from, routes, codeWeight, best);
  return *best;
}

int64_t Router::guessCycles(const Form *from, const View *view,
                            const Form *to) const {
  if (!view && from->satisfies(*to))
    return 0;
  int64_t cycles = getReceiveCycles(to->getBytes(), to->layout.replicas);
  // Equal pieces may turn out to be the same bytes under another name.
  if (!to->layout.hasCopies() && from->getBytes() == to->getBytes())
    return 0;
  return getPhaseCycles() + cycles;
}
