// Builds gelu(x @ w) from mid ops, compiles it, and writes layer.ipuexe.

#include "tile/Conversion/C600ToPackage/C600ToPackage.h"
#include "tile/Dialect/Mid/IR/MidOps.h"
#include "tile/Pipelines/Compiler.h"
#include "tile/Registration/Registration.h"
#include "tile/Support/File.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
namespace mid = tile::mid;

static OwningOpRef<ModuleOp> buildLayer(MLIRContext &context) {
  ImplicitLocOpBuilder builder(UnknownLoc::get(&context), &context);
  auto matrix = [&](int64_t rows, int64_t columns) -> Type {
    return RankedTensorType::get({rows, columns}, builder.getF16Type());
  };
  Type input = matrix(16, 64), weight = matrix(64, 32), result = matrix(16, 32);

  OwningOpRef<ModuleOp> module = ModuleOp::create(builder.getLoc());
  builder.setInsertionPointToEnd(module->getBody());
  auto function = func::FuncOp::create(
      builder, "layer", builder.getFunctionType({input, weight}, result));
  function.setArgAttr(1, "mid.parameter", builder.getUnitAttr());
  builder.setInsertionPointToEnd(function.addEntryBlock());
  Value product =
      mid::GemmOp::create(builder, result, function.getArgument(0),
                          function.getArgument(1), /*fp8_scale=*/nullptr);
  Value activation = mid::GeluOp::create(
      builder, result, product, /*bias=*/nullptr, /*fp8_scale=*/nullptr);
  func::ReturnOp::create(builder, activation);
  return module;
}

int main() {
  DialectRegistry registry;
  tile::registerDialects(registry);
  MLIRContext context(registry);
  context.loadDialect<func::FuncDialect, mid::MidDialect>();
  OwningOpRef<ModuleOp> module = buildLayer(context);

  tile::CompileOptions options;
  options.plan.planner.tiles = 16;
  FailureOr<tile::Compilation> compilation = tile::compile(*module, options);
  if (failed(compilation))
    return 1;
  compilation->report.printSummary(llvm::outs());

  FailureOr<tile::Package> package = tile::c600::translateToPackage(*module);
  if (failed(package))
    return 1;
  llvm::ExitOnError()(tile::writeFile(
      "layer.ipuexe", [&](raw_ostream &os) { writePackage(*package, os); }));
  return 0;
}
