//===- HostDataTest.cpp - Converting, packing and comparing tensors -------===//

#include "tile/HostData/Comparison.h"
#include "tile/HostData/Packing.h"
#include "tile/Runtime/InputSources.h"

#include "Properties/Generators.h"

#include <gmock/gmock.h>

#include <cmath>

using namespace tile;
using enum ScalarType;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

template <typename T>
HostTensor vectorOf(ScalarType type, std::vector<T> values) {
  int64_t size = values.size();
  return HostTensor::own(type, {size}, std::move(values));
}

std::vector<double> getValues(const HostTensor &tensor) {
  std::vector<double> values(tensor.size());
  for (auto [position, value] : llvm::enumerate(values))
    value = tensor.getReal(position);
  return values;
}

std::string explain(const HostTensor &tensor, ScalarType type) {
  return llvm::toString(convertTensor(tensor, type).takeError());
}

TEST(HostTensor, RoundsDoublesOnlyOnce) {
  // Through the nearest F32, both would become ties and round to even.
  HostTensor tensor = vectorOf<double>(
      F64, {1 + 0x1p-11 + 0x1p-40, 1 + 0x3p-11 - 0x1p-40, -INFINITY});
  EXPECT_THAT(getValues(llvm::cantFail(convertTensor(tensor, F16))),
              ElementsAre(1 + 0x1p-10, 1 + 0x1p-10, -INFINITY));
}

TEST(HostTensor, NamesTheFirstValueThatDoesNotFit) {
  std::vector<float> values(100'000);
  values[99'999] = values[20'001] = 70'000;
  EXPECT_EQ(explain(HostTensor::own(F32, {10, 10'000}, values), F16),
            "the value 70000 at [2, 1] does not fit f16");
  EXPECT_THAT(explain(vectorOf<double>(F64, {1e300}), F32),
              HasSubstr("1e+300"));
  EXPECT_THAT(explain(vectorOf<float>(F32, {2, 2.5}), I32), HasSubstr("2.5"));
  EXPECT_THAT(explain(vectorOf<float>(F32, {NAN}), I64), HasSubstr("nan"));
  EXPECT_THAT(explain(vectorOf<int64_t>(I64, {-128, 128}), I8),
              HasSubstr("[1]"));
  EXPECT_THAT(explain(vectorOf<int64_t>(I64, {0, 1, 2}), I1), HasSubstr("[2]"));
  EXPECT_EQ(llvm::toString(checkIndices(vectorOf<int32_t>(I32, {4, -1}), 5)),
            "the value -1 at [1] is not an index from 0 to 4");
}

TEST(HostTensor, ExtendsUnsignedIntegersWithZeros) {
  HostTensor tensor = vectorOf<uint8_t>(I8, {200});
  tensor.kind = NumberKind::Unsigned;
  EXPECT_EQ(llvm::cantFail(convertTensor(tensor, I32)).getInteger(0), 200);
  EXPECT_EQ(llvm::cantFail(convertTensor(tensor, I8)).getInteger(0), -56);
}

/// Two members of a transposed F32 tensor, as F16 weights in two shards.
Binding getWeightBinding() {
  Binding binding;
  binding.view = View({2, 20, 18}).transpose({0, 2, 1});
  binding.members = 2;
  binding.layout.dims = {{{18}, {0}, 16}, {{16, 4}, {0, 1}, 16}};
  binding.layout.order = StorageOrder::weight(16);
  return binding;
}

TEST(Packing, ViewsThenLaysOutAndPads) {
  Binding binding = getWeightBinding();
  std::vector<float> values(2 * 20 * 18);
  std::iota(values.begin(), values.end(), 1);
  HostTensor tensor = HostTensor::own(F32, {2, 20, 18}, values);
  PackedFile file = llvm::cantFail(pack(binding, tensor));

  std::vector<double> expected(2 * 2 * 32 * 16);
  for (int member = 0; member < 2; ++member)
    for (int r = 0; r < 18; ++r)
      for (int c = 0; c < 20; ++c)
        expected[(member * 2 + c / 16) * 512 + r / 16 * 256 + c % 16 * 16 +
                 r % 16] = values[(member * 20 + c) * 18 + r];
  EXPECT_EQ(getValues({F16, {2048}, file.bytes}), expected);

  std::vector<uint8_t> back(tensor.bytes.size());
  llvm::cantFail(unpack(binding, file.bytes, back));
  EXPECT_EQ(back, tensor.bytes.vec());
}

RC_GTEST_PROP(Packing, PutsEveryElementInItsPlaceAndTakesItBack, ()) {
  using namespace tile::test;
  Chain chain = *rc::gen::exec(
      [] { return pickChain(pickShapeOfSize(12 * pick(1, 10)), 3); });
  Shape shape = chain.getShape();
  Binding binding{.hostType = I32,
                  .view = chain.getView(),
                  .deviceType = pickOne({I32, I16, I8, I64})};
  if (shape.front() > 1 && pickRarely(3)) {
    binding.members = shape.front();
    shape.erase(shape.begin());
  }
  binding.layout = *rc::gen::exec([=] { return pickLayout(shape); });
  // Each element holds its position plus one, so padding is zero.
  std::vector<int32_t> values(getNumElements(chain.source));
  std::iota(values.begin(), values.end(), 1);
  PackedFile file =
      llvm::cantFail(pack(binding, HostTensor::own(I32, chain.source, values)));

  Positions viewed = readThrough(chain);
  std::vector<StoredShard> shards = getStoredShards(binding.layout);
  HostTensor packed{binding.deviceType,
                    {std::ssize(file.bytes) / getByteSize(binding.deviceType)},
                    file.bytes};
  int64_t next = 0, misplaced = 0;
  for (int64_t member = 0; member < binding.members; ++member)
    for (const StoredShard &shard : shards)
      for (int64_t position : shard.positions)
        misplaced +=
            packed.getInteger(next++) !=
            (position == kPadding
                 ? 0
                 : 1 + viewed[member * getNumElements(shape) + position]);
  RC_ASSERT(next == packed.size());
  RC_ASSERT(misplaced == 0);

  std::vector<int32_t> back(values.size());
  llvm::cantFail(
      unpack(binding, file.bytes,
             {reinterpret_cast<uint8_t *>(back.data()), 4 * back.size()}));
  for (int32_t &value : values)
    value = llvm::is_contained(viewed, value - 1) ? value : 0;
  RC_ASSERT(back == values);
}

TEST(Packing, SaturatesMasksAndFp8AndPadsViews) {
  Binding binding;
  binding.view = View({3}).slice({-1}, {4});
  binding.layout.dims = {{{4}, {0}, 1}};
  HostTensor tensor = vectorOf<float>(F32, {-3e38, INFINITY, 1});
  PackedFile file = llvm::cantFail(pack(binding, tensor));
  EXPECT_THAT(getValues({F16, {4}, file.bytes}),
              ElementsAre(0, -65504, INFINITY, 1));
  EXPECT_EQ(file.saturated, 1);

  binding.deviceType = F8;
  binding.fp8Scale = -4;
  file = llvm::cantFail(pack(binding, tensor));
  EXPECT_THAT(file.bytes, ElementsAre(0, 0xFF, 0x7F, 0x60));
  EXPECT_EQ(file.saturated, 2);
  EXPECT_THAT(llvm::cantFail(pack(binding, vectorOf<float>(F32, {1}))).bytes,
              ElementsAre(0, 0x60, 0x60, 0x60));
}

TEST(Packing, RefusesWhatOverflowsAndNoticesWhatVanishes) {
  Binding binding;
  binding.view = View({2});
  binding.layout.dims = {{{2}, {0}, 1}};
  auto packPair = [&](float second) {
    return pack(binding, vectorOf<float>(F32, {0, second}));
  };
  auto getError = [&](float second) {
    return llvm::toString(packPair(second).takeError());
  };
  EXPECT_EQ(getError(65519), "");
  EXPECT_EQ(getError(-1e9), "");
  EXPECT_THAT(getError(65520), HasSubstr("65520 at [1] does not fit f16"));
  EXPECT_THAT(getError(-1e8), HasSubstr("-100000000 at [1] does not fit f16"));
  EXPECT_THAT(getError(3e38), HasSubstr("does not fit f16"));

  EXPECT_TRUE(llvm::cantFail(packPair(1e-9)).vanished);
  EXPECT_FALSE(llvm::cantFail(packPair(1e-7)).vanished);
  EXPECT_FALSE(llvm::cantFail(packPair(0)).vanished);
}

TEST(RandomTensor, FollowsFanInBoundAndSeed) {
  TensorInfo weights{.name = "w", .shape = {200, 200}, .fanIn = 100};
  std::vector<double> values = getValues(makeRandomTensor(weights, 1));
  EXPECT_NEAR(
      std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
          values.size(),
      0.01, 0.0005);
  EXPECT_EQ(getValues(makeRandomTensor(weights, 1)), values);
  EXPECT_NE(getValues(makeRandomTensor(weights, 2)), values);

  values = getValues(
      makeRandomTensor({.type = I64, .shape = {500}, .indexBound = 7}, 1));
  EXPECT_EQ(*llvm::min_element(values), 0);
  EXPECT_EQ(*llvm::max_element(values), 6);
}

TEST(Comparison, MeasuresAndFails) {
  auto compare = [](std::vector<float> actual, std::vector<float> expected) {
    return compareTensors(vectorOf(F32, std::move(actual)),
                          vectorOf(F32, std::move(expected)));
  };
  Comparison near = compare({4, 3, INFINITY}, {3, 4, INFINITY});
  EXPECT_DOUBLE_EQ(near.relativeError, std::sqrt(2) / 5);
  EXPECT_DOUBLE_EQ(near.cosine, 0.96);
  EXPECT_EQ(llvm::toString(near.check(0.3)), "");
  EXPECT_THAT(llvm::toString(near.check(0.2)),
              HasSubstr("above the tolerance"));
  EXPECT_EQ(llvm::toString(compare({0}, {0}).check(0)), "");
  EXPECT_NE(llvm::toString(compare({1e-9}, {0}).check(1)), "");
  EXPECT_THAT(llvm::toString(compare({1, NAN}, {1, NAN}).check(1)),
              HasSubstr("nan at [1]"));
  EXPECT_EQ(compareTensors(vectorOf<int64_t>(I64, {INT64_MAX}),
                           vectorOf<int64_t>(I64, {INT64_MAX - 1}))
                .mismatches,
            1);
}

} // namespace
