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
static constexpr double kPhaseCycles = 900, kPairCycles = 8, kSwapCycles = 20;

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
  Values merge(Values records, int level, bool alternates) const;
  Values exchange(ValueRange records, int64_t half, bool alternates) const;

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

/// Orders each record of a block's first half with its like in the second, and
/// shuffles the halves together. If the order `alternates`, odd blocks descend.
Values RecordSorter::exchange(ValueRange records, int64_t half,
                              bool alternates) const {
  int64_t blocks = getSize(records.front()) / (2 * half);
  Values first = flat.read(records, {0, {blocks, half, 2}, {2 * half, 1, 0}});
  Values second =
      flat.read(records, {half, {blocks, half, 2}, {2 * half, 1, 0}});
  Strides parities = alternates
                         ? Strides{0, {blocks / 2, 2, half, 2}, {0, 1, 0, 1}}
                         : Strides{0, {blocks * half, 2}, {0, 1}};
  Value wantsLater = flat.compare(eq, flat.count(parities), 1);
  // One comparison for both results would be stored, and cost another phase.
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

/// Sorts bitonic blocks of 2^`level`. A shuffle rotates the bits of a position,
/// so all steps are alike, and after the last the bits are back in place.
Values RecordSorter::merge(Values records, int level, bool alternates) const {
  OpBuilder &builder = flat.builder;
  int64_t half = int64_t{1} << (level - 1);
  if (level == 1 || isa<RepeatOp>(builder.getBlock()->getParentOp())) {
    for (int step = 0; step < level; ++step)
      records = exchange(records, half, alternates);
    return records;
  }
  auto repeat =
      RepeatOp::create(builder, flat.location, level, records, ValueRange());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(repeat.getBody());
  YieldOp::create(builder, flat.location,
                  exchange(repeat.getCarriedArguments(), half, alternates));
  return repeat.getResults();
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
    records = merge(records, level, /*alternates=*/level < levels);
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

/// The size of the blocks that `selectSmallest` should cut rows into, as a
/// power of two, or 0 if it had better sort them.
static int chooseBlockBits(SortShape shape) {
  constexpr int kFewestBits = 2, kMostBits = 6;
  constexpr double kCheap = 8 * kPhaseCycles;
  if (estimateRanking(shape) <= kCheap ||
      shape.length < shape.wanted << (kFewestBits + 1))
    return 0;
  int bits = kFewestBits;
  while (bits < kMostBits && shape.wanted << (2 * bits) < shape.length &&
         estimateRanking(
             {shape.rows, shape.wanted << (bits + 1), shape.wanted}) <= kCheap)
    ++bits;
  return bits;
}

/// The k smallest keys lie in the k blocks whose minima are the smallest. Each
/// key ends in `positionBits` that say where it came from, and stands for a
/// block of 2^`shift` of those positions.
static Value selectSmallest(LineBuilder &flat, const RecordSorter &sorter,
                            Value keys, SortShape shape, int positionBits,
                            int shift = 0) {
  int bits = chooseBlockBits(shape);
  if (bits == 0)
    return sorter.sort({keys}, shape).front();
  auto [rows, length, wanted] = shape;
  int64_t block = int64_t{1} << bits;
  int64_t count = llvm::divideCeilSigned(length, block);
  keys = flat.pad(keys, {rows, length}, count * block, getLargest(keys));
  Value minima = flat.reduce(arith::AtomicRMWKind::mins, keys, block);
  minima = selectSmallest(flat, sorter, minima, {rows, count, wanted},
                          positionBits, shift + bits);
  Value positions = flat.convert(
      flat.apply<arith::AndIOp>(minima, llvm::maxUIntN(positionBits)),
      flat.builder.getI32Type());
  Value candidates =
      flat.takeAlong(keys, {rows, count, block},
                     flat.apply<arith::ShRUIOp>(positions, shift + bits));
  return sorter.sort({candidates}, {rows, wanted * block, wanted}).front();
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
  bool carries = chooseBlockBits(shape) == 0 && carriesPayloads(shape);
  if (carries) {
    llvm::append_range(records, payloads);
    records = sorter.sort(records, shape);
  } else {
    records[0] = selectSmallest(flat, sorter, records[0], shape, positionBits);
  }
  Value positions = flat.convert(
      flat.apply<arith::AndIOp>(records[0], llvm::maxUIntN(positionBits)),
      flat.builder.getI32Type());
  Value keys =
      flat.convert(flat.apply<arith::ShRSIOp>(records[0], positionBits),
                   getElementTypeOrSelf(key));
  return {positions,
          {keys},
          carries ? Values(llvm::drop_begin(records))
                  : gatherPayloads(flat, shape, payloads, positions)};
}
