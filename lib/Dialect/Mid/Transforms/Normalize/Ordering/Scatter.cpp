//===- Scatter.cpp - Scatters, as reads -----------------------------------===//
//
// No tile can send to a computed address. So each element of the result looks
// for its own updates: among all of them if they are few, and otherwise by a
// search in their sorted targets.
//
//===----------------------------------------------------------------------===//

#include "Expansions.h"
#include "ScatterSpace.h"
#include "Sorter.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using enum arith::CmpIPredicate;
using Axes = ScatterSpace::Axes;

/// The pairs of a slot and an update that the card compares in the time of a
/// few phases, and in that of a sort.
static constexpr double kFewPairs = 1 << 22, kPairsPerSort = 1 << 25;
/// The longest series that one reduction folds in order. A tile must hold it.
static constexpr int64_t kLongestFold = 4096;
/// A fold has five operands at most, which is enough for two inputs.
static constexpr size_t kMostFoldedInputs = 2;

namespace {
class ScatterExpansion {
public:
  ScatterExpansion(LineBuilder &flat, ScatterOp op);
  FailureOr<Values> run();

private:
  /// Updates of the series from `begin` on, beside each element of the box.
  struct Meeting {
    Values terms;
    Value matches;
  };
  Meeting meet(int64_t begin, int64_t count) const;
  /// For each slot of each batch, its number, `width` times over.
  Value getSlotNumbers(int64_t width) const {
    return flat.count(Strides::digit({rows.outer, numSlots, width}, 1));
  }
  /// For each slot, a place in the series, and whether an update there hits it.
  struct Hits {
    Value places, found;
  };
  Hits findLastByComparing() const;
  Hits findLastInSorted(Value sortedTargets) const;

  Values foldInOrder(int64_t chunk) const;
  Values foldAtOnce() const;
  Values applyHits(ValueRange sources, Hits hits) const;
  Values combineBySorting() const;

  LineBuilder &flat;
  ScatterOp op;
  Combiner combiner;
  const ScatterSpace space;
  /// Batch, series and columns.
  const Lines rows;
  const int64_t numSlots;
  const Value targets;
  /// The box of each input, and its updates as `rows`.
  Values held, terms;
};
} // namespace

ScatterExpansion::ScatterExpansion(LineBuilder &flat, ScatterOp op)
    : flat(flat), op(op), combiner(flat, *op.getBody()), space(flat, op),
      rows{space.getSize(space.batch), space.getSize(space.series),
           space.getSize(space.columns)},
      numSlots(space.getSize(space.slots)), targets(space.getTargets()) {
  combiner.allowDifference();
  for (auto [input, update] : llvm::zip(op.getInputs(), op.getUpdates())) {
    held.push_back(combiner.prepareHeld(space.extractBox(input)));
    terms.push_back(combiner.prepareTerm(space.arrange(
        update, space.updates, space.batch + space.series + space.columns)));
  }
}

ScatterExpansion::Meeting ScatterExpansion::meet(int64_t begin,
                                                 int64_t count) const {
  auto getAccess = [&](const Axes &from, int64_t stride) {
    Strides access = space.getAccess(from, space.box);
    access.offset = begin * stride;
    access.append(count, stride);
    return access;
  };
  Axes indexed = space.batch + space.series;
  Value own = flat.count(getAccess(space.slots, 0));
  return {flat.read(terms, getAccess(indexed + space.columns, rows.inner)),
          flat.equal(flat.read(targets, getAccess(indexed, 1)), own)};
}

Values ScatterExpansion::foldInOrder(int64_t chunk) const {
  Values results = held;
  for (int64_t begin = 0; begin < rows.length; begin += chunk) {
    int64_t count = std::min(chunk, rows.length - begin);
    auto [met, matches] = meet(begin, count);
    if (count > 1) {
      results = combiner.foldInOrder(results, met, matches, count);
      continue;
    }
    Values combined = combiner.apply(results, met);
    for (auto [result, next] : llvm::zip_equal(results, combined))
      result = flat.choose(matches, next, result);
  }
  return results;
}

/// A plain reduction, which several tiles can share.
Values ScatterExpansion::foldAtOnce() const {
  auto [met, matches] = meet(0, rows.length);
  return combiner.apply(held, combiner.fold(met.front(), matches, rows.length));
}

ScatterExpansion::Hits ScatterExpansion::findLastByComparing() const {
  Shape pairs = {rows.outer, numSlots, rows.length};
  Value all = flat.read(targets, {0, pairs, {rows.length, 0, 1}});
  Value matches = flat.equal(all, getSlotNumbers(rows.length));
  Value places = flat.orElse(matches, flat.count(Strides::digit(pairs, 2)), -1);
  Value last = flat.reduce(arith::AtomicRMWKind::maxs, places, rows.length);
  return {last, flat.compare(sge, last, 0)};
}

/// The fewest children of a node with which a tree of `leaves` is as shallow as
/// with the `most`. Also gives the leaves of the full tree.
static std::pair<int64_t, int64_t> chooseTree(int64_t leaves, int64_t most) {
  int depth = 1;
  for (int64_t reach = most; reach < leaves; reach *= most)
    ++depth;
  for (int64_t children = 2;; ++children) {
    int64_t reach = 1;
    for (int level = 0; level < depth; ++level)
      reach *= children;
    if (reach >= leaves)
      return {children, reach};
  }
}

/// Each slot descends a search tree, with one gather for each level.
ScatterExpansion::Hits
ScatterExpansion::findLastInSorted(Value sortedTargets) const {
  constexpr int64_t kMostChildren = 128;
  int64_t searches = rows.outer * numSlots;
  auto [children, leaves] =
      chooseTree(rows.length, std::clamp<int64_t>(kFewPairs / 2 / searches, 2,
                                                  kMostChildren));
  Value padded =
      flat.pad(sortedTargets, {rows.outer, rows.length}, leaves, numSlots);
  Value node = flat.integer(flat.builder.getI32Type(), searches, 0);
  int64_t width = children - 1;
  for (int64_t nodes = 1; nodes < leaves; nodes *= children) {
    // A node lists the first target of each child but the first.
    int64_t step = leaves / nodes / children;
    Value table = flat.read(
        padded, {step, {rows.outer * nodes, width}, {step * children, step}});
    Value firsts =
        nodes == 1
            ? flat.read(table,
                        {0, {rows.outer, numSlots, width}, {width, 0, 1}})
            : flat.takeAlong(table, {rows.outer, nodes, width}, node);
    Value child = flat.countTrue(
        flat.create<arith::CmpIOp>(sle, firsts, getSlotNumbers(width)), width);
    node = flat.create<arith::AddIOp>(flat.apply<arith::MulIOp>(node, children),
                                      child);
  }
  Value reached =
      flat.takeAlong(sortedTargets, {rows.outer, rows.length}, node);
  return {node, flat.equal(reached, getSlotNumbers(1))};
}

/// Combines each slot that is hit with one row of `sources`.
Values ScatterExpansion::applyHits(ValueRange sources, Hits hits) const {
  Axes searched = space.batch + space.slots;
  Values picked = llvm::map_to_vector<2>(sources, [&](Value source) {
    return space.arrange(flat.takeAlong(source, rows, hits.places),
                         searched + space.columns, space.box);
  });
  Value found = space.arrange(hits.found, searched, space.box);
  Values results = combiner.apply(held, picked);
  for (auto [result, old] : llvm::zip_equal(results, held))
    result = flat.choose(found, result, old);
  return results;
}

Values ScatterExpansion::combineBySorting() const {
  // Single columns can move with their keys.
  bool areSorted = rows.inner == 1 && combiner.isPlain();
  Sorted sorted = sortByKey(flat, {rows.outer, rows.length, rows.length},
                            targets, llvm::Log2_64(numSlots) + 2,
                            areSorted ? ValueRange(terms) : ValueRange());
  Hits hits = findLastInSorted(sorted.keys.front());
  if (!combiner.isPlain()) {
    hits.places = flat.takeAlong(sorted.positions, {rows.outer, rows.length},
                                 hits.places);
    return applyHits(terms, hits);
  }
  Value ordered = areSorted
                      ? sorted.payloads.front()
                      : flat.takeAlong(terms.front(), rows, sorted.positions);
  return applyHits(
      scanInBlocks(flat, combiner, ordered, rows, sorted.keys.front()), hits);
}

FailureOr<Values> ScatterExpansion::run() {
  // A worker folds so many in order in the time of a phase.
  constexpr int64_t kShortSeries = 64;
  // Comparing with so many costs no more than a gather.
  constexpr int64_t kTinySeries = 8;
  if (held.size() == 1 && combiner.replaces() &&
      getElementTypeOrSelf(held[0]) == getElementTypeOrSelf(terms[0]))
    if (Value updated = space.createUpdate(op))
      return Values{updated};
  double pairs = double(rows.outer) * numSlots * rows.length;
  double steps = pairs * rows.inner;
  bool isSmall = rows.length <= kTinySeries ||
                 (rows.length <= kShortSeries && steps <= kFewPairs);
  bool foldsAll = held.size() <= kMostFoldedInputs;

  Values boxes;
  if (isSmall || (!combiner.isPlain() && !combiner.replaces())) {
    if (!foldsAll && rows.length > kLongestFold)
      return emitError(op.getLoc())
             << "a scatter that combines more than " << kMostFoldedInputs
             << " tensors takes at most " << kLongestFold
             << " updates that may meet, not " << rows.length;
    boxes = foldInOrder(foldsAll ? kLongestFold : 1);
  } else if (combiner.isPlain()) {
    boxes = steps <= kPairsPerSort ? foldAtOnce() : combineBySorting();
  } else {
    boxes = pairs <= kPairsPerSort ? applyHits(terms, findLastByComparing())
                                   : combineBySorting();
  }
  for (auto [box, input] : llvm::zip_equal(boxes, op.getInputs()))
    box =
        space.insertBox(flat.convert(box, getElementTypeOrSelf(input)), input);
  return boxes;
}

FailureOr<Values> mid::expand(LineBuilder &flat, ScatterOp op) {
  return ScatterExpansion(flat, op).run();
}
