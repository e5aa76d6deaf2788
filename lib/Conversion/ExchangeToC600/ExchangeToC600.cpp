//===- ExchangeToC600.cpp - From exchange to c600 -------------------------===//

#include "tile/Conversion/ExchangeToC600/ExchangeToC600.h"

#include "Lowering.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidRecipeOps.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTEXCHANGETOC600PASS
#include "tile/Conversion/ExchangeToC600/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;
using namespace tile::c600;

static LogicalResult convert(ModuleOp module) {
  Block &body = *module.getBody();
  auto functions = module.getOps<func::FuncOp>();
  if (!llvm::hasSingleElement(functions) ||
      !llvm::all_of(llvm::make_pointer_range(body),
                    llvm::IsaPred<func::FuncOp, worker::KernelOp, mid::RecipeOp,
                                  mid::PassesOp, mid::EntryPointOp>))
    return emitError(
        module.getLoc(),
        "expected a module with exactly one function, and its kernels");
  FailureOr<FunctionProgram> source = FunctionProgram::get(
      *functions.begin(), FunctionProgram::Stage::Scheduled);
  if (failed(source) || failed(source->verifyPlacement()))
    return failure();

  auto builder = OpBuilder::atBlockEnd(&body);
  createBindings(builder, *source);
  SmallVector<PhaseOp> phases = createDebugInfo(builder, *source);
  if (failed(createTiles(builder, *source, phases)))
    return failure();
  source->function.erase();
  return success();
}

namespace {
struct ConvertExchangeToC600Pass
    : tile::impl::ConvertExchangeToC600PassBase<ConvertExchangeToC600Pass> {
  void runOnOperation() override {
    if (failed(convert(getOperation())))
      signalPassFailure();
  }
};
} // namespace
