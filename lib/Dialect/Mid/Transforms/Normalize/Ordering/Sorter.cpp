//===- Sorter.cpp - Stable sorts of rows ----------------------------------===//
//
// The exchange is fixed when compiling, and kernels do not branch. So these are
// methods whose steps do not depend on the data. Each element carries its
// position, which breaks ties; the order is then total, and any sort is stable.
//
//===----------------------------------------------------------------------===//

#include "Sorter.h"

#include "tile/Target/Machine/Machine.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using enum arith::CmpIPredicate;

// Rough prices in cycles, which only choose between the methods.
static constexpr double kPhaseCycles = 900, kPairCycles = 8, kSwapCycles = 30;

static double estimateRanking(SortShape shape) {
  double pairs = double(shape.rows) * shape.length *
                 (shape.length + double(shape.wanted) / 2);
  return 2 * kPhaseCycles + kPairCycles * pairs / kNumTiles;
}

static double estimateNetwork(SortShape shape) {
  int levels = llvm::Log2_64_Ceil(shape.length);
  double elements = std::ldexp(double(shape.rows), levels);
  return levels * (levels + 1) / 2.0 *
         (kPhaseCycles + kSwapCycles * elements / kNumTiles);
}

static bool prefersRanking(SortShape shape) {
  return estimateRanking(shape) <= estimateNetwork(shape);
}

/// Whether payloads should move with the keys, rather than be gathered at the
/// end. A gather's memory grows faster than its size.
static bool carriesPayloads(SortShape shape) {
  constexpr int64_t kMostGathered = 1 << 18;
  return prefersRanking(shape) || shape.rows * shape.wanted > kMostGathered;
}

//===----------------------------------------------------------------------===//
// Records in any order
//===----------------------------------------------------------------------===//

namespace {
/// Sorts *records*, which are several tensors that move together. The first
/// holds integers, and a record must come last if that is the largest of all.
class RecordSorter {
public:
  /// `precedes` is a strict, total order.
  RecordSorter(LineBuilder &flat, Comparator precedes)
      : flat(flat), precedes(precedes) {}

  Values sort(const Values &records, SortShape shape) const {
    if (shape.length == 1)
      return records;
    return prefersRanking(shape) ? sortByRank(records, shape)
                                 : sortByNetwork(records, shape);
  }

private:
  Values sortByRank(const Values &records, SortShape shape) const;
  Values sortByNetwork(Values records, SortShape shape) const;
  Values merge(Values records, int level) const;
  Values exchange(ValueRange records, int64_t half, bool reverses) const;

  LineBuilder &flat;
  Comparator precedes;
};
} // namespace

static int64_t getLargest(Value integers) {
  return llvm::maxIntN(getElementTypeOrSelf(integers).getIntOrFloatBitWidth());
}

/// A record's place is the number of those that precede it.
Values RecordSorter::sortByRank(const Values &records, SortShape shape) const {
  auto [rows, length, wanted] = shape;
  Shape pairs = {rows, length, length};
  Values own = flat.read(records, {0, pairs, {length, 1, 0}});
  Values others = flat.read(records, {0, pairs, {length, 0, 1}});
  Value ranks = flat.countTrue(precedes(others, own), length);

  Strides candidates{0, {rows, wanted, length}, {length, 0, 1}};
  Value places = flat.count(Strides::digit(candidates.extents, 1));
  Value matches = flat.equal(flat.read(ranks, candidates), places);
  return llvm::map_to_vector<2>(records, [&](Value field) {
    Value bits = flat.read(flat.getBits(field), candidates);
    return flat.bitcast(flat.reduce(arith::AtomicRMWKind::ori,
                                    flat.orElse(matches, bits, 0), length),
                        getElementTypeOrSelf(field));
  });
}

/// Orders each record of a block's first half with its like in the second,
/// which is read backwards if it `reverses`, and shuffles the halves together.
Values RecordSorter::exchange(ValueRange records, int64_t half,
                              bool reverses) const {
  Shape shape = {getSize(records.front()) / (2 * half), half, 2};
  Values first = flat.read(records, {0, shape, {2 * half, 1, 0}});
  Values second = flat.read(
      records, reverses ? Strides{2 * half - 1, shape, {2 * half, -1, 0}}
                        : Strides{half, shape, {2 * half, 1, 0}});
  // One comparison for both results would be stored, and cost another phase.
  Value wantsLater = flat.compare(eq, flat.count(Strides::digit(shape, 2)), 1);
  Values challengers, holders;
  for (auto [left, right] : llvm::zip_equal(first, second)) {
    challengers.push_back(flat.choose(wantsLater, left, right));
    holders.push_back(flat.choose(wantsLater, right, left));
  }
  Value takesSecond = precedes(challengers, holders);
  for (auto [field, other] : llvm::zip_equal(first, second))
    field = flat.choose(takesSecond, other, field);
  return first;
}

/// Merges the sorted halves of blocks of 2^`level`. A shuffle rotates the bits
/// of a position, so all later steps are alike, and after the last the bits are
/// back in place.
Values RecordSorter::merge(Values records, int level) const {
  OpBuilder &builder = flat.builder;
  int64_t half = int64_t{1} << (level - 1), pairs = getSize(records[0]) / 2;
  records = exchange(records, half, /*reverses=*/true);
  int steps = level - 1;
  if (steps <= 1) {
    for (int step = 0; step < steps; ++step)
      records = exchange(records, half, /*reverses=*/false);
    return records;
  }

  // In the shape in which a step writes them, they need not move again.
  auto reshapeAll = [&](ValueRange fields, ArrayRef<int64_t> shape) {
    return llvm::map_to_vector<2>(
        fields, [&](Value field) { return flat.reshape(field, shape); });
  };
  auto repeat = RepeatOp::create(builder, flat.location, steps,
                                 reshapeAll(records, {pairs, 2}), ValueRange());
  {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(repeat.getBody());
    records = exchange(repeat.getCarriedArguments(), half, /*reverses=*/false);
    YieldOp::create(builder, flat.location, reshapeAll(records, {pairs, 2}));
  }
  return reshapeAll(repeat.getResults(), 2 * pairs);
}

/// Batcher's bitonic sort.
Values RecordSorter::sortByNetwork(Values records, SortShape shape) const {
  int levels = llvm::Log2_64_Ceil(shape.length);
  Lines given{shape.rows, shape.length},
      padded{shape.rows, int64_t{1} << levels};
  records[0] =
      flat.pad(records[0], given, padded.length, getLargest(records[0]));
  for (Value &field : llvm::drop_begin(records))
    field = flat.window(field, given, 0, padded.length);
  for (int level = 1; level <= levels; ++level)
    records = merge(records, level);
  for (Value &field : records)
    field = flat.window(field, padded, 0, shape.wanted);
  return records;
}

static Value getPositions(LineBuilder &flat, SortShape shape, Type type) {
  return flat.iota(Strides::digit({shape.rows, shape.length}, 1), type);
}

static Values gatherPayloads(LineBuilder &flat, SortShape shape,
                             ValueRange payloads, Value positions) {
  return llvm::map_to_vector<2>(payloads, [&](Value payload) {
    return flat.takeAlong(payload, {shape.rows, shape.length}, positions);
  });
}

Sorted mid::sortByComparator(LineBuilder &flat, SortShape shape,
                             ValueRange keys, Comparator comparator,
                             ValueRange payloads) {
  auto precedes = [&](ValueRange first, ValueRange second) {
    ValueRange left = first.slice(1, keys.size()),
               right = second.slice(1, keys.size());
    Value forward = comparator(left, right);
    Value differ = flat.create<arith::XOrIOp>(forward, comparator(right, left));
    Value later = flat.create<arith::MaxSIOp>(first[0], second[0]);
    Value areReal = flat.compare(slt, later, shape.length);
    Value decides = flat.create<arith::AndIOp>(differ, areReal);
    return flat.choose(decides, forward, flat.less(first[0], second[0]));
  };
  bool carries = carriesPayloads(shape);
  Values records = {getPositions(flat, shape, flat.builder.getI32Type())};
  llvm::append_range(records, keys);
  if (carries)
    llvm::append_range(records, payloads);
  records = RecordSorter(flat, precedes).sort(records, shape);
  ValueRange fields = ValueRange(records).drop_front();
  return {records[0], fields.take_front(keys.size()),
          carries ? Values(fields.drop_front(keys.size()))
                  : gatherPayloads(flat, shape, payloads, records[0])};
}

//===----------------------------------------------------------------------===//
// Keys that hold their positions
//===----------------------------------------------------------------------===//

/// Ranking that takes no longer than this is not worth avoiding.
static constexpr double kCheapCycles = 8 * kPhaseCycles;
static constexpr int kFewestBlockBits = 2, kMostBlockBits = 6;

/// Whether it pays to find the wanted keys without sorting the others.
static bool prefersSelecting(SortShape shape) {
  return estimateRanking(shape) > kCheapCycles &&
         shape.length >= shape.wanted << (kFewestBlockBits + 1);
}

static Value extractPositions(LineBuilder &flat, Value keys, int positionBits) {
  return flat.convert(
      flat.apply<arith::AndIOp>(keys, llvm::maxUIntN(positionBits)),
      flat.builder.getI32Type());
}

/// Each result is the least of the keys above the one before.
static Value selectOneByOne(LineBuilder &flat, Value keys, SortShape shape) {
  auto [rows, length, wanted] = shape;
  Value least = flat.reduce(arith::AtomicRMWKind::mins, keys, length);
  Strides stretched{0, {rows, wanted}, {1, 0}};
  Value results = flat.read(least, stretched);
  Value places = flat.count(Strides::digit({rows, wanted}, 1));
  for (int64_t place = 1; place < wanted; ++place) {
    Value remains =
        flat.less(flat.read(least, {0, {rows, length}, {1, 0}}), keys);
    least = flat.reduce(arith::AtomicRMWKind::mins,
                        flat.orElse(remains, keys, getLargest(keys)), length);
    results = flat.choose(flat.compare(eq, places, place),
                          flat.read(least, stretched), results);
  }
  return results;
}

/// For each level of `selectByBlocks`, the logarithm of its blocks' size.
static SmallVector<int> chooseBlockBits(SortShape shape) {
  SmallVector<int> levels;
  while (prefersSelecting(shape)) {
    int &bits = levels.emplace_back(kFewestBlockBits);
    while (bits < kMostBlockBits && shape.wanted << (2 * bits) < shape.length &&
           estimateRanking({shape.rows, shape.wanted << (bits + 1),
                            shape.wanted}) <= kCheapCycles)
      ++bits;
    shape.length = llvm::divideCeilSigned(shape.length, int64_t{1} << bits);
  }
  return levels;
}

/// The k least keys lie in the k blocks with the least minima. So this builds a
/// tree of minima, and descends it with k nodes at a time.
static Value selectByBlocks(LineBuilder &flat, const RecordSorter &sorter,
                            Value keys, SortShape shape, int positionBits) {
  auto [rows, length, wanted] = shape;
  SmallVector<int> levels = chooseBlockBits(shape);
  int shift = llvm::sum_of(levels);
  int64_t padded = llvm::alignTo(length, int64_t{1} << shift);
  Values tree = {flat.pad(keys, {rows, length}, padded, getLargest(keys))};
  for (int bits : levels)
    tree.push_back(flat.reduce(arith::AtomicRMWKind::mins, tree.back(),
                               int64_t{1} << bits));

  Value least =
      sorter.sort({tree.pop_back_val()}, {rows, padded >> shift, wanted})[0];
  for (int bits : llvm::reverse(levels)) {
    Value blocks = flat.apply<arith::ShRUIOp>(
        extractPositions(flat, least, positionBits), shift);
    Value candidates =
        flat.takeAlong(tree.pop_back_val(),
                       {rows, padded >> shift, int64_t{1} << bits}, blocks);
    least = sorter.sort({candidates}, {rows, wanted << bits, wanted})[0];
    shift -= bits;
  }
  return least;
}

Sorted mid::sortByKey(LineBuilder &flat, SortShape shape, Value key, int bits,
                      ValueRange payloads) {
  auto isLess = [&](ValueRange first, ValueRange second) {
    return flat.less(first[0], second[0]);
  };
  constexpr int kWordBits = 32;
  if (bits > kWordBits)
    return sortByComparator(flat, shape, key, isLess, payloads);

  // One integer holds key and position. No position is all ones, as padding is.
  int positionBits = llvm::Log2_64_Ceil(shape.length + 1);
  bool fitsWord = bits + positionBits <= kWordBits;
  Type type = flat.builder.getIntegerType(fitsWord ? kWordBits : 2 * kWordBits);
  if (!fitsWord)
    positionBits = kWordBits;
  Value high = flat.apply<arith::ShLIOp>(flat.convert(key, type), positionBits);
  Values records = {
      flat.create<arith::OrIOp>(high, getPositions(flat, shape, type))};

  RecordSorter sorter(flat, isLess);
  constexpr int64_t kMostOneByOne = 8;
  bool carries = !prefersSelecting(shape) && carriesPayloads(shape);
  if (carries)
    llvm::append_range(records, payloads);
  if (!prefersSelecting(shape))
    records = sorter.sort(records, shape);
  else if (shape.wanted <= kMostOneByOne)
    records[0] = selectOneByOne(flat, records[0], shape);
  else
    records[0] = selectByBlocks(flat, sorter, records[0], shape, positionBits);
  Value positions = extractPositions(flat, records[0], positionBits);
  Value keys =
      flat.convert(flat.apply<arith::ShRSIOp>(records[0], positionBits),
                   getElementTypeOrSelf(key));
  return {positions,
          {keys},
          carries ? Values(llvm::drop_begin(records))
                  : gatherPayloads(flat, shape, payloads, positions)};
}
