//===- EvaluatorTest.cpp - Calibration's evaluator against upstream MLIR --===//

#include "Dialect/Mid/Transforms/Precision/FP8/Evaluator.h"

#include "tile/HostData/Comparison.h"
#include "tile/Pipelines/CompilePipeline.h"
#include "tile/Reference/Reference.h"
#include "tile/Registration/Registration.h"
#include "tile/Runtime/InputSources.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

#include <gmock/gmock.h>

#include <set>

using namespace mlir;
using namespace tile;

static constexpr char kModel[] = R"(
  !x = tensor<1x6x16xf32>
  !w = tensor<1x16x16xf32>
  !row = tensor<1x1x16xf32>
  !column = tensor<1x6x1xf32>
  !one = tensor<1x1x1xf32>
  !shift = tensor<1xi8>
  !zero = tensor<1xf32>
  func.func private @layer(%x: !x, %w: !w, %gain: !row) -> !x {
    %s = arith.constant dense<0> : !shift
    %z = arith.constant dense<0.0> : !zero
    %share = arith.constant dense<0.0625> : !one
    %epsilon = arith.constant dense<0.25> : !one
    %sum = tosa.reduce_sum %x {axis = 2 : i32} : (!x) -> !column
    %mean = tosa.mul %sum, %share, %s : (!column, !one, !shift) -> !column
    %centred = tosa.sub %x, %mean : (!x, !column) -> !x
    %square = arith.mulf %centred, %centred : !x
    %squares = tosa.reduce_sum %square {axis = 2 : i32} : (!x) -> !column
    %variance = tosa.mul %squares, %share, %s : (!column, !one, !shift) -> !column
    %safe = tosa.add %variance, %epsilon : (!column, !one) -> !column
    %inverse = math.rsqrt %safe : !column
    %unit = tosa.mul %centred, %inverse, %s : (!x, !column, !shift) -> !x
    %scaled = tosa.mul %unit, %gain, %s : (!x, !row, !shift) -> !x
    %normal = tosa.add %scaled, %gain : (!x, !row) -> !x
    %h = tosa.matmul %normal, %w, %z, %z : (!x, !w, !zero, !zero) -> !x

    %half = arith.constant dense<0.5> : !x
    %root = arith.constant dense<0.70710678> : !x
    %ones = arith.constant dense<1.0> : !x
    %0 = arith.mulf %h, %root : !x
    %1 = math.erf %0 : !x
    %2 = arith.addf %1, %ones : !x
    %3 = arith.mulf %h, %half : !x
    %gelu = arith.mulf %2, %3 : !x
    %soft = linalg.softmax dimension(2) ins(%gelu : !x) outs(%x : !x) -> !x
    %mixed = tosa.matmul %soft, %w, %z, %z : (!x, !w, !zero, !zero) -> !x
    %y = arith.addf %mixed, %gelu : !x
    return %y : !x
  }
  func.func @main(%indices: tensor<1x6xi32>, %table: !w,
                  %w0: !w {mid.parameter}, %g0: !row {mid.parameter},
                  %w1: !w {mid.parameter}, %g1: !row {mid.parameter}) -> !column {
    %rows = tosa.gather %table, %indices : (!w, tensor<1x6xi32>) -> !x
    %x = math.cos %rows : !x
    %0 = call @layer(%x, %w0, %g0) : (!x, !w, !row) -> !x
    %1 = call @layer(%0, %w1, %g1) : (!x, !w, !row) -> !x
    %2 = math.sin %1 : !x
    %y = tosa.reduce_sum %2 {axis = 2 : i32} : (!x) -> !column
    return %y : !column
  })";

TEST(Evaluator, AgreesWithUpstreamOnEveryOp) {
  DialectRegistry registry;
  registerUpstreamDialects(registry);
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  auto model = parseSourceString<ModuleOp>(kModel, &context);
  ASSERT_TRUE(model);
  OwningOpRef<ModuleOp> imported = model->clone();
  PassManager passes(&context);
  buildImportPipeline(passes, {.precision = Precision::F16});
  ASSERT_TRUE(succeeded(passes.run(*imported)));
  func::FuncOp function = *imported->getOps<func::FuncOp>().begin();
  ASSERT_TRUE(succeeded(mid::verifyEvaluable(function)));
  std::set<std::string> names;
  function.walk(
      [&](Operation *op) { names.insert(op->getName().stripDialect().str()); });
  EXPECT_THAT(names, testing::IsSupersetOf(
                         {"add", "cast", "gather", "gelu", "gemm", "layernorm",
                          "map", "reduce", "repeat", "softmax_divide",
                          "softmax_exp", "stack", "view"}));

  mid::ValueTensors inputs;
  ReferenceInputs given;
  for (BlockArgument argument : function.getArguments()) {
    HostTensor form = mid::describeValue(argument);
    TensorInfo info{"", argument.getArgNumber(), form.type, form.shape};
    info.indexBound = 16;
    info.fanIn = 4;
    inputs[argument] = given.arguments[*info.position] =
        makeRandomTensor(info, 1);
  }
  Comparison comparison =
      compareTensors(mid::evaluate(function, inputs).front(),
                     llvm::cantFail(evaluateReference(*model, given)).front());
  EXPECT_EQ(llvm::toString(comparison.check(0.003)), "");
}
