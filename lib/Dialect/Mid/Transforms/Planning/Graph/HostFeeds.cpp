//===- HostFeeds.cpp - How the host's values reach their readers ----------===//

#include "GraphBuilder.h"

#include "tile/Dialect/Mid/IR/Elements.h"
#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Planner/StepCalls.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

int64_t mid::getNumMembers(Value root) {
  auto repeat = dyn_cast<RepeatOp>(root.getParentBlock()->getParentOp());
  return repeat && isa<BlockArgument>(root) ? repeat.getCount() : 0;
}

Value mid::getSupplied(Value root) {
  Value sequence = getSequence(root);
  return sequence ? sequence : root;
}

/// How a host value holds images, if its `uses` want their channels last.
static std::optional<ChannelOrder> findImageOrder(ArrayRef<Use> uses) {
  auto getOrder = [](const Use &use) {
    return ChannelOrder::ofSource(getOrigin(use.value).view);
  };
  const Use *image = llvm::find_if(uses, std::mem_fn(&Use::isImage));
  if (image == uses.end())
    return !isParameter(uses.front().value) &&
                   llvm::all_equal(llvm::map_to_vector(uses, getOrder))
               ? getOrder(uses.front())
               : std::nullopt;
  if (std::optional<ChannelOrder> order = getOrder(*image))
    return order;
  int64_t size = getNumElements(getShapeOf(getOrigin(image->value).root));
  int64_t channels = std::gcd(size, getShapeOf(image->value).back());
  return ChannelOrder{size / channels, channels, 1};
}

/// If `view` both transposes and broadcasts, returns those two steps. The host
/// can take the first, for which the exchange would move elements singly.
static std::optional<std::pair<View, View>> splitBroadcast(const View &view) {
  std::optional<Strides> access = view.getStrides();
  if (!access)
    return std::nullopt;
  Strides all = access->coalesce(), once{all.offset};
  for (auto [extent, stride] : llvm::zip(all.extents, all.strides))
    if (stride != 0)
      once.append(extent, stride);
  if (once.strides.size() < 2 || once.strides.back() == 1)
    return std::nullopt;
  View stored = View(view.getSourceShape()).read(once, once.extents);
  if (stored.mayRepeat())
    return std::nullopt;

  Index places = once.getBoundaries();
  all.offset = 0;
  for (int64_t &stride : llvm::reverse(all.strides))
    if (stride != 0)
      stride = places.pop_back_val();
  return std::pair(stored, View(once.extents).read(all, view.getShape()));
}

/// The layouts in which the host may write a shared tensor of this shape.
static SmallVector<Layout> getSourceLayouts(ArrayRef<int64_t> shape,
                                            ScalarType type, bool isImage,
                                            int numTiles) {
  SmallVector<Layout> layouts = getRowLayouts(shape, numTiles);
  if (!isImage) {
    if (std::optional<Layout> strips = getStripLayout(shape, numTiles))
      layouts.push_back(std::move(*strips));
    return layouts;
  }
  // The host pads each pixel to the grain that its reader will have.
  for (const Layout &rows : llvm::to_vector(layouts))
    for (int grain = kPanelColumns; grain * getByteSize(type) >= kBufferUnit;
         grain /= 2)
      if (grain >= getGrain(type) || shape.back() % (2 * grain) != 0)
        layouts.push_back(
            withOrder(rows, StorageOrder::left(grain), /*zeroPadding=*/true));
  return layouts;
}

void GraphBuilder::findSharedRoots() {
  int64_t parameterBytes = 0;
  for (SmallVector<Use, 1> &uses : llvm::make_second_range(hostUses)) {
    Value root = getOrigin(uses.front().value).root;
    SmallVector<View, 1> views;
    int64_t bytes = 0;
    bool repeats = options.whole.contains(getSupplied(root));
    for (const Use &use : uses) {
      View view = getOrigin(use.value).view;
      repeats = repeats || use.isImage || view.mayRepeat() ||
                llvm::any_of(views, [&](const View &other) {
                  return view.mayOverlap(other);
                });
      bytes += getNumElements(view.getShape()) *
               (use.fp8Scale ? 1 : getByteSize(getScalarTypeOf(use.value)));
      views.push_back(std::move(view));
    }
    if (repeats) {
      for (const Use &use : uses)
        shared.try_emplace(getOrigin(use.value).root, findImageOrder(uses));
      bytes = getNumElements(getShapeOf(root)) *
              getByteSize(getScalarTypeOf(uses.front().value));
    }
    if (isParameter(root))
      parameterBytes += bytes * std::max<int64_t>(getNumMembers(root), 1);
  }
  model.graph.parameterBytes =
      options.otherParameterBytes + parameterBytes / router.getNumTiles();
}

Arrival GraphBuilder::getArrival(Value root) const {
  bool parameter = isParameter(root);
  return {parameter, !parameter && options.hostReplicatesInputs,
          getNumMembers(root)};
}

bool GraphBuilder::findResident(Use use, Feed &feed) {
  auto [root, view] = getOrigin(use.value);
  if (!options.residents || !isUploadedOnce(root))
    return false;
  Type type = getElementTypeOrSelf(use.value);
  std::optional<Residents::Place> place =
      options.residents->find(root, view, type, use.fp8Scale);
  if (!place) {
    if (options.residents->holdsSomeOf(root, view, type))
      model.copies.push_back(getSupplied(root));
    return false;
  }

  auto [port, isNew] = ports.try_emplace(place->upload);
  if (isNew) {
    port->second = {addNode(Kind::Resident, place->upload), 0};
    Form form = getForm(place->upload);
    Candidate &candidate = model.graph.nodes.back().candidates.emplace_back();
    candidate.results = {router.getForms().get(form.layout, form.type)};
    candidate.residentBytes = llvm::divideCeil(
        place->upload.getType().getNumElements() * getByteSize(form.type) *
            std::max<int64_t>(feed.arrival.members, 1),
        router.getNumTiles());
  }
  feed.from = port->second;
  feed.view = router.intern(place->view);
  // Readers then get the candidates that they would have in the first entry.
  feed.isResident =
      !shared.contains(root) || getLayout(place->upload.getType()).spread;
  return true;
}

bool GraphBuilder::hasOnlyView(Value root, const View &view) const {
  Value supplied = getSupplied(root);
  return !options.whole.contains(supplied) &&
         llvm::all_of(
             hostUses.lookup({supplied, getNumMembers(root)}),
             [&](const Use &use) { return getOrigin(use.value).view == view; });
}

ModelGraph::Feed GraphBuilder::getFeed(Use use) {
  auto [root, view] = getOrigin(use.value);
  Feed feed{.view = router.intern(view), .fp8Scale = use.fp8Scale};
  if (!isHostValue(root)) {
    feed.from = ports.at(root);
    feed.loaded = root.getDefiningOp<LoadOp>() ? root : nullptr;
    return feed;
  }
  feed.arrival = getArrival(root);
  if (getSequence(root))
    feed.iterator = root.getParentBlock()->getParentOp();
  if (findResident(use, feed))
    return feed;
  if (!shared.contains(root)) {
    feed.host = root;
    return feed;
  }

  ScalarType type = getScalarTypeOf(use.value);
  View stored(getShapeOf(root));
  std::optional<ChannelOrder> order = shared.at(root);
  if (order) {
    stored.read(order->toLast(), order->getMatrix());
    feed.view = router.intern(View(order->getMatrix())
                                  .read(order->toFirst(), getShapeOf(root))
                                  .append(view)
                                  .simplify());
  } else if (auto steps = splitBroadcast(view);
             steps && hasOnlyView(root, view)) {
    stored = steps->first;
    feed.view = router.intern(steps->second);
  }
  auto [entry, isNew] =
      sources.try_emplace({getSupplied(root), feed.arrival.members, type});
  if (isNew) {
    entry->second = {addNode(Kind::Source, root), 0};
    model.subjects.back().view = router.intern(stored);
    for (const Layout &layout :
         getSourceLayouts(stored.getShape(), type, order.has_value(),
                          router.getNumTiles())) {
      Candidate &candidate = model.graph.nodes.back().candidates.emplace_back();
      candidate.results = {router.getForms().get(layout, type)};
      if (feed.arrival.isParameter)
        candidate.residentBytes = candidate.results[0]->getBytes() *
                                  std::max<int64_t>(feed.arrival.members, 1);
    }
  }
  feed.from = entry->second;
  return feed;
}
