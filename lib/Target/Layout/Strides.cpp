//===- Strides.cpp - Linear maps, and their normal form ------------------===//

#include "tile/Target/Layout/Digits.h"
#include "tile/Target/Layout/Permutations.h"
#include "tile/Target/Layout/View.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace tile;

LinearIndex LinearIndex::position(ArrayRef<int64_t> shape) {
  LinearIndex result;
  for (size_t dim : llvm::seq(shape.size()))
    result.coefficients.push_back(getNumElements(shape.drop_front(dim + 1)));
  return result;
}

std::pair<int64_t, int64_t>
LinearIndex::getRange(ArrayRef<int64_t> shape) const {
  int64_t low = offset, high = offset;
  for (auto [coefficient, extent] : llvm::zip(coefficients, shape))
    (coefficient < 0 ? low : high) += coefficient * (extent - 1);
  return {low, high};
}

LinearIndex LinearIndex::after(const ViewStep &step) const {
  LinearIndex both{offset, Index(step.shape.size(), 0)};
  for (auto [factor, inner] : llvm::zip(coefficients, step.indices)) {
    both.offset += factor * inner.offset;
    for (auto [sum, term] : llvm::zip(both.coefficients, inner.coefficients))
      sum += factor * term;
  }
  return both;
}

Strides Strides::digit(ArrayRef<int64_t> shape, size_t dim) {
  Strides result{0, Shape(shape), Index(shape.size(), 0)};
  result.strides[dim] = 1;
  return result.coalesce();
}

Strides Strides::coalesce() const {
  Strides result{offset};
  for (auto [extent, stride] : llvm::zip(extents, strides)) {
    if (extent == 1)
      continue;
    if (!result.extents.empty() && result.strides.back() == stride * extent) {
      result.extents.back() *= extent;
      result.strides.back() = stride;
    } else {
      result.append(extent, stride);
    }
  }
  return result;
}

/// How many steps of `stride` make up one whole turn of the finest dimension of
/// `shape` that they move along, or 0 if that is no whole number.
static int64_t countStepsPerTurn(int64_t stride, ArrayRef<int64_t> shape) {
  int64_t place = 1;
  for (int64_t extent : llvm::reverse(shape)) {
    place *= extent;
    if (stride % place != 0)
      return place % stride == 0 ? place / std::abs(stride) : 0;
  }
  return 0;
}

std::optional<ViewStep> Strides::locate(ArrayRef<int64_t> shape) const {
  Strides split = *this;
  for (size_t dim = extents.size(); dim-- > 0;) {
    while (true) {
      int64_t extent = split.extents[dim], stride = split.strides[dim];
      int64_t turn = countStepsPerTurn(stride, shape);
      if (turn == 0 || extent <= turn || extent % turn != 0)
        break;
      split.extents[dim] = turn;
      split.extents.insert(&split.extents[dim], extent / turn);
      split.strides.insert(&split.strides[dim], stride * turn);
    }
  }

  ViewStep step{ViewStep::Kind::Linear, split.extents, {}};
  for (int64_t start : delinearize(offset, shape))
    step.indices.push_back({start, {}});
  for (int64_t stride : split.strides)
    for (auto [index, move] :
         llvm::zip(step.indices, delinearize(std::abs(stride), shape)))
      index.coefficients.push_back(stride < 0 ? -move : move);
  // The map is linear only if no index ever carries into the next.
  for (auto [index, extent] : llvm::zip(step.indices, shape)) {
    auto [low, high] = index.getRange(step.shape);
    if (low < 0 || high >= extent)
      return std::nullopt;
  }
  return step;
}

std::optional<Strides> Strides::after(const Strides &first) const {
  std::optional<ViewStep> step = first.locate(extents);
  if (!step)
    return std::nullopt;
  return of(getIndex().after(*step), step->shape);
}

std::optional<Strides> Strides::over(ArrayRef<int64_t> shape) const {
  std::optional<Strides> result = after(rowMajor(shape));
  if (result && ArrayRef(result->extents) != shape)
    return std::nullopt;
  return result;
}

bool Strides::ignores(int64_t inner, int64_t outer) const {
  Index places = getBroadcastBoundaries();
  for (size_t run = 0; run < places.size(); run += 2)
    if (inner % places[run] == 0 && places[run + 1] % outer == 0)
      return true;
  return inner == outer;
}

Index Strides::getBroadcastBoundaries() const {
  Index places;
  for (auto [place, extent, stride] :
       llvm::zip(getBoundaries(), extents, strides))
    if (stride == 0)
      places.append({place, place * extent});
  return places;
}

bool Boundaries::add(ArrayRef<int64_t> more) {
  Index all = places;
  llvm::append_range(all, more);
  llvm::sort(all);
  all.erase(llvm::unique(all), all.end());
  for (auto [inner, outer] : llvm::zip(all, llvm::drop_begin(all)))
    if (outer % inner != 0)
      return false;
  places = std::move(all);
  return true;
}

Shape Boundaries::getShape() const {
  Shape shape;
  for (size_t place = places.size(); --place > 0;)
    shape.push_back(places[place] / places[place - 1]);
  return shape;
}

Strides tile::getBroadcast(ArrayRef<int64_t> source, ArrayRef<int64_t> shape) {
  Strides access = Strides::rowMajor(source);
  for (auto [extent, stride] : llvm::zip_equal(access.extents, access.strides))
    stride = extent == 1 ? 0 : stride;
  access.extents.assign(shape);
  return access;
}

Strides tile::sortDigits(const Strides &access) {
  auto digits = llvm::to_vector(llvm::seq(access.extents.size()));
  llvm::stable_sort(digits, [&](size_t first, size_t second) {
    return access.strides[first] > access.strides[second];
  });
  Index places = access.getBoundaries();
  Strides order;
  for (size_t digit : digits)
    order.append(access.extents[digit], places[digit]);
  return order;
}

std::optional<Strides> tile::invert(const Strides &order) {
  Strides digits = order.coalesce(), inverse = sortDigits(digits);
  // In a permutation, each stride is a place value of the sorted digits.
  Index strides = digits.strides;
  llvm::sort(strides, std::greater());
  if (digits.offset != 0 || strides != inverse.getBoundaries())
    return std::nullopt;
  return inverse;
}

/// Appends to `inverse` what undoes `step`, whose source has the given shape.
/// What the step leaves out comes back as padding.
static bool appendInverse(View &inverse, ViewStep step,
                          ArrayRef<int64_t> source) {
  if (step.kind == ViewStep::Kind::Reshape) {
    inverse.reshape(source);
    return true;
  }
  // The step must be a permutation of the box that it reaches.
  Shape padded;
  Index corner;
  for (LinearIndex &index : step.indices) {
    auto [least, most] = index.getRange(step.shape);
    index.offset -= least;
    corner.push_back(-least);
    padded.push_back(most - least + 1);
  }
  if (getNumElements(padded) != getNumElements(step.shape))
    return false;
  std::optional<Strides> order = View(padded).append(step).getStrides();
  std::optional<Strides> undone = order ? invert(*order) : std::nullopt;
  if (undone)
    inverse.read(*undone, padded).slice(corner, source);
  return undone.has_value();
}

/// Whether some element does come from outside the source.
static bool pads(View view) {
  int64_t size = getNumElements(view.getShape());
  view.reshape(size);
  for (Line rest{{0}, {1}, size}; rest.length > 0;) {
    Line traced = rest;
    if (!view.traceToSource(traced))
      return true;
    rest.dropFront(traced.length);
  }
  return false;
}

std::optional<View> tile::invert(const View &view) {
  View inverse(view.getShape());
  ArrayRef<ViewStep> steps = view.getSteps();
  for (; !steps.empty(); steps = steps.drop_back())
    if (!appendInverse(inverse, steps.back(),
                       steps.size() > 1 ? ArrayRef(steps.end()[-2].shape)
                                        : view.getSourceShape()))
      return std::nullopt;
  // A step may have left out only what an earlier one added.
  if (inverse.mayPad() && pads(inverse))
    return std::nullopt;
  return inverse;
}
