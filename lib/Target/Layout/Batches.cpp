//===- Batches.cpp - Views of many like tensors ---------------------------===//

#include "tile/Target/Layout/Batches.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;

View tile::applyToEach(const View &view, int64_t count) {
  Shape source(view.getSourceShape());
  source.insert(source.begin(), count);
  View stacked(source);
  for (ViewStep step : view.getSteps()) {
    step.shape.insert(step.shape.begin(), count);
    if (step.kind == ViewStep::Kind::Linear) {
      for (LinearIndex &index : step.indices)
        index.coefficients.insert(index.coefficients.begin(), 0);
      step.indices.insert(step.indices.begin(),
                          {0, Index(step.shape.size(), 0)});
      step.indices.front().coefficients.front() = 1;
    }
    stacked.append(std::move(step));
  }
  return stacked;
}

std::optional<BatchCut::Site> BatchCut::locate(ArrayRef<int64_t> shape,
                                               int64_t place) const {
  for (auto [dim, extent] : llvm::enumerate(shape)) {
    int64_t stride = getNumElements(shape.drop_front(dim + 1));
    if (place % stride == 0 && extent % (place / stride * whole) == 0)
      return Site{dim, extent / (place / stride * whole)};
  }
  return std::nullopt;
}

int64_t BatchCut::getPlace(ArrayRef<int64_t> shape, Site site) const {
  return getNumElements(shape.drop_front(site.dim)) / site.outer / whole;
}

Shape BatchCut::apply(ArrayRef<int64_t> shape, int64_t place) const {
  Shape smaller(shape);
  int64_t &extent = smaller[locate(shape, place)->dim];
  extent = extent / whole * part;
  return smaller;
}

/// Changes the indices of a linear step whose source has the digit at `place`,
/// and returns its place in the result.
static std::optional<int64_t> cutIndices(const BatchCut &cut, ViewStep &step,
                                         ArrayRef<int64_t> source,
                                         int64_t place) {
  size_t from = cut.locate(source, place)->dim;
  LinearIndex &index = step.indices[from];
  int64_t slice = place / getNumElements(source.drop_front(from + 1));
  int64_t batch = slice * cut.whole;
  auto runsThroughBatch = [&](size_t dim) {
    int64_t by = index.coefficients[dim];
    return by > 0 && slice % by == 0 && step.shape[dim] % (batch / by) == 0 &&
           llvm::count_if(step.indices, [&](const LinearIndex &any) {
             return any.coefficients[dim] != 0;
           }) == 1;
  };
  auto dims = llvm::seq(step.shape.size());
  auto found = llvm::find_if(dims, runsThroughBatch);
  if (found == dims.end())
    return std::nullopt;
  size_t to = *found;

  // Every other term must move by whole batches, or stay within a slice.
  LinearIndex within{llvm::mod(index.offset, batch), index.coefficients};
  index.offset =
      (index.offset - within.offset) / cut.whole * cut.part + within.offset;
  for (size_t dim : dims) {
    if (int64_t &by = index.coefficients[dim]; by % batch == 0) {
      by = by / cut.whole * cut.part;
      within.coefficients[dim] = 0;
    }
  }
  Shape oneSlice = step.shape;
  oneSlice[to] = slice / index.coefficients[to];
  if (auto [least, most] = within.getRange(oneSlice);
      least < 0 || most >= slice)
    return std::nullopt;
  return getNumElements(ArrayRef(oneSlice).drop_front(to));
}

std::optional<BatchCut::CutView> BatchCut::apply(const View &view,
                                                 int64_t place) const {
  ArrayRef<int64_t> source = view.getSourceShape();
  View smaller(apply(source, place));
  for (const ViewStep &original : view.getSteps()) {
    ViewStep step = original;
    std::optional<int64_t> next = step.kind == ViewStep::Kind::Linear
                                      ? cutIndices(*this, step, source, place)
                                      : place;
    if (!next || !locate(step.shape, *next))
      return std::nullopt;
    place = *next;
    step.shape = apply(step.shape, place);
    smaller.append(std::move(step));
    source = original.shape;
  }
  return CutView{smaller.simplify(), place};
}

std::optional<int64_t> BatchCut::traceBack(const View &view,
                                           int64_t place) const {
  ArrayRef<ViewStep> steps = view.getSteps();
  for (; !steps.empty(); steps = steps.drop_back()) {
    ViewStep step = steps.back();
    if (step.kind == ViewStep::Kind::Reshape)
      continue;
    ArrayRef<int64_t> source =
        steps.size() > 1 ? steps.end()[-2].shape : view.getSourceShape();
    std::optional<Site> site = locate(step.shape, place);
    if (!site)
      return std::nullopt;
    auto moved = llvm::find_if(step.indices, [&](const LinearIndex &index) {
      return index.coefficients[site->dim] != 0;
    });
    if (moved == step.indices.end())
      return 0;
    int64_t before =
        place / getNumElements(ArrayRef(step.shape).drop_front(site->dim + 1)) *
        moved->coefficients[site->dim] *
        getNumElements(source.drop_front(moved - step.indices.begin() + 1));
    if (before <= 0 || before > getNumElements(source) ||
        !locate(source, before) ||
        cutIndices(*this, step, source, before) != place)
      return std::nullopt;
    place = before;
  }
  return place;
}

View BatchCut::takeFirst(ArrayRef<int64_t> shape, int64_t place) const {
  int64_t outer = getNumElements(shape) / whole / place;
  return View(shape).read({0, {outer, part * place}, {whole * place, 1}},
                          apply(shape, place));
}
