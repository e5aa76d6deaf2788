//===- View.cpp - A tensor seen through an index map ----------------------===//

#include "tile/Target/Layout/View.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;

static int64_t dot(ArrayRef<int64_t> left, ArrayRef<int64_t> right) {
  return std::inner_product(left.begin(), left.end(), right.begin(),
                            int64_t{0});
}

/// The linear step that reads each element from the same index.
static ViewStep getIdentityStep(ArrayRef<int64_t> shape) {
  ViewStep step{ViewStep::Kind::Linear, Shape(shape), {}};
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    step.indices.push_back({0, Index(shape.size(), 0)});
    step.indices.back().coefficients[dim] = 1;
  }
  return step;
}

/// Gives equal maps equal coefficients: an index of extent 1 is always zero.
static ViewStep normalize(ViewStep step) {
  for (LinearIndex &index : step.indices)
    for (auto [coefficient, extent] : llvm::zip(index.coefficients, step.shape))
      if (extent == 1)
        coefficient = 0;
  return step;
}

static bool readsOutside(const ViewStep &step, ArrayRef<int64_t> source) {
  for (auto [index, bound] : llvm::zip(step.indices, source))
    if (auto [low, high] = index.getRange(step.shape); low < 0 || high >= bound)
      return true;
  return false;
}

/// The linear step that does `first` and then `second`.
static ViewStep compose(const ViewStep &first, const ViewStep &second) {
  ViewStep both{ViewStep::Kind::Linear, second.shape, {}};
  for (const LinearIndex &index : first.indices)
    both.indices.push_back(index.after(second));
  return both;
}

/// The row-major positions in `source` that a linear step reads.
static Strides getPositions(const ViewStep &step, ArrayRef<int64_t> source) {
  return Strides::of(LinearIndex::position(source).after(step), step.shape)
      .coalesce();
}

/// Whether a linear step leaves every element at its row-major position.
static bool isReshape(const ViewStep &step, ArrayRef<int64_t> source) {
  return getNumElements(source) == getNumElements(step.shape) &&
         !readsOutside(step, source) &&
         getPositions(step, source) == Strides::rowMajor(source).coalesce();
}

bool View::canAppend(const ViewStep &step) const {
  if (llvm::any_of(step.shape, [](int64_t extent) { return extent < 1; }))
    return false;
  if (step.kind == ViewStep::Kind::Reshape)
    return step.indices.empty() &&
           getNumElements(step.shape) == getNumElements(getShape());
  return step.indices.size() == getShape().size() &&
         llvm::all_of(step.indices, [&](const LinearIndex &index) {
           return index.coefficients.size() == step.shape.size();
         });
}

View &View::append(ViewStep step) {
  assert(canAppend(step) && "the step does not fit the view");
  step = normalize(std::move(step));
  bool linear = step.kind == ViewStep::Kind::Linear;
  if (linear && isReshape(step, getShape()))
    return reshape(step.shape);
  // Merging would turn the zeros outside an intermediate result into data.
  if (!steps.empty() && steps.back().kind == step.kind &&
      !readsOutside(step, getShape())) {
    ViewStep merged = linear ? compose(steps.back(), step) : std::move(step);
    steps.pop_back();
    return append(std::move(merged));
  }
  if (linear || ArrayRef(step.shape) != getShape())
    steps.push_back(std::move(step));
  return *this;
}

View &View::append(const View &next) {
  assert(next.getSourceShape() == getShape() && "the views do not meet");
  for (const ViewStep &step : next.steps)
    append(step);
  return *this;
}

View &View::reshape(ArrayRef<int64_t> shape) {
  return append({ViewStep::Kind::Reshape, Shape(shape), {}});
}

View &View::transpose(ArrayRef<int64_t> permutation) {
  ViewStep identity = getIdentityStep(getShape()), step = identity;
  for (auto [dim, source] : llvm::enumerate(permutation)) {
    step.shape[dim] = identity.shape[source];
    step.indices[source] = identity.indices[dim];
  }
  return append(std::move(step));
}

View &View::slice(ArrayRef<int64_t> offsets, ArrayRef<int64_t> shape) {
  ViewStep step = getIdentityStep(shape);
  for (auto [index, offset] : llvm::zip_equal(step.indices, offsets))
    index.offset = offset;
  return append(std::move(step));
}

View &View::read(const Strides &access, ArrayRef<int64_t> shape) {
  Strides shaped = access.over(shape).value_or(access);
  if (!shaped.locate(getShape()))
    reshape(getNumElements(getShape()));
  return append(*shaped.locate(getShape())).reshape(shape);
}

View &View::simplify() {
  View simpler(sourceShape);
  // The positions in the result of `simpler` that the steps so far read.
  std::optional<Strides> pending;
  auto flush = [&](ArrayRef<int64_t> shape) {
    if (std::optional<Strides> access = std::exchange(pending, std::nullopt))
      simpler.read(*access, shape);
    simpler.reshape(shape);
  };
  for (auto [position, step] : llvm::enumerate(steps)) {
    ArrayRef<int64_t> source = getShapeBefore(position);
    if (step.kind == ViewStep::Kind::Reshape)
      continue;
    if (readsOutside(step, source)) {
      flush(source);
      simpler.append(step);
      continue;
    }
    Strides access = getPositions(step, source);
    std::optional<Strides> both = pending ? pending->after(access) : access;
    if (!both)
      flush(Shape(pending->extents));
    pending = both.value_or(access).coalesce();
  }
  flush(getShape());
  // A step that padded may have been cut down to its source.
  bool stoppedPadding = mayPad() && !simpler.mayPad();
  *this = std::move(simpler);
  return stoppedPadding ? simplify() : *this;
}

std::optional<Strides> View::getStrides() const {
  if (mayPad() || llvm::count_if(steps, [](const ViewStep &step) {
                    return step.kind == ViewStep::Kind::Linear;
                  }) > 1)
    return std::nullopt;
  return getDigits();
}

Strides View::getDigits() const {
  for (size_t position = steps.size(); position-- > 0;) {
    const ViewStep &step = steps[position];
    if (step.kind == ViewStep::Kind::Reshape)
      continue;
    Strides digits =
        Strides::of(LinearIndex::position(getShapeBefore(position)).after(step),
                    step.shape);
    // Moves through padding may cancel, and yet broadcast nothing.
    for (const LinearIndex &index : step.indices)
      for (auto [stride, move] : llvm::zip(digits.strides, index.coefficients))
        stride = stride == 0 ? move : stride;
    return digits.coalesce();
  }
  return Strides::rowMajor(sourceShape).coalesce();
}

bool View::mayPad() const {
  for (auto [position, step] : llvm::enumerate(steps))
    if (readsOutside(step, getShapeBefore(position)))
      return true;
  return false;
}

/// Whether the indices of a linear step can be told from the source's, one
/// after the other. One can if some component moves further for one step of it
/// than for all those that are still unknown.
static bool isRecoverable(const ViewStep &step) {
  // The most that each unknown index can be.
  Shape unknown = llvm::map_to_vector<6>(
      step.shape, [](int64_t extent) { return extent - 1; });
  auto standsOut = [&](size_t dim) {
    return unknown[dim] > 0 &&
           llvm::any_of(step.indices, [&](const LinearIndex &index) {
             int64_t others = 0;
             for (auto [other, coefficient] :
                  llvm::enumerate(index.coefficients))
               others +=
                   other == dim ? 0 : std::abs(coefficient) * unknown[other];
             return std::abs(index.coefficients[dim]) > others;
           });
  };
  for (size_t dim = 0; dim < unknown.size();)
    if (standsOut(dim))
      unknown[std::exchange(dim, 0)] = 0;
    else
      ++dim;
  return llvm::sum_of(unknown) == 0;
}

bool View::mayRepeat() const {
  return llvm::any_of(steps, [](const ViewStep &step) {
    return step.kind == ViewStep::Kind::Linear && !isRecoverable(step);
  });
}

bool View::mayOverlap(const View &other) const {
  // Only a reshape that both begin with is looked through.
  for (auto [mine, theirs] : llvm::zip(steps, other.steps)) {
    if (mine.kind == ViewStep::Kind::Reshape && mine == theirs)
      continue;
    for (auto [first, second] : llvm::zip(mine.indices, theirs.indices)) {
      auto [low, high] = first.getRange(mine.shape);
      auto [otherLow, otherHigh] = second.getRange(theirs.shape);
      if (high < otherLow || otherHigh < low)
        return false;
    }
    break;
  }
  return true;
}

static void traceReshape(ArrayRef<int64_t> shape, ArrayRef<int64_t> source,
                         Line &line) {
  int64_t stride = linearize(line.step, shape);
  line.start = delinearize(linearize(line.start, shape), source);
  line.step = delinearize(std::abs(stride), source);
  // The line ends before any digit carries.
  for (size_t dim = 0; dim < source.size(); ++dim) {
    if (stride < 0)
      line.step[dim] = -line.step[dim];
    line.length =
        countInside(line.start[dim], line.step[dim], source[dim], line.length);
  }
}

static bool traceLinear(const ViewStep &step, ArrayRef<int64_t> source,
                        Line &line) {
  Index starts(source.size()), strides(source.size());
  for (auto [dim, index] : llvm::enumerate(step.indices)) {
    int64_t start = index.offset + dot(index.coefficients, line.start);
    int64_t stride = dot(index.coefficients, line.step);
    if (start < 0 || start >= source[dim]) {
      int64_t gap = start < 0 ? -start : start - source[dim] + 1;
      int64_t approach = start < 0 ? stride : -stride;
      if (approach > 0)
        line.length =
            std::min(line.length, llvm::divideCeilSigned(gap, approach));
      return false;
    }
    line.length = countInside(start, stride, source[dim], line.length);
    starts[dim] = start;
    // A longer stride leaves the source just as soon, and could overflow.
    strides[dim] = std::clamp(stride, -source[dim], source[dim]);
  }
  line.start = std::move(starts);
  line.step = std::move(strides);
  return true;
}

bool View::traceToSource(Line &line) const {
  for (size_t position = steps.size(); position-- > 0;) {
    const ViewStep &step = steps[position];
    if (step.kind == ViewStep::Kind::Reshape)
      traceReshape(step.shape, getShapeBefore(position), line);
    else if (!traceLinear(step, getShapeBefore(position), line))
      return false;
  }
  return true;
}

llvm::hash_code tile::hash_value(const View &view) {
  llvm::hash_code hash = llvm::hash_combine_range(view.sourceShape);
  for (const ViewStep &step : view.steps) {
    hash = llvm::hash_combine(hash, llvm::hash_combine_range(step.shape));
    for (const LinearIndex &index : step.indices)
      hash = llvm::hash_combine(hash, index.offset,
                                llvm::hash_combine_range(index.coefficients));
  }
  return hash;
}
