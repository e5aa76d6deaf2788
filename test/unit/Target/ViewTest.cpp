//===- ViewTest.cpp - The algebra of index maps ---------------------------===//

#include "tile/Target/Layout/View.h"
#include "tile/Target/Layout/Batches.h"
#include "tile/Target/Layout/Permutations.h"

#include "Properties/Generators.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <set>

using namespace tile;
using namespace tile::test;

static rc::Gen<Chain> anyChain(int mostSteps) {
  return rc::gen::exec(
      [=] { return pickChain(pickShapeOfSize(12 * pick(1, 4)), mostSteps); });
}

/// What `second` reads of what `first` reads.
static Positions compose(const Positions &first, Positions second) {
  for (int64_t &position : second)
    position = position == kPadding ? kPadding : first.at(position);
  return second;
}

static Positions getIdentity(ArrayRef<int64_t> shape) {
  return readThrough(Chain{Shape(shape)});
}

static Positions withoutPadding(Positions positions) {
  llvm::erase(positions, kPadding);
  return positions;
}

static bool repeats(const Positions &positions) {
  Positions elements = withoutPadding(positions);
  return std::set(elements.begin(), elements.end()).size() < elements.size();
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

RC_GTEST_PROP(View, ComposingKeepsEveryElement, ()) {
  Chain first = *anyChain(3);
  Chain second = *rc::gen::exec([=] { return pickChain(first.getShape(), 3); });
  View both = first.getView().append(second.getView());
  RC_ASSERT(Shape(both.getShape()) == second.getShape());
  RC_ASSERT(readThrough(both) ==
            compose(readThrough(first), readThrough(second)));
}

RC_GTEST_PROP(View, TransposesAndSlicesIndexByIndex, ()) {
  Chain chain = *anyChain(2);
  Shape before = chain.getShape(), shape;
  Index order = *rc::gen::exec([=] { return pickPermutation(before.size()); }),
        offsets;
  for (int64_t dim : order) {
    offsets.push_back(pick(-1, before[dim]));
    shape.push_back(pick(1, before[dim] + 1));
  }
  Positions source = readThrough(chain), expected = getIdentity(shape);
  for (int64_t &position : expected) {
    Index read(before.size());
    bool isInside = true;
    for (auto [dim, index, offset] :
         llvm::zip(order, delinearize(position, shape), offsets)) {
      read[dim] = index + offset;
      isInside &= read[dim] >= 0 && read[dim] < before[dim];
    }
    position = isInside ? source[linearize(read, before)] : kPadding;
  }
  RC_ASSERT(readThrough(chain.getView().transpose(order).slice(
                offsets, shape)) == expected);
}

RC_GTEST_PROP(View, SimplifyingKeepsEveryElement, ()) {
  Chain chain = *anyChain(6);
  Positions expected = readThrough(chain);
  View simpler = chain.getView().simplify();
  RC_ASSERT(Shape(simpler.getShape()) == chain.getShape());
  RC_ASSERT(readThrough(simpler) == expected);
  if (std::optional<Strides> strides = simpler.getStrides())
    RC_ASSERT(readThrough(*strides) == expected);
  // Where the digits say that it repeats an element, it does.
  Index places = simpler.getDigits().getBroadcastBoundaries();
  for (size_t run = 0; run < places.size(); run += 2)
    for (int64_t at : llvm::seq<int64_t>(expected.size()))
      RC_ASSERT(expected[at] ==
                expected[at - at % places[run + 1] + at % places[run]]);
}

RC_GTEST_PROP(View, SimplifyingMergesTransposesOfOneSetOfDigits, ()) {
  // Each shape cuts a power of two, so any two have a common refinement.
  constexpr int64_t kSize = 64;
  View view(kSize);
  for (int64_t steps = pick(2, 4); steps > 0; --steps) {
    Shape shape = *rc::gen::exec([] { return pickShapeOfSize(kSize); });
    view.reshape(shape).transpose(pickPermutation(shape.size()));
  }
  RC_ASSERT(view.simplify().getStrides().has_value());
}

RC_GTEST_PROP(View, ALineIsTracedToItsElements, ()) {
  Chain chain = *anyChain(4);
  Shape shape = chain.getShape();
  Line rest{.length = getNumElements(shape)};
  for (int64_t extent : shape) {
    rest.start.push_back(pick(0, extent - 1));
    rest.step.push_back(pickOne({0, 0, 1, -1, 2}));
    rest.length =
        countInside(rest.start.back(), rest.step.back(), extent, rest.length);
  }
  View view = chain.getView();
  Positions expected = readThrough(chain);
  while (rest.length > 0) {
    Line traced = rest;
    bool isData = view.traceToSource(traced);
    RC_ASSERT(traced.length > 0 && traced.length <= rest.length);
    for (int64_t left = traced.length; left > 0; --left) {
      RC_ASSERT((isData ? linearize(traced.start, chain.source) : kPadding) ==
                expected[linearize(rest.start, shape)]);
      traced.dropFront(1);
      rest.dropFront(1);
    }
  }
}

RC_GTEST_PROP(View, NeverHidesPaddingRepeatsOrOverlaps, ()) {
  Chain one = *anyChain(3);
  Chain other = *rc::gen::exec([=] { return pickChain(one.source, 3); });
  View view = one.getView();
  Positions read = readThrough(one),
            theirs = withoutPadding(readThrough(other));
  if (!view.mayPad())
    RC_ASSERT(!llvm::is_contained(read, kPadding));
  if (!view.mayRepeat())
    RC_ASSERT(!repeats(read));
  if (!view.mayOverlap(other.getView()))
    RC_ASSERT((std::ranges::find_first_of(read, theirs) == read.end()));
}

TEST(View, SeesARepeatThatEveryIndexTakesPartIn) {
  // Elements [0, 0, 0] and [1, 1, 1] are the same.
  ViewStep step{ViewStep::Kind::Linear,
                {2, 2, 2},
                {{3, {1, 2, -3}}, {3, {-3, 1, 2}}, {3, {2, -3, 1}}}};
  View view = View({7, 7, 7}).append(step);
  ASSERT_TRUE(repeats(readThrough(view)));
  EXPECT_TRUE(view.mayRepeat());
}

RC_GTEST_PROP(View, AnInverseGivesBackEveryElement, ()) {
  Chain chain = *anyChain(4);
  std::optional<View> inverse = invert(chain.getView());
  RC_PRE(inverse.has_value() && chain.steps.size() > 1);
  RC_ASSERT(Shape(inverse->getShape()) == chain.source);
  RC_ASSERT(compose(readThrough(chain), readThrough(*inverse)) ==
            getIdentity(chain.source));
}

TEST(View, AnInverseMayLackOnlyPadding) {
  View trimmed({3, 2});
  trimmed.slice({0, 0}, {3, 4}).reshape(12).slice(0, 10);
  EXPECT_TRUE(invert(trimmed));
  EXPECT_FALSE(invert(trimmed.slice(0, 9)));
}

/// The positions of the slices from `first` on, in a tensor of `size` elements.
static Positions getPart(BatchCut cut, int64_t size, int64_t place,
                         int64_t first) {
  return readThrough(Strides{first * place,
                             {size / cut.whole / place, cut.part * place},
                             {cut.whole * place, 1}});
}

RC_GTEST_PROP(View, ACutViewServesEveryPartOfTheBatch, ()) {
  BatchCut cut{pick(2, 3), 1};
  cut.part = pick(1, cut.whole - 1);
  int64_t place = pick(1, 6), size = pick(1, 4) * cut.whole * place;
  Chain chain =
      *rc::gen::exec([=] { return pickChain(pickShapeOfSize(size), 4); });
  RC_PRE(cut.locate(chain.source, place).has_value());
  View view = chain.getView();
  std::optional<BatchCut::CutView> smaller = cut.apply(view, place);
  RC_PRE(smaller.has_value() && !view.isIdentity());
  RC_ASSERT(cut.traceBack(view, smaller->place).value_or(-1) == place);
  Positions whole = readThrough(chain), part = readThrough(smaller->view);
  for (int64_t first = 0; first + cut.part <= cut.whole; ++first)
    RC_ASSERT(
        compose(getPart(cut, size, place, first), part) ==
        compose(whole, getPart(cut, whole.size(), smaller->place, first)));
}

//===----------------------------------------------------------------------===//
// Strides
//===----------------------------------------------------------------------===//

/// Reads positions below `size`.
static rc::Gen<Strides> anyStrides(int64_t size) {
  return rc::gen::exec([=] {
    Chain chain = pickChain(pickShapeOfSize(size), 2);
    return chain.getView().getStrides().value_or(
        Strides::rowMajor(size).coalesce());
  });
}

RC_GTEST_PROP(Strides, ComposeAsFunctionsDo, ()) {
  Strides outer = *anyStrides(48), inner = *anyStrides(outer.size());
  std::optional<Strides> both = outer.after(inner);
  RC_PRE(both.has_value());
  RC_ASSERT(readThrough(*both) ==
            compose(readThrough(outer), readThrough(inner)));
}

RC_GTEST_PROP(Strides, OneFunctionHasOneNormalForm, ()) {
  Strides strides = *anyStrides(48);
  Shape shape = *rc::gen::exec([=] { return pickShapeOfSize(strides.size()); });
  std::optional<Strides> shaped = strides.over(shape);
  RC_PRE(shaped.has_value());
  RC_ASSERT(shaped->extents == shape);
  RC_ASSERT(readThrough(*shaped) == readThrough(strides));
  RC_ASSERT(shaped->coalesce() == strides);
}
