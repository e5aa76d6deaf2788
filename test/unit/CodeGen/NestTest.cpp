//===- NestTest.cpp - Compiled nests against plain loops ------------------===//
//
// All values are small integers, so that sums are exact in any order.
//
//===----------------------------------------------------------------------===//

#include "RandomNest.h"
#include "TestCompiler.h"
#include "TestTile.h"

#include "tile/Target/Layout/FloatFormats.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace tile;
using namespace tile::test;
using planner::Computation;
using planner::Nest;
using planner::Walk;
using enum ScalarType;

using Numbers = std::vector<int64_t>;

static int64_t read(ScalarType type, const uint8_t *element) {
  if (isFloat(type)) {
    float value = 0;
    decodeFloats(type, element, value);
    return value;
  }
  uint64_t bits = 0;
  std::memcpy(&bits, element, getByteSize(type));
  return llvm::SignExtend64(bits, 8 * getByteSize(type));
}

static void write(ScalarType type, uint8_t *element, int64_t value) {
  if (isFloat(type))
    encodeFloats(type, static_cast<float>(value), element);
  else
    std::memcpy(element, &value, getByteSize(type));
}

namespace {
/// A computation's meaning.
struct Reference {
  /// From its arguments to its results. A table is passed as all the elements
  /// in its reach.
  std::function<Numbers(const Numbers &)> evaluate;
  Numbers initialValues = {};
  SmallVector<uint32_t, 2> scalars = {};
  /// Inputs lie between this and its negation.
  int64_t largest = 3;
};

class NestTest : public TestCompiler {
protected:
  void check(const Computation &computation, const Nest &nest,
             const Reference &reference);
  /// Checks so many random nests, times TILE_NEST_EFFORT if that is set.
  void checkRandom(const Computation &computation, const NestKind &kind,
                   const Reference &reference, int count = 25);

  std::mt19937 random{1};
};
} // namespace

static int64_t dot(ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), int64_t{0});
}

static void runPlainLoops(const Nest &nest, const Reference &reference,
                          Buffers &buffers) {
  int64_t rowPoints =
      getNumElements(ArrayRef(nest.extents).take_back(nest.numReductions));
  int64_t counted = nest.limit.value_or(rowPoints);
  auto isPerPoint = [&](const Walk &walk) {
    return llvm::any_of(ArrayRef(walk.strides).take_back(nest.numReductions),
                        [](int64_t stride) { return stride != 0; });
  };
  Numbers held;
  for (int64_t point = 0; point < getNumElements(nest.extents); ++point) {
    Index index = delinearize(point, nest.extents);
    auto getElement = [&](const Walk &walk, int64_t offset = 0) {
      return &buffers[walk.place.buffer]
                     [walk.place.offset + (dot(index, walk.strides) + offset) *
                                              getByteSize(walk.type)];
    };
    if (point % rowPoints >= counted) {
      for (const Walk &walk : nest.outputs)
        if (isPerPoint(walk))
          write(walk.type, getElement(walk), 0);
      continue;
    }

    Numbers arguments;
    for (const Walk &walk : nest.inputs)
      for (int64_t at = 0; at < std::max<int64_t>(walk.reach, 1); ++at)
        arguments.push_back(read(walk.type, getElement(walk, at)));
    for (const planner::Counter &counter : nest.counters)
      arguments.push_back(counter.start + dot(index, counter.steps));
    llvm::append_range(arguments,
                       point % rowPoints ? held : reference.initialValues);
    Numbers results = reference.evaluate(arguments);
    for (auto [walk, result] : llvm::zip(nest.outputs, results))
      if (isPerPoint(walk) || point % rowPoints == counted - 1)
        write(walk.type, getElement(walk), result);
    held.assign(results.begin() + nest.outputs.size(), results.end());
  }
}

void NestTest::check(const Computation &computation, const Nest &nest,
                     const Reference &reference) {
  SCOPED_TRACE(describe(nest));
  Buffers actual;
  for (const Walk &walk : llvm::concat<const Walk>(nest.outputs, nest.inputs)) {
    if (walk.place.buffer < std::ssize(actual))
      continue;
    int64_t end = getEnd(walk, nest.extents);
    std::vector<uint8_t> &buffer = actual.emplace_back(end + walk.slack, 0xFF);
    for (int64_t at = 0; at < end; at += getByteSize(walk.type)) {
      uint64_t bits = random();
      bits = bits << 32 | random();
      write(walk.type, &buffer[at],
            walk.type == I1
                ? bits % 2
                : bits % (2 * reference.largest + 1) - reference.largest);
    }
  }
  Buffers expected = actual;
  runPlainLoops(nest, reference, expected);
  planner::Calls calls = getCalls(computation, nest);
  ASSERT_TRUE(succeeded(compiler.getStatus()));
  ASSERT_NO_FATAL_FAILURE(runCalls(calls, actual));

  for (const Walk &walk : nest.outputs) {
    const uint8_t *got = actual[walk.place.buffer].data();
    const uint8_t *wanted = expected[walk.place.buffer].data();
    for (int64_t at = 0, end = getEnd(walk, nest.extents); at < end;
         at += getByteSize(walk.type))
      ASSERT_EQ(read(walk.type, got + at), read(walk.type, wanted + at))
          << "at byte " << at << " of buffer " << walk.place.buffer;
  }
}

void NestTest::checkRandom(const Computation &computation, const NestKind &kind,
                           const Reference &reference, int count) {
  if (const char *effort = std::getenv("TILE_NEST_EFFORT"))
    count *= std::stoi(effort);
  for (int trial = 0; trial < count && !HasFailure(); ++trial) {
    Nest nest = getRandomNest(kind, random);
    nest.scalars = reference.scalars;
    check(computation, nest, reference);
  }
}

static constexpr int64_t kAnyBits = INT64_MAX / 2;

static WalkKind perRow(ScalarType type) { return {type, /*isPerRow=*/true}; }

/// The name of `type` in MLIR, for all but FP8.
static StringRef getName(ScalarType type) {
  static constexpr StringRef kIntegers[] = {"i1", "i8", "i16", "i32", "i64"};
  return isFloat(type) ? stringifyScalarType(type)
                       : kIntegers[llvm::to_underlying(type)];
}

/// `text` with $ replaced by the name of `type`.
static std::string instantiate(StringRef text, ScalarType type) {
  return llvm::join(llvm::split(text, '$'), getName(type));
}

TEST_F(NestTest, Copies) {
  for (ScalarType type : {I8, I16, I32, I64})
    checkRandom(compiler.getCopy(type), {{{type}}, {{type}}},
                {.evaluate = std::identity(), .largest = kAnyBits});
}

TEST_F(NestTest, Transposes) {
  for (ScalarType type : {I8, I16, I32})
    for (auto [rows, columns] : {std::pair(24, 32), {2, 96}, {34, 20}, {7, 16}})
      check(compiler.getCopy(type),
            {.extents = {3, rows, columns},
             .outputs = {{type, {0}, {rows * columns, columns, 1}}},
             .inputs = {{type, {1}, {rows * columns, 1, rows}}}},
            {.evaluate = std::identity(), .largest = kAnyBits});
}

TEST_F(NestTest, Fills) {
  for (ScalarType type : {F8, F16, F32, I64})
    checkRandom(compiler.getZero(type), {{{type}}, {}},
                {[](const Numbers &) { return Numbers{0}; }}, 10);
}

static Numbers addSeed(const Numbers &x) {
  return {x[0] + x[1] + x[2], x[1] + x[2]};
}

TEST_F(NestTest, Sums) {
  for (ScalarType type : {F16, F32, I8, I64})
    checkRandom(compiler.getSum(type),
                {{perRow(type)}, {perRow(type), {type}}, 0, true},
                {addSeed, {0}});
}

// The drain of each sum leaves the bias for the next.
TEST_F(NestTest, AddsABiasToEachSum) {
  const Computation &sum = intern(R"(
    func.func @f(%bias: f16, %x: f16, %sum: f32 {mid.initial = 0.0 : f32})
        -> (f16, f32) {
      %wide = arith.extf %x fastmath<ninf> : f16 to f32
      %next = arith.addf %sum, %wide : f32
      %offset = arith.extf %bias fastmath<ninf> : f16 to f32
      %total = arith.addf %next, %offset : f32
      %y = arith.truncf %total fastmath<ninf> : f32 to f16
      return %y, %next : f16, f32
    })");
  for (int64_t columns : {4, 8, 16, 20, 56})
    check(sum,
          {.extents = {37, columns, 5},
           .numReductions = 1,
           .outputs = {{F16, {0}, {columns, 1, 0}}},
           .inputs = {{F16, {1}, {0, 1, 0}},
                      {F16, {2}, {columns, 1, 37 * columns}}}},
          {addSeed, {0}});
}

// A short row is written out, and its loads and stores share instructions.
TEST_F(NestTest, ScalesRows) {
  const Computation &scale = intern(R"(
    func.func @f(%factor: f16, %x: f16) -> f16 {
      %y = arith.mulf %factor, %x fastmath<ninf> : f16
      return %y : f16
    })");
  for (int64_t columns : {32, 100, 224, 228})
    for (int64_t pitch : {columns, columns + 12, int64_t{1024}})
      check(scale,
            {.extents = {19, columns},
             .outputs = {{F16, {0}, {pitch, 1}}},
             .inputs = {{F16, {1}, {1, 0}}, {F16, {2}, {columns + 4, 1}}},
             .mayConstrainBanks = true},
            {[](const Numbers &x) { return Numbers{x[0] * x[1]}; }});
}

TEST_F(NestTest, Merges) {
  auto merge = [](const Numbers &x) {
    return Numbers{x[0] | x[1] | x[2], x[1] | x[2]};
  };
  for (ScalarType type : {I8, I16, I64})
    checkRandom(compiler.getMerge(type),
                {{perRow(type)}, {perRow(type), {type}}, 0, true},
                {.evaluate = merge, .initialValues = {0}, .largest = kAnyBits},
                10);
}

TEST_F(NestTest, Quantizes) {
  checkRandom(compiler.getQuantize(-2), {{{F8}}, {{F16}}},
              {[](const Numbers &x) { return Numbers{4 * x[0]}; }});
}

TEST_F(NestTest, MapsFloats) {
  constexpr StringRef kText = R"(
    func.func @f(%x: $, %y: $, %z: $, %scale: $) -> $ {
      %scaled = arith.mulf %y, %scale fastmath<ninf> : $
      %product = arith.mulf %x, %scaled fastmath<ninf> : $
      %sum = arith.subf %product, %z fastmath<ninf> : $
      return %sum : $
    })";
  auto evaluate = [](const Numbers &x) {
    return Numbers{x[0] * x[1] * 2 - x[2]};
  };
  for (auto [type, two] : {std::pair{F16, 0x4000U}, {F32, 0x40000000U}})
    checkRandom(intern(instantiate(kText, type)),
                {{{type}}, {{type}, {type}, {type}}}, {evaluate, {}, {two}});
}

TEST_F(NestTest, MapsIntegersAndCounters) {
  constexpr StringRef kText = R"(
    func.func @f(%x: $, %y: f16, %flag: i1, %i: i32, %k: i32) -> ($, i1) {
      %zero = arith.constant 0.0 : f16
      %product = arith.muli %x, %x : $
      %chosen = arith.select %flag, %product, %x : $
      %positive = arith.cmpf ogt, %y, %zero : f16
      %late = arith.cmpi sgt, %i, %k : i32
      %either = arith.xori %positive, %late : i1
      return %chosen, %either : $, i1
    })";
  auto evaluate = [](const Numbers &x) {
    return Numbers{x[2] ? x[0] * x[0] : x[0], (x[1] > 0) != (x[3] > 5)};
  };
  for (ScalarType type : {I8, I16, I32, I64})
    checkRandom(intern(instantiate(kText, type)),
                {{{type}, {I1}}, {{type}, {F16}, {I1}}, 1},
                {.evaluate = evaluate, .scalars = {5}, .largest = 1 << 10}, 10);
}

TEST_F(NestTest, TakesEightOperands) {
  constexpr StringRef kText = R"(
    func.func @f(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32, %f: f32)
        -> (f32, f32) {
      %ab = arith.mulf %a, %b : f32
      %cd = arith.mulf %c, %d : f32
      %ef = arith.subf %e, %f : f32
      %x = arith.addf %ab, %cd : f32
      %y = arith.mulf %x, %ef : f32
      return %x, %y : f32, f32
    })";
  auto evaluate = [](const Numbers &x) {
    int64_t sum = x[0] * x[1] + x[2] * x[3];
    return Numbers{sum, sum * (x[4] - x[5])};
  };
  checkRandom(intern(kText), {{{F32}, {F32}}, std::vector(6, WalkKind{F32})},
              {evaluate}, 10);
}

static constexpr StringRef kWeights = R"(
  func.func @f(%x: f16, %offset: f32, %sum: f32 {mid.initial = 0.0 : f32})
      -> (f16, f32, f32) {
    %narrow = arith.truncf %offset fastmath<ninf> : f32 to f16
    %weight = arith.addf %narrow, %x fastmath<ninf> : f16
    %wide = arith.extf %weight fastmath<ninf> : f16 to f32
    %next = arith.addf %sum, %wide : f32
    %total = arith.subf %next, %offset : f32
    return %weight, %total, %next : f16, f32, f32
  })";

static Numbers weigh(const Numbers &x) {
  int64_t weight = x[0] + x[1];
  return {weight, x[2] + weight - x[1], x[2] + weight};
}

TEST_F(NestTest, StoresAtEachPointAndAfter) {
  checkRandom(intern(kWeights),
              {{{F16}, perRow(F32)}, {{F16}, perRow(F32)}, 0, true},
              {weigh, {0}}, 60);
}

TEST_F(NestTest, MasksTheLastPanel) {
  for (int64_t rows : {1, 2, 7})
    for (int64_t limit : {704, 729, 735})
      check(intern(kWeights),
            {.extents = {rows, 23, 2, 16},
             .numReductions = 3,
             .limit = limit,
             .outputs = {{F16, {0}, {32, 32 * rows, 16, 1}},
                         {F32, {1}, {1, 0, 0, 0}}},
             .inputs = {{F16, {2}, {16, 32 * rows, 16 * rows, 1}},
                        {F32, {3}, {1, 0, 0, 0}}}},
            {weigh, {0}});
}

TEST_F(NestTest, KeepsSeveralAccumulatorsAndTheirInitialValues) {
  constexpr StringRef kText = R"(
    func.func @f(%x: f16, %most: f16 {mid.initial = -2.0 : f16},
                 %squares: f32 {mid.initial = 7.0 : f32})
        -> (f16, f32, f16, f32) {
      %larger = arith.maximumf %x, %most : f16
      %wide = arith.extf %x fastmath<ninf> : f16 to f32
      %square = arith.mulf %wide, %wide : f32
      %sum = arith.addf %square, %squares : f32
      return %larger, %sum, %larger, %sum : f16, f32, f16, f32
    })";
  auto evaluate = [](const Numbers &x) {
    int64_t most = std::max(x[0], x[1]), sum = x[2] + x[0] * x[0];
    return Numbers{most, sum, most, sum};
  };
  checkRandom(intern(kText), {{perRow(F16), perRow(F32)}, {{F16}}, 0, true},
              {.evaluate = evaluate, .initialValues = {-2, 7}, .largest = 50},
              40);
}

TEST_F(NestTest, KeepsTheOrderOfARecurrence) {
  constexpr StringRef kText = R"(
    func.func @f(%x: i32, %i: i32, %hash: i32 {mid.initial = 1 : i32})
        -> (i16, i32) {
      %three = arith.constant 3 : i32
      %tripled = arith.muli %hash, %three : i32
      %term = arith.xori %x, %i : i32
      %next = arith.addi %tripled, %term : i32
      %low = arith.trunci %next : i32 to i16
      return %low, %next : i16, i32
    })";
  auto evaluate = [](const Numbers &x) {
    int32_t next = 3 * x[2] + (x[0] ^ x[1]);
    return Numbers{next, next};
  };
  checkRandom(intern(kText), {{perRow(I16)}, {{I32}}, 1, true},
              {evaluate, {1}});
}

TEST_F(NestTest, KeepsTheOrderOfAScan) {
  constexpr StringRef kText = R"(
    func.func @f(%x: f32, %sum: f32 {mid.initial = 0.0 : f32}) -> (f32, f32) {
      %next = arith.addf %sum, %x : f32
      return %next, %next : f32, f32
    })";
  checkRandom(intern(kText), {{{F32}}, {{F32}}, 0, true},
              {[](const Numbers &x) { return Numbers(2, x[0] + x[1]); }, {0}});
}

TEST_F(NestTest, LooksUpTables) {
  constexpr StringRef kText = R"(
    func.func @f(%table: memref<?x$>, %row: i32, %width: i32) -> $ {
      %magnitude = math.absi %row : i32
      %offset = arith.muli %magnitude, %width : i32
      %index = arith.index_cast %offset : i32 to index
      %found = memref.load %table[%index] : memref<?x$>
      return %found : $
    })";
  for (auto [type, width] :
       {std::pair{F16, 4U}, {F16, 1U}, {I8, 2U}, {I64, 3U}}) {
    auto evaluate = [width](const Numbers &x) {
      return Numbers{x[std::abs(x.back()) * width]};
    };
    checkRandom(intern(instantiate(kText, type)),
                {{{type}}, {{type, false, width}, {I32}}},
                {evaluate, {}, {width}}, 15);
  }
}

TEST_F(NestTest, SumsInPlace) {
  for (int64_t elements : {5, 576, 1001})
    check(compiler.getSum(F16),
          {.extents = {elements, 15},
           .numReductions = 1,
           .outputs = {{F16, {0}, {1, 0}}},
           .inputs = {{F16, {0}, {1, 0}}, {F16, {1}, {1, 1008}}},
           .mayConstrainBanks = true},
          {addSeed, {0}});
}

TEST_F(NestTest, RunsMoreTripsThanTheHardwareCounts) {
  constexpr StringRef kText = R"(
    func.func @f(%i: i32, %last: i32 {mid.initial = 0 : i32}) -> (i32, i32) {
      %next = arith.subi %i, %last : i32
      return %next, %next : i32, i32
    })";
  for (int64_t trips : {65'535, 65'536, 65'537, 100'001})
    check(intern(kText),
          {.extents = {trips},
           .numReductions = 1,
           .outputs = {{I32, {0}, {0}}},
           .counters = {{1, {3}}}},
          {[](const Numbers &x) { return Numbers(2, x[0] - x[1]); }, {0}});
}
