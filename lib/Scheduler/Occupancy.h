//===- Occupancy.h - The cycles in which a resource is taken ----*- C++ -*-===//
//
// Both sets are sparse, so their size follows the work and not the horizon, and
// both are quickest near their end, where a schedule grows.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SCHEDULER_OCCUPANCY_H
#define TILE_LIB_SCHEDULER_OCCUPANCY_H

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tile::scheduler {

/// Returns the index of the first of `items` that is not `isBefore`.
template <typename T, typename Predicate>
size_t partitionFromBack(const std::vector<T> &items, Predicate isBefore) {
  size_t index = items.size();
  for (int step = 0; step < 8; ++step, --index)
    if (index == 0 || isBefore(items[index - 1]))
      return index;
  return std::partition_point(items.begin(), items.begin() + index, isBefore) -
         items.begin();
}

/// A union of half-open intervals.
class IntervalSet {
public:
  /// Returns a time, no sooner than `time`, that starts `length` free cycles.
  /// It is the earliest, unless too many short gaps come first.
  int32_t findGap(int32_t time, int32_t length) const {
    size_t index = partitionFromBack(
        intervals, [&](const Interval &each) { return each.end <= time; });
    for (int tries = 0;
         index < intervals.size() && intervals[index].begin < time + length;
         ++index) {
      if (++tries == kMaxTries)
        return intervals.back().end;
      time = intervals[index].end;
    }
    return time;
  }

  void insert(int32_t begin, int32_t end) {
    auto first =
        intervals.begin() + partitionFromBack(intervals, [&](Interval each) {
          return each.end < begin;
        });
    auto last = first;
    for (; last != intervals.end() && last->begin <= end; ++last) {
      begin = std::min(begin, last->begin);
      end = std::max(end, last->end);
    }
    if (first == last) {
      intervals.insert(first, {begin, end});
      return;
    }
    *first = {begin, end};
    intervals.erase(first + 1, last);
  }

private:
  static constexpr int kMaxTries = 64;

  struct Interval {
    int32_t begin, end;
  };
  /// In order, and no two touch.
  std::vector<Interval> intervals;
};

/// The times at which a tile can issue no further control.
class SlotSet {
public:
  /// A bit for each of 64 consecutive times.
  struct Bits {
    uint64_t taken = 0;
    /// Taken only by an ordinary pointer, which a mux control may join.
    uint64_t shareable = 0;
  };

  /// Bit i of the result is for `time + i`.
  Bits read(int32_t time) const {
    int32_t number = time >> 6, shift = time & 63;
    size_t index = find(number);
    Bits result;
    if (index < blocks.size() && blocks[index].number == number) {
      const Bits &low = blocks[index++].bits;
      result = {low.taken >> shift, low.shareable >> shift};
    }
    if (shift != 0 && index < blocks.size() &&
        blocks[index].number == number + 1) {
      result.taken |= blocks[index].bits.taken << (64 - shift);
      result.shareable |= blocks[index].bits.shareable << (64 - shift);
    }
    return result;
  }

  /// Returns whether `time` was already taken.
  bool take(int32_t time, bool shareable = false) {
    Bits &bits = getBlock(time >> 6);
    uint64_t bit = uint64_t(1) << (time & 63);
    bool wasTaken = bits.taken & bit;
    bits.taken |= bit;
    bits.shareable = shareable ? bits.shareable | bit : bits.shareable & ~bit;
    return wasTaken;
  }

  void release(int32_t time) {
    getBlock(time >> 6).taken &= ~(uint64_t(1) << (time & 63));
  }

private:
  struct Block {
    int32_t number;
    Bits bits;
  };

  size_t find(int32_t number) const {
    if (blocks.empty() || blocks.back().number < number)
      return blocks.size();
    // Where controls are dense, no block is missing.
    size_t guess = blocks.size() - 1 - (blocks.back().number - number);
    if (guess < blocks.size() && blocks[guess].number == number)
      return guess;
    return partitionFromBack(
        blocks, [&](const Block &block) { return block.number < number; });
  }

  Bits &getBlock(int32_t number) {
    auto block = blocks.begin() + find(number);
    if (block == blocks.end() || block->number != number)
      block = blocks.insert(block, {number, {}});
    return block->bits;
  }

  std::vector<Block> blocks;
};

} // namespace tile::scheduler

#endif // TILE_LIB_SCHEDULER_OCCUPANCY_H
