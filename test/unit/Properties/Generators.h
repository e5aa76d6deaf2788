//===- Generators.h - Random shapes, views and layouts ----------*- C++ -*-===//
//
// A function that picks may be called in a property, or through rc::gen::exec,
// which makes its result one value of the counterexample. Shrinking calls it
// again after the property has returned, so it must capture by value.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TEST_UNIT_PROPERTIES_GENERATORS_H
#define TILE_TEST_UNIT_PROPERTIES_GENERATORS_H

#include "Models.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace tile::test {

/// From `low` to `high` inclusive, evenly. It shrinks towards `low`.
int64_t pick(int64_t low, int64_t high);

/// It shrinks towards the first.
template <typename T>
T pickOne(std::initializer_list<T> choices) {
  return choices.begin()[pick(0, choices.size() - 1)];
}

/// True once in `times`. It shrinks to false.
inline bool pickRarely(int times) { return pick(1, times) == times; }

/// At most `most` results of `pickElement`. Shrinking may drop any of them.
template <typename Pick>
auto pickList(int most, const Pick &pickElement) {
  return *rc::gen::scale(
      most / double(rc::kNominalSize),
      rc::gen::container<std::vector<decltype(pickElement())>>(
          rc::gen::exec(pickElement)));
}

/// Of the numbers below `size`. It shrinks to their rising order.
Index pickPermutation(size_t size);

/// Has up to three dimensions.
Shape pickShapeOfSize(int64_t size);

/// Up to `mostSteps` reshapes and linear steps of every kind.
Chain pickChain(Shape source, int mostSteps);

StorageOrder pickOrder();

/// A valid layout with uneven shards, on fewer than `kLayoutTiles` tiles.
Layout pickLayout(Shape shape);
constexpr int kLayoutTiles = 1024;

void showValue(const Chain &chain, std::ostream &os);

} // namespace tile::test

// rapidcheck finds these by their arguments' namespaces.
namespace tile {
void showValue(const Layout &layout, std::ostream &os);
void showValue(const Strides &strides, std::ostream &os);
} // namespace tile

namespace llvm {
template <typename T, unsigned N>
void showValue(const SmallVector<T, N> &values, std::ostream &os) {
  rc::show(std::vector<T>(values.begin(), values.end()), os);
}
} // namespace llvm

#endif // TILE_TEST_UNIT_PROPERTIES_GENERATORS_H
