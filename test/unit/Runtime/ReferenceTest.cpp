//===- ReferenceTest.cpp - The F32 run through upstream MLIR --------------===//

#include "tile/Reference/Reference.h"

#include "tile/HostData/Comparison.h"
#include "tile/Runtime/InputSources.h"
#include "tile/Support/File.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/FormatVariadic.h"

#include <gmock/gmock.h>

using namespace tile;
using enum ScalarType;
using testing::HasSubstr;

namespace {

llvm::Expected<std::vector<HostTensor>>
evaluate(StringRef text, const ReferenceInputs &inputs) {
  llvm::SmallString<128> path;
  EXPECT_FALSE(llvm::sys::fs::createTemporaryFile("model", "mlir", path));
  llvm::FileRemover remover(path);
  llvm::cantFail(writeFile(path, [&](llvm::raw_ostream &os) { os << text; }));
  return evaluateReferenceFile(path, inputs);
}

template <typename T>
void expectValues(const HostTensor &actual, ScalarType type,
                  std::vector<T> expected) {
  ASSERT_EQ(actual.type, type);
  HostTensor reference =
      HostTensor::own(type, actual.shape, std::move(expected));
  EXPECT_EQ(llvm::toString(compareTensors(actual, reference).check(1e-6)), "");
}

TEST(Reference, CarriesValuesThroughALongModel) {
  // A flag, an index, a tensor and one of dynamic shape outlive many ops.
  std::string text = R"(
    func.func @main(%v0: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
      %zero = arith.constant 0 : index
      %one = arith.constant dense<1> : tensor<2xi32>
      %first = tensor.extract %v0[%zero] : tensor<2xi32>
      %index = arith.index_cast %first : i32 to index
      %flags = arith.cmpi eq, %v0, %one : tensor<2xi32>
      %tail = tensor.extract_slice %v0[%index] [%index] [1]
          : tensor<2xi32> to tensor<?xi32>
  )";
  constexpr int kSteps = 500;
  for (int i = 1; i <= kSteps; ++i) {
    text += llvm::formatv("%v{0} = arith.addi %v{1}, %v0 : tensor<2xi32>\n", i,
                          i - 1);
    if (i == 200)
      text += R"(%mixed = tensor.insert_slice %tail into %v200[0] [%index] [1]
                     : tensor<?xi32> into tensor<2xi32>
              )";
  }
  text += R"(
      %chosen = arith.select %flags, %v500, %v3 : tensor<2xi1>, tensor<2xi32>
      %last = tensor.extract %v500[%index] : tensor<2xi32>
      %both = tensor.insert %last into %mixed[%index] : tensor<2xi32>
      return %chosen, %both : tensor<2xi32>, tensor<2xi32>
    })";
  HostTensor start = HostTensor::own<int32_t>(I32, {2}, {1, 3});
  auto results = llvm::cantFail(evaluate(text, {.arguments = {{0, start}}}));
  expectValues<int32_t>(results[0], I32, {501, 12});
  expectValues<int32_t>(results[1], I32, {3, 1503});
}

TEST(Reference, TilesBothOrientationsOfAProductInF32) {
  constexpr int kRows = 30, kInner = 70, kColumns = 530;
  HostTensor a = makeRandomTensor({"a", 0, F16, {kRows, kInner}}, 1);
  HostTensor b = makeRandomTensor({"b", 1, F16, {kInner, kColumns}}, 1);
  auto results = llvm::cantFail(evaluate(R"(
    !a = tensor<30x70xf16>
    !b = tensor<70x530xf16>
    !t = tensor<530x70xf16>
    !y = tensor<30x530xf16>
    func.func @main(%a: !a, %b: !b {mid.parameter}) -> (!y, !y) {
      %zero = arith.constant dense<0.0> : !y
      %y = linalg.matmul ins(%a, %b : !a, !b) outs(%zero : !y) -> !y
      %t = tosa.transpose %b {perms = array<i32: 1, 0>} : (!b) -> !t
      %z = linalg.contract indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
          affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
          ins(%a, %t : !a, !t) outs(%zero : !y) -> !y
      return %y, %z : !y, !y
    })",
                                         {.arguments = {{0, a}, {1, b}}}));
  std::vector<float> expected(kRows * kColumns);
  for (int i = 0; i < kRows * kColumns; ++i)
    for (int k = 0; k < kInner; ++k)
      expected[i] += a.getReal(i / kColumns * kInner + k) *
                     b.getReal(k * kColumns + i % kColumns);
  expectValues(results[0], F32, expected);
  expectValues(results[1], F32, expected);
}

TEST(Reference, NamesConstantsBeforeInlining) {
  ReferenceInputs inputs;
  inputs.constants["const0"] = HostTensor::own<float>(F32, {2}, {1, 2});
  inputs.constants["const1"] = HostTensor::own<float>(F32, {2}, {30, 50});
  inputs.constants["named"] = HostTensor::own<double>(F64, {2}, {100, 200});
  auto results = llvm::cantFail(evaluate(R"(
    !t = tensor<2xbf16>
    func.func private @get() -> !t {
      %first = arith.constant dense_resource<__elided__> : !t
      return %first : !t
    }
    func.func @free() -> !t {
      %named = arith.constant dense_resource<named> : !t
      %second = arith.constant dense_resource<__elided__> : !t
      %blob = arith.constant dense_resource<blob> : !t
      %first = call @get() : () -> !t
      %0 = arith.subf %second, %first : !t
      %1 = arith.addf %0, %named : !t
      %2 = arith.mulf %1, %blob : !t
      return %2 : !t
    }
    {-# dialect_resources: {builtin: {blob: "0x02000000803F4040"}} #-})",
                                         inputs));
  expectValues<float>(results[0], F32, {129, 744});
}

TEST(Reference, RoundsABf16SumThatAnotherSumReads) {
  HostTensor x = HostTensor::own<float>(F32, {2, 2}, {256, 1, -255, -1});
  auto results = llvm::cantFail(evaluate(R"(
    func.func @main(%x: tensor<2x2xbf16>) -> tensor<bf16> {
      %zeros = arith.constant dense<0.0> : tensor<2xbf16>
      %zero = arith.constant dense<0.0> : tensor<bf16>
      %rows = linalg.reduce {arith.addf} ins(%x : tensor<2x2xbf16>)
          outs(%zeros : tensor<2xbf16>) dimensions = [1]
      %all = linalg.reduce {arith.addf} ins(%rows : tensor<2xbf16>)
          outs(%zero : tensor<bf16>) dimensions = [0]
      return %all : tensor<bf16>
    })",
                                         {.arguments = {{0, x}}}));
  // The first row's 257 becomes 256.
  expectValues<float>(results[0], F32, {0});
}

TEST(Reference, SurvivesUndefinedOperations) {
  HostTensor x = HostTensor::own<int32_t>(I32, {3}, {1 << 30, 0, 1});
  auto results = llvm::cantFail(evaluate(R"(
    #id = affine_map<(i) -> (i)>
    !t = tensor<3xi32>
    func.func @main(%x: !t) -> !t {
      %y = linalg.generic {indexing_maps = [#id, #id],
          iterator_types = ["parallel"]} ins(%x : !t) outs(%x : !t) {
      ^bb0(%value: i32, %unused: i32):
        %false = arith.constant false
        cf.assert %false, "never"
        %index = arith.index_cast %value : i32 to index
        %element = tensor.extract %x[%index] : !t
        %quotient = arith.divsi %element, %value : i32
        linalg.yield %quotient : i32
      } -> !t
      return %y : !t
    })",
                                         {.arguments = {{0, x}}}));
  expectValues<int32_t>(results[0], I32, {0, 1 << 30, 0});
}

TEST(Reference, SaysWhatItCannotRun) {
  auto explain = [](StringRef text, const ReferenceInputs &inputs = {}) {
    return llvm::toString(evaluate(text, inputs).takeError());
  };
  StringRef two = "func.func @a() { return } func.func @b() { return }";
  EXPECT_THAT(explain("func.func @a("), HasSubstr(".mlir:1:"));
  EXPECT_THAT(explain(two), HasSubstr("several functions"));
  EXPECT_EQ(explain(two, {.entry = "b"}), "");
  EXPECT_THAT(explain(two, {.entry = "c"}), HasSubstr("no function @c"));
  EXPECT_THAT(explain("func.func @a(%x: tensor<?xf32>) { return }"),
              HasSubstr("tensor<?xf32> is not supported"));
  EXPECT_THAT(explain("func.func private @exit() "
                      "func.func @a() { call @exit() : () -> () return }"),
              HasSubstr("@exit cannot be inlined"));
}

} // namespace
