//===- MovementTest.cpp - Deliveries, carried out on real bytes -----------===//

#include "tile/Planner/Movement.h"
#include "tile/Planner/ReduceScatter.h"

#include "RecordingLibrary.h"

#include "tile/Planner/Layouts.h"
#include "tile/Planner/LocalCopies.h"
#include "tile/Target/Machine/Machine.h"

#include "gtest/gtest.h"

#include <cstring>
#include <map>
#include <random>

using namespace tile;
using namespace tile::planner;

namespace {
constexpr uint32_t kAddresses[] = {0x60000, 0x80000, 0xA0000, 0xC0000};

/// The offset in a shard by the formulas of docs/kernels.md.
int64_t getOffset(const Layout &layout, const Shard &shard, Index index) {
  Shape padded = shard.padded;
  size_t rank = padded.size();
  for (size_t dim = 0; dim < rank; ++dim)
    index[dim] -= shard.origin[dim];
  if (layout.order.transposed) {
    std::swap(index[rank - 1], index[rank - 2]);
    std::swap(padded[rank - 1], padded[rank - 2]);
  }
  int64_t flat = linearize(index, padded), g = layout.order.grain;
  if (layout.order.kind == StorageOrder::Kind::RowMajor)
    return flat;
  int64_t r = index[rank - 2], c = index[rank - 1], rows = padded[rank - 2];
  int64_t matrix = flat - r * padded[rank - 1] - c;
  if (layout.order.kind == StorageOrder::Kind::Left)
    return matrix + c / g * rows * g + r * g + c % g;
  return matrix + (c / 16 * (rows / g) + r / g) * 16 * g + c % 16 * g + r % g;
}

/// Reads an element through a view, one step at a time.
std::optional<Index> follow(ArrayRef<ViewStep> steps, const Shape &source,
                            Index index) {
  for (size_t number = steps.size(); number-- > 0;) {
    const ViewStep &step = steps[number];
    const Shape &before = number == 0 ? source : steps[number - 1].shape;
    if (step.kind == ViewStep::Kind::Reshape) {
      index = delinearize(linearize(index, step.shape), before);
      continue;
    }
    Index next;
    for (auto [linear, extent] : llvm::zip(step.indices, before)) {
      next.push_back(std::inner_product(index.begin(), index.end(),
                                        linear.coefficients.begin(),
                                        linear.offset));
      if (next.back() < 0 || next.back() >= extent)
        return std::nullopt;
    }
    index = next;
  }
  return index;
}

class MovementTest : public testing::Test {
protected:
  int64_t pick(int64_t low, int64_t high) {
    return low + random() % (high - low + 1);
  }

  Layout pickLayout(const Shape &shape, bool replicate) {
    Layout layout;
    int stride = 1;
    for (int64_t extent : shape) {
      layout.dims.push_back(
          Partition::deal(extent, pick(1, 3), pick(1, 4), stride));
      stride *= layout.dims.back().size();
    }
    StorageOrder order;
    if (int kind = shape.size() < 2 ? 0 : pick(0, 2))
      order = {StorageOrder::Kind(kind), pick(0, 1) ? 8 : 16, pick(0, 3) == 0};
    layout = withOrder(layout, order, pick(0, 1));
    layout.first = pick(0, 1);
    layout.replicas = getStridedTiles(pick(1, 3), stride);
    layout.spread = !replicate || pick(0, 1);
    return layout;
  }

  /// Steps are kept apart from the view, which merges them.
  ViewStep pickStep(const Shape &source) {
    if (pick(0, 2) == 0) {
      int64_t elements = getNumElements(source), factor = pick(1, 6);
      while (elements % factor != 0)
        --factor;
      return {ViewStep::Kind::Reshape, {factor, elements / factor}};
    }
    ViewStep step{ViewStep::Kind::Linear, Shape(source.size())};
    size_t turn = pick(0, 1);
    for (size_t dim = 0; dim < source.size(); ++dim) {
      size_t own = (dim + turn) % source.size();
      int64_t stride = pick(0, 2) ? 1 : pick(-1, 2);
      step.shape[own] = std::min<int64_t>(30, source[dim] + pick(0, 1));
      step.indices.push_back({stride < 0 ? source[dim] - 1 : pick(-1, 1),
                              Index(source.size(), 0)});
      step.indices.back().coefficients[own] = stride;
    }
    return step;
  }

  uint8_t *at(int tile, Place place) {
    auto [entry, isNew] = memory.try_emplace(tile, kSramEnd - kSramBegin, 0xFF);
    return &entry->second[kAddresses[place.buffer] - kSramBegin + place.offset];
  }

  /// Visits each stored element, with its index unless it is padding.
  void forEachSlot(const Form &form, int buffer,
                   function_ref<void(uint8_t *, const Index *)> visit) {
    for (const Piece &piece : form.layout.getPieces()) {
      Shard shard = form.layout.getShard(piece.shard);
      for (int64_t flat = 0; flat < shard.size(); ++flat) {
        Index index = delinearize(flat, shard.padded);
        bool real = true;
        for (size_t dim = 0; dim < index.size(); ++dim) {
          real &= index[dim] < shard.extents[dim];
          index[dim] += shard.origin[dim];
        }
        int64_t offset = getOffset(form.layout, shard, index);
        if (offset >= piece.begin && offset < piece.end)
          visit(at(piece.tile,
                   {buffer, (offset - piece.begin) * getByteSize(form.type)}),
                real ? &index : nullptr);
      }
    }
  }

  void store(const Form &form, function_ref<int64_t(const Index &)> getValue) {
    memory.clear();
    forEachSlot(form, kSource, [&](uint8_t *slot, const Index *index) {
      int64_t value = index                     ? getValue(*index)
                      : form.layout.zeroPadding ? 0
                                                : -1;
      std::memcpy(slot, &value, getByteSize(form.type));
    });
  }

  void expect(const Form &form, function_ref<int64_t(const Index &)> getValue) {
    int wrong = 0;
    forEachSlot(form, kDestination, [&](uint8_t *slot, const Index *index) {
      int64_t value = index ? getValue(*index) : 0;
      if (index || form.layout.zeroPadding)
        wrong += std::memcmp(slot, &value, getByteSize(form.type)) != 0;
    });
    ASSERT_EQ(wrong, 0);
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
          ASSERT_EQ((fetch.offset | fetch.bytes | fetch.to.offset) % 4, 0);
          ASSERT_TRUE(fetch.tile != tile || delivery.tiles.size() > 1);
          std::memcpy(at(tile, fetch.to),
                      at(fetch.tile, {kSource, fetch.offset}), fetch.bytes);
        }
        call(tile, delivery.after);
      }
    }
  }

  RecordingLibrary library;
  std::mt19937_64 random{1};
  std::map<int, std::vector<uint8_t>> memory;
};
} // namespace

TEST_F(MovementTest, RelayoutMovesAnyViewBetweenAnyLayouts) {
  for (int trial = 0; trial < 150 && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    Shape shape = {pick(1, 3), pick(1, 20), pick(1, 36)};
    shape.erase(shape.begin(), shape.begin() + pick(0, 2));
    View view(shape);
    std::vector<ViewStep> steps;
    for (int64_t left = pick(0, 3); left > 0; --left)
      view.append(steps.emplace_back(pickStep(Shape(view.getShape()))));

    Form from{pickLayout(shape, false), ScalarType(pick(1, 4))};
    Form to{pickLayout(Shape(view.getShape()), true), from.type};
    auto getValue = [&](const Index &index) {
      return 1 + linearize(index, shape) * 7 % 251;
    };
    store(from, getValue);
    run(Relayout(library, from, view, to.layout));
    expect(to, [&](const Index &index) {
      std::optional<Index> source = follow(steps, shape, index);
      return source ? getValue(*source) : 0;
    });
  }
}

TEST_F(MovementTest, ReduceScatterAddsEverySlice) {
  for (int trial = 0; trial < 30 && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    Shape shape = {pick(1, 4), pick(1, 9), pick(1, 20)};
    Form from{pickLayout(shape, false), ScalarType::I64};
    Form to{pickLayout({shape[1], shape[2]}, false), from.type};
    // As mid.reduce_scatter demands, each shard has one owner.
    to.layout.replicas = {0};
    store(from, [&](const Index &index) { return linearize(index, shape); });
    run(ReduceScatter(library, from, to.layout, 0, 1));
    expect(to, [&](const Index &index) {
      int64_t sum = 0;
      for (int64_t slice = 0; slice < shape[0]; ++slice)
        sum += linearize({slice, index[0], index[1]}, shape);
      return sum;
    });
  }
}

TEST_F(MovementTest, ReorderingJoinsAnyTwoOrders) {
  auto pickOrder = [&] {
    return StorageOrder{StorageOrder::Kind(pick(0, 2)), 8 << pick(0, 2),
                        pick(0, 1) == 0};
  };
  for (int trial = 0; trial < 40 && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    Shape shape = {pick(1, 2), 32 * pick(1, 3), 32 * pick(1, 3)};
    Layout whole = getRowLayout(shape, 1);
    Form from{withOrder(whole, pickOrder()), ScalarType::I16};
    Form to{withOrder(whole, pickOrder()), from.type};
    auto getValue = [&](const Index &index) { return linearize(index, shape); };
    store(from, getValue);
    Calls calls;
    appendLocalCopies(
        library, {getReordering(shape, from.layout.order, to.layout.order)},
        from.type, kSource, kDestination, calls);
    call(0, calls);
    expect(to, getValue);
  }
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
