//===- MovementTest.cpp - Deliveries, carried out on real bytes -----------===//

#include "tile/Planner/Movement.h"
#include "tile/Planner/ReduceScatter.h"

#include "Properties/Generators.h"
#include "RecordingLibrary.h"

#include "tile/Planner/Layouts.h"
#include "tile/Planner/LocalCopies.h"

#include <cstring>
#include <map>

using namespace tile;
using namespace tile::planner;
using namespace tile::test;

namespace {
constexpr size_t kBufferBytes = 0x20000;

/// The value of the element at a row-major position.
using Values = function_ref<int64_t(int64_t)>;

class Movements : public testing::Test {
protected:
  uint8_t *at(int tile, Place place) {
    std::string &bytes =
        memory.try_emplace({tile, place.buffer}, kBufferBytes, '\xFF')
            .first->second;
    return reinterpret_cast<uint8_t *>(&bytes[place.offset]);
  }

  /// Visits each stored element with its position, which may be kPadding.
  void forEachSlot(const Form &form, int buffer,
                   function_ref<void(uint8_t *, int64_t)> visit) {
    std::vector<StoredShard> shards = getStoredShards(form.layout);
    int bytes = getByteSize(form.type);
    for (const Piece &piece : form.layout.getPieces()) {
      uint8_t *slot = at(piece.tile, {buffer, 0});
      for (int64_t position : ArrayRef(shards[piece.shard].positions)
                                  .slice(piece.begin, piece.size()))
        visit(std::exchange(slot, slot + bytes), position);
    }
  }

  void store(const Form &form, Values getValue) {
    forEachSlot(form, kSource, [&](uint8_t *slot, int64_t position) {
      int64_t value = position != kPadding      ? getValue(position)
                      : form.layout.zeroPadding ? 0
                                                : -1;
      std::memcpy(slot, &value, getByteSize(form.type));
    });
  }

  int countWrong(const Form &form, Values getValue) {
    int wrong = 0;
    forEachSlot(form, kDestination, [&](uint8_t *slot, int64_t position) {
      int64_t value = position != kPadding ? getValue(position) : 0;
      if (position != kPadding || form.layout.zeroPadding)
        wrong += std::memcmp(slot, &value, getByteSize(form.type)) != 0;
    });
    return wrong;
  }

  void call(int tile, const Calls &calls) {
    for (const Call &call : calls)
      library.run(call, [&](Place place) { return at(tile, place); });
  }

  void run(const Movement &movement) {
    for (int64_t target = 0; target < movement.getNumTargets(); ++target) {
      Delivery delivery = movement.deliver(target);
      for (int tile : delivery.tiles) {
        call(tile, delivery.before);
        for (const Fetch &fetch : delivery.fetches) {
          RC_ASSERT((fetch.offset | fetch.bytes | fetch.to.offset) % 4 == 0);
          RC_ASSERT(fetch.tile != tile || delivery.tiles.size() > 1);
          std::memcpy(at(tile, fetch.to),
                      at(fetch.tile, {kSource, fetch.offset}), fetch.bytes);
        }
        call(tile, delivery.after);
      }
    }
  }

  RecordingLibrary library;
  /// By tile and buffer.
  std::map<std::pair<int, int>, std::string> memory;
};
} // namespace

/// Holds each element once.
static Layout pickSourceLayout(const Shape &shape) {
  return *rc::gen::exec([=] {
    Layout layout = pickLayout(shape);
    layout.spread = true;
    return layout;
  });
}

RC_GTEST_FIXTURE_PROP(Movements, RelayoutMovesAnyViewBetweenAnyLayouts, ()) {
  Chain chain = *rc::gen::exec([] {
    Shape shape = {pick(1, 3), pick(1, 20), pick(1, 36)};
    return pickChain(Shape(ArrayRef(shape).take_back(pick(1, 3))), 3);
  });
  Form from{pickSourceLayout(chain.source), ScalarType(pick(1, 4))};
  Form to{*rc::gen::exec([=] { return pickLayout(chain.getShape()); }),
          from.type};
  RC_PRE(std::max(from.getBytes(), to.getBytes()) <= kBufferBytes / 4);
  auto getValue = [](int64_t position) {
    return position == kPadding ? 0 : 1 + position * 7 % 251;
  };
  store(from, getValue);
  View view = chain.getView();
  run(Relayout(library, from, view, to.layout));
  Positions sources = readThrough(chain);
  RC_ASSERT(countWrong(to, [&](int64_t position) {
              return getValue(sources[position]);
            }) == 0);
}

TEST_F(Movements, AReversalLeavesPaddingZero) {
  // Only the last element of the source has zeros behind it.
  Form from{{.dims = {{{3}, {0}, 4}}, .zeroPadding = true}, ScalarType::I32};
  Form to{
      {.dims = {{{3}, {0}, 1}, {{1}, {0}, 2}}, .zeroPadding = true, .first = 1},
      from.type};
  View reversed =
      Chain{{3}, {{ViewStep::Kind::Linear, {3, 1}, {{2, {-1, 0}}}}}}.getView();
  store(from, [](int64_t position) { return 1 + position; });
  run(Relayout(library, from, reversed, to.layout));
  EXPECT_EQ(countWrong(to, [](int64_t position) { return 3 - position; }), 0);
}

RC_GTEST_FIXTURE_PROP(Movements, ReduceScatterAddsEverySlice, ()) {
  int64_t slices = pick(1, 4), rows = pick(1, 9), columns = pick(1, 20);
  Form from{pickSourceLayout({slices, rows, columns}), ScalarType::I64};
  Form to{pickSourceLayout({rows, columns}), from.type};
  // As mid.reduce_scatter demands, each shard has one owner.
  to.layout.replicas = {0};
  store(from, [](int64_t position) { return position; });
  run(ReduceScatter(library, from, to.layout, 0, 1));
  auto getSum = [&](int64_t position) {
    int64_t sum = 0;
    for (int64_t slice = 0; slice < slices; ++slice)
      sum += slice * rows * columns + position;
    return sum;
  };
  RC_ASSERT(countWrong(to, getSum) == 0);
}

RC_GTEST_FIXTURE_PROP(Movements, ReorderingJoinsAnyTwoOrders, ()) {
  Shape shape = {pick(1, 2), 32 * pick(1, 2), 32 * pick(1, 2)};
  auto pickForm = [&] {
    return Form{*rc::gen::exec([=] {
                  return withOrder(getRowLayout(shape, 1), pickOrder());
                }),
                ScalarType::I16};
  };
  Form from = pickForm(), to = pickForm();
  auto getValue = [](int64_t position) { return position; };
  store(from, getValue);
  Calls calls;
  appendLocalCopies(library,
                    {getReordering(shape, from.layout.order, to.layout.order)},
                    from.type, kSource, kDestination, calls);
  call(0, calls);
  RC_ASSERT(countWrong(to, getValue) == 0);
}

TEST(Movement, SingleRowsAreTheSameInLeftOrder) {
  RecordingLibrary library;
  Form rows{getRowLayout({4, 64}, 4), ScalarType::F16};
  Layout left = withOrder(rows.layout, StorageOrder::left(16));
  View identity({4, 64});
  EXPECT_TRUE(Relayout(library, rows, identity, left).deliver(3).isInPlace);
  EXPECT_EQ(Relayout(library, rows, identity, left).estimate().cycles, 0);
}

TEST(Movement, PairsReceiveTwiceAsFast) {
  EXPECT_EQ(getReceiveCycles(800, {2, 3, 8, 9}), 100);
  EXPECT_EQ(getReceiveCycles(800, {1, 2}), 200);
  EXPECT_EQ(getReceiveCycles(800, {2, 3, 4}), 200);
}
