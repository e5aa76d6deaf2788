//===- Scan.cpp - Running totals ------------------------------------------===//
//
// In a short block, each result is a masked reduction of the whole block. That
// is quadratic, but takes one op, and every tile can help. A long line is cut
// into such blocks, whose totals are scanned in turn and then carried in.
//
//===----------------------------------------------------------------------===//

#include "Expansions.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using enum arith::CmpIPredicate;

static int64_t chooseBlockLength(const Combiner &combiner, Lines lines) {
  // The card combines this many terms in about the time of one more level.
  constexpr int64_t kTermsPerLevel = 1 << 18;
  // So does one worker a whole block. Any other body is taken to be slow.
  int64_t shortest = 4, longest = combiner.isPlain() ? 32 : 8;
  int64_t length = std::clamp<int64_t>(
      llvm::bit_floor<uint64_t>(kTermsPerLevel / lines.size()), shortest,
      longest);
  return 2 * lines.length <= 3 * length ? lines.length : length;
}

static Value scanWhole(LineBuilder &flat, const Combiner &combiner, Value terms,
                       Lines lines, Value keys = {}) {
  auto [outer, length, inner] = lines;
  if (length == 1)
    return terms;
  // The line, the result along it, the inner index, and the term.
  Shape space = {outer, length, inner, length};
  Value mask = flat.less(flat.count({0, space, {0, 0, 0, 1}}),
                         flat.count({1, space, {0, 1, 0, 0}}));
  if (keys) {
    Value own = flat.read(keys, {0, space, {length, 1, 0, 0}});
    Value other = flat.read(keys, {0, space, {length, 0, 0, 1}});
    mask = flat.create<arith::AndIOp>(mask, flat.equal(own, other));
  }
  return combiner.fold(
      flat.read(terms, {0, space, {length * inner, 0, 1, inner}}), mask,
      length);
}

Value mid::scanInBlocks(LineBuilder &flat, const Combiner &combiner,
                        Value terms, Lines lines, Value keys) {
  auto [outer, length, inner] = lines;
  int64_t block = chooseBlockLength(combiner, lines);
  if (block == length)
    return scanWhole(flat, combiner, terms, lines, keys);

  // Padding comes last, so no result that is kept depends on it.
  int64_t count = llvm::divideCeilSigned(length, block), all = outer * count;
  terms = flat.window(terms, lines, 0, count * block);
  Value lastKeys;
  if (keys) {
    keys = flat.window(keys, {outer, length}, 0, count * block);
    lastKeys = flat.read(keys, {block - 1, {all}, {block}});
  }
  Value local = scanWhole(flat, combiner, terms, {all, block, inner}, keys);
  Value totals =
      flat.read(local, {(block - 1) * inner, {all, inner}, {block * inner, 1}});
  totals =
      scanInBlocks(flat, combiner, totals, {outer, count, inner}, lastKeys);

  Shape space = {all, block, inner};
  Value carried =
      flat.read(flat.window(totals, {outer, count, inner}, -1, count),
                {0, space, {inner, 0, 1}});
  Value continues = flat.compare(
      sgt, flat.count(Strides::digit({outer, count, block * inner}, 1)), 0);
  if (keys) {
    Value own = flat.read(keys, {0, space, {block, 1, 0}});
    Value before = flat.read(flat.window(lastKeys, {outer, count}, -1, count),
                             {0, space, {1, 0, 0}});
    continues = flat.create<arith::AndIOp>(continues, flat.equal(own, before));
  }
  Value joined = combiner.apply(carried, local).front();
  return flat.window(flat.choose(continues, joined, local),
                     {outer, count * block, inner}, 0, length);
}

FailureOr<Values> mid::expand(LineBuilder &flat, ScanOp op) {
  Combiner combiner(flat, *op.getBody());
  Lines lines = Lines::along(op.getType().getShape(), op.getDimension());
  Value terms = combiner.prepareTerm(flat.reshape(op.getInput(), lines.size()));
  bool isAssociative = combiner.isPlain() || op.getAssociative();
  constexpr int64_t kLongestInOrder = 1 << 15;
  if (!isAssociative && lines.length > kLongestInOrder)
    return emitError(op.getLoc())
           << "a scan whose body is not known to be associative takes at most "
           << kLongestInOrder << " elements in a line, not " << lines.length;
  Value totals = isAssociative ? scanInBlocks(flat, combiner, terms, lines)
                               : scanWhole(flat, combiner, terms, lines);
  return Values{flat.convert(totals, op.getType().getElementType())};
}
