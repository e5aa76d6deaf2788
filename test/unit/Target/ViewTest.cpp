//===- ViewTest.cpp - The algebra of index maps ---------------------------===//

#include "tile/Target/Layout/View.h"
#include "tile/Target/Layout/Batches.h"
#include "tile/Target/Layout/Permutations.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "gtest/gtest.h"

#include <random>

using namespace tile;

namespace {

/// The source's position of each element, or -1 for padding.
using Positions = std::vector<int64_t>;

Positions getIdentity(ArrayRef<int64_t> shape) {
  Positions positions(getNumElements(shape));
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

Positions readThrough(const ViewStep &step, ArrayRef<int64_t> shape,
                      const Positions &source) {
  if (step.kind == ViewStep::Kind::Reshape)
    return source;
  Positions result = getIdentity(step.shape);
  for (int64_t &position : result) {
    Index index = delinearize(position, step.shape), read;
    bool isInside = true;
    for (auto [linear, extent] : llvm::zip_equal(step.indices, shape)) {
      read.push_back(std::inner_product(index.begin(), index.end(),
                                        linear.coefficients.begin(),
                                        linear.offset));
      isInside &= read.back() >= 0 && read.back() < extent;
    }
    position = isInside ? source[linearize(read, shape)] : -1;
  }
  return result;
}

Positions readThrough(const View &view) {
  ArrayRef<int64_t> shape = view.getSourceShape();
  Positions positions = getIdentity(shape);
  for (const ViewStep &step : view.getSteps())
    positions = readThrough(step, std::exchange(shape, step.shape), positions);
  return positions;
}

Positions readThrough(const Strides &strides) {
  Positions values = getIdentity(strides.extents);
  for (int64_t &value : values) {
    Index digits = delinearize(value, strides.extents);
    value = std::inner_product(digits.begin(), digits.end(),
                               strides.strides.begin(), strides.offset);
  }
  return values;
}

class ViewTest : public testing::Test {
protected:
  int64_t pick(int64_t low, int64_t high) {
    return low + random() % (high - low + 1);
  }

  ViewStep pickReshape(int64_t size) {
    ViewStep step;
    for (int64_t dims = pick(0, 2); dims > 0; --dims) {
      int64_t factor = pick(1, 6);
      while (size % factor != 0)
        --factor;
      step.shape.push_back(factor);
      size /= factor;
    }
    step.shape.push_back(size);
    return step;
  }

  /// A permutation that may also slice, reverse, pad and broadcast.
  ViewStep pickLinear(ArrayRef<int64_t> source) {
    ViewStep step{ViewStep::Kind::Linear, Shape(source.size() + pick(0, 1), 2)};
    auto order = llvm::to_vector(llvm::seq(step.shape.size()));
    std::shuffle(order.begin(), order.end(), random);
    for (auto [extent, dim] : llvm::zip(source, order)) {
      int64_t kind = pick(0, 9), stride = kind == 0 ? -1 : kind == 1 ? 2 : 1;
      step.shape[dim] = kind == 1 ? (extent + 1) / 2 : extent + (kind == 2);
      step.indices.push_back(
          {kind == 0 ? extent - 1 : -(kind == 2), Index(step.shape.size(), 0)});
      step.indices.back().coefficients[dim] = stride;
    }
    return step;
  }

  std::mt19937 random{1};
};

TEST_F(ViewTest, SimplifyingKeepsEveryElement) {
  int merged = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    View view(pickReshape(12 * pick(1, 4)).shape);
    Positions expected = getIdentity(view.getShape());
    for (int64_t steps = pick(1, 5); steps > 0; --steps) {
      ViewStep step = pick(0, 1) ? pickReshape(expected.size())
                                 : pickLinear(view.getShape());
      expected = readThrough(step, view.getShape(), expected);
      view.append(step);
    }
    View simpler = View(view).simplify();
    ASSERT_EQ(simpler.getShape(), view.getShape());
    ASSERT_EQ(readThrough(simpler), expected) << trial;
    if (std::optional<Strides> strides = simpler.getStrides()) {
      ASSERT_EQ(readThrough(*strides), expected) << trial;
      merged += !view.getStrides();
    }
    // Where the digits say that it repeats an element, it does.
    Index places = simpler.getDigits().getBroadcastBoundaries();
    for (size_t run = 0; run < places.size(); run += 2)
      for (int64_t at : llvm::seq<int64_t>(expected.size()))
        ASSERT_EQ(expected[at],
                  expected[at - at % places[run + 1] + at % places[run]]);
  }
  EXPECT_GT(merged, 100);
}

TEST_F(ViewTest, AnInverseGivesBackEveryElement) {
  int padded = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    View view(pickReshape(12 * pick(1, 4)).shape);
    for (int64_t steps = pick(1, 3); steps > 0; --steps)
      view.append(pick(0, 1) ? pickReshape(getNumElements(view.getShape()))
                             : pickLinear(view.getShape()));
    std::optional<View> inverse = invert(view);
    if (!inverse)
      continue;
    ASSERT_EQ(inverse->getShape(), view.getSourceShape());
    Positions stored = readThrough(view), found = readThrough(*inverse);
    for (auto [wanted, position] : llvm::enumerate(found))
      ASSERT_EQ(stored.at(position), int64_t(wanted)) << trial;
    padded += view.mayPad();
  }
  EXPECT_GT(padded, 50);

  View trimmed({3, 2});
  trimmed.slice({0, 0}, {3, 4}).reshape(12).slice(0, 10);
  EXPECT_TRUE(invert(trimmed));
  EXPECT_FALSE(invert(trimmed.slice(0, 9)));
}

/// The positions of the slices from `first` on, in a tensor of `size` elements.
Positions getPart(BatchCut cut, int64_t size, int64_t place, int64_t first) {
  return readThrough(Strides{first * place,
                             {size / cut.whole / place, cut.part * place},
                             {cut.whole * place, 1}});
}

TEST_F(ViewTest, ACutViewServesEveryPartOfTheBatch) {
  int served = 0;
  for (int trial = 0; trial < 6000; ++trial) {
    BatchCut cut{pick(2, 3), 1};
    cut.part = pick(1, cut.whole - 1);
    View view(pickReshape(12 * pick(1, 4)).shape);
    int64_t size = getNumElements(view.getShape()), place = pick(1, 6);
    if (!cut.locate(view.getShape(), place))
      continue;
    for (int64_t steps = pick(1, 3); steps > 0; --steps)
      view.append(pick(0, 1) ? pickReshape(getNumElements(view.getShape()))
                             : pickLinear(view.getShape()));
    auto smaller = cut.apply(view, place);
    if (!smaller)
      continue;
    ++served;
    std::optional<int64_t> before = cut.traceBack(view, smaller->place);
    ASSERT_EQ(before, place) << trial;
    Positions whole = readThrough(view), part = readThrough(smaller->view);
    for (int64_t first = 0; first + cut.part <= cut.whole; ++first) {
      Positions source = getPart(cut, size, place, first);
      for (auto [read, position] : llvm::zip_equal(
               part, getPart(cut, whole.size(), smaller->place, first)))
        ASSERT_EQ(read < 0 ? -1 : source[read], whole[position]) << trial;
    }
  }
  EXPECT_GT(served, 500);
}

} // namespace
