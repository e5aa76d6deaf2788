//===- Generators.cpp - Random shapes, views and layouts ------------------===//

#include "Generators.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace tile;
using namespace tile::test;

int64_t test::pick(int64_t low, int64_t high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

Index test::pickPermutation(size_t size) {
  Index order = llvm::to_vector<6>(llvm::seq<int64_t>(size));
  for (size_t place = 0; place + 1 < size; ++place)
    std::swap(order[place], order[pick(place, size - 1)]);
  return order;
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

Shape test::pickShapeOfSize(int64_t size) {
  Shape shape;
  for (int64_t dims = pick(0, 2); dims > 0; --dims) {
    int64_t factor = pick(1, 6);
    while (size % factor != 0)
      --factor;
    shape.push_back(factor);
    size /= factor;
  }
  shape.push_back(size);
  return shape;
}

/// A permutation that may also reverse, skip, pad, slice, broadcast and slide.
static ViewStep pickRearrangement(ArrayRef<int64_t> source) {
  bool addsDim = source.size() < 4 && pickRarely(3);
  ViewStep step{ViewStep::Kind::Linear, Shape(source.size() + addsDim, 2)};
  Index order = pickPermutation(step.shape.size());
  for (auto [extent, dim] : llvm::zip(source, order)) {
    LinearIndex index{0, Index(step.shape.size(), 0)};
    int64_t &stride = index.coefficients[dim] = 1;
    int64_t &length = step.shape[dim] = extent;
    enum { Reverse = 7, Skip, Pad, Slice, Slide };
    switch (pick(0, Slide)) {
    case Reverse:
      index.offset = extent - 1;
      stride = -1;
      break;
    case Skip:
      stride = 2;
      length = (extent + 1) / 2;
      break;
    case Pad:
      index.offset = -pick(0, 1);
      length += pick(1, 2);
      break;
    case Slice:
      index.offset = pick(0, extent - 1);
      length = pick(1, extent - index.offset);
      break;
    case Slide:
      index.coefficients[order.back()] = 1;
      length = std::max<int64_t>(extent - 1, 1);
      break;
    default:
      break;
    }
    step.indices.push_back(index);
  }
  return step;
}

/// Any small matrix of coefficients, as a model may write one.
static ViewStep pickSkew(ArrayRef<int64_t> source) {
  ViewStep step{ViewStep::Kind::Linear, Shape(pick(1, 3))};
  for (int64_t &extent : step.shape)
    extent = pick(1, 4);
  for (int64_t extent : source) {
    step.indices.push_back({pick(0, extent), Index(step.shape.size())});
    for (int64_t &coefficient : step.indices.back().coefficients)
      coefficient = pickOne({0, 1, -1, 2, -2, 3, -3});
  }
  return step;
}

Chain test::pickChain(Shape source, int mostSteps) {
  Chain chain{std::move(source)};
  for (int64_t steps = pick(0, mostSteps); steps > 0; --steps) {
    Shape shape = chain.getShape();
    chain.steps.push_back(pick(0, 4) < 2  ? ViewStep{.shape = pickShapeOfSize(
                                                         getNumElements(shape))}
                          : pickRarely(8) ? pickSkew(shape)
                                          : pickRearrangement(shape));
  }
  return chain;
}

void test::showValue(const Chain &chain, std::ostream &os) {
  os << rc::toString(chain.source);
  for (const ViewStep &step : chain.steps) {
    os << " to " << rc::toString(step.shape);
    for (const LinearIndex &index : step.indices)
      os << " (" << index.offset << " + " << rc::toString(index.coefficients)
         << ")";
  }
}

void tile::showValue(const Strides &strides, std::ostream &os) {
  os << strides.offset << " + " << rc::toString(strides.strides) << " over "
     << rc::toString(strides.extents);
}

//===----------------------------------------------------------------------===//
// Layouts
//===----------------------------------------------------------------------===//

StorageOrder test::pickOrder() {
  StorageOrder order{StorageOrder::Kind(pick(0, 2))};
  if (order.kind != StorageOrder::Kind::RowMajor)
    order.grain = pickOne({8, 16, 32});
  order.transposed = pickRarely(3);
  return order;
}

static std::vector<int64_t> pickExtents(int64_t extent) {
  std::vector<int64_t> extents;
  for (int64_t cuts = pick(0, 2); cuts > 0 && extent > 1; --cuts)
    extent -= extents.emplace_back(pick(1, extent - 1));
  extents.push_back(extent);
  return extents;
}

Layout test::pickLayout(Shape shape) {
  Layout layout;
  if (shape.size() >= 2)
    layout.order = pickOrder();
  for (auto [extent, multiple] :
       llvm::zip(shape, layout.order.getMultiples(shape.size())))
    layout.dims.push_back(
        {pickExtents(extent), {}, multiple * (pickRarely(5) ? 2 : 1)});
  layout.zeroPadding = pick(0, 1);
  layout.first = pick(0, 3);
  layout.spread = pick(0, 1);

  // The dimensions and the replicas are the digits of the tile, in any order.
  int stride = 1;
  for (size_t digit : pickPermutation(shape.size() + 1)) {
    bool isDim = digit < shape.size();
    std::vector<int> &tiles =
        isDim ? layout.dims[digit].tiles : layout.replicas;
    tiles.clear();
    for (int64_t place :
         pickPermutation(isDim ? layout.dims[digit].size() : pick(1, 3)))
      tiles.push_back(place * stride);
    stride *= tiles.size();
  }
  return layout;
}

void tile::showValue(const Layout &layout, std::ostream &os) {
  constexpr const char *kKinds[] = {"rows", "left", "weight"};
  for (const Partition &dim : layout.dims)
    os << rc::toString(dim.extents) << " on " << rc::toString(dim.tiles)
       << " pad " << dim.pad << ", ";
  os << kKinds[llvm::to_underlying(layout.order.kind)] << " "
     << layout.order.grain << (layout.order.transposed ? " transposed" : "")
     << (layout.zeroPadding ? ", zeros" : "") << ", first " << layout.first
     << (layout.spread ? ", spread " : ", replicas ")
     << rc::toString(layout.replicas);
}
