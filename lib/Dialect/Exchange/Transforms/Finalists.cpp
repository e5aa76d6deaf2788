//===- Finalists.cpp - Keeps track of finalists, and picks the winner -----===//

#include "Finalists.h"

#include "tile/Dialect/Exchange/Transforms/Passes.h"

namespace tile::exchange {
#define GEN_PASS_DEF_EXCHANGEPICKWINNERPASS
#include "tile/Dialect/Exchange/Transforms/Passes.h.inc"
} // namespace tile::exchange

using namespace mlir;
using namespace tile;
using namespace tile::exchange;

FailureOr<std::vector<FunctionProgram>>
exchange::getFinalists(ModuleOp module, FunctionProgram::Stage stage) {
  std::vector<FunctionProgram> finalists;
  for (auto function : module.getOps<func::FuncOp>()) {
    FailureOr<FunctionProgram> program = FunctionProgram::get(function, stage);
    if (failed(program))
      return failure();
    finalists.push_back(std::move(*program));
  }
  if (finalists.empty())
    return emitError(module.getLoc(), "the module has no function");
  return finalists;
}

Attribute exchange::getPlan(func::FuncOp function) {
  return function->getAttr(mid::MidDialect::PlanAttrHelper::getNameStr());
}

bool exchange::hasMapping(func::FuncOp function) {
  return function->hasAttr(ExchangeDialect::MappingAttrHelper::getNameStr());
}

static void record(func::FuncOp function, bool fits, int64_t scheduled,
                   bool won) {
  MLIRContext *context = function.getContext();
  auto modelled =
      ExchangeDialect::ModelledCyclesAttrHelper(context).getAttr(function);
  ExchangeDialect::FinalistsAttrHelper helper(context);
  SmallVector<Attribute> records;
  if (ArrayAttr earlier = helper.getAttr(function->getParentOp()))
    llvm::append_range(records, earlier);
  records.push_back(
      FinalistAttr::get(context, getPlan(function), hasMapping(function), fits,
                        modelled ? modelled.getInt() : 0, scheduled, won));
  helper.setAttr(function->getParentOp(), ArrayAttr::get(context, records));
}

void exchange::dropUnfitFinalist(const FunctionProgram &program) {
  record(program.function, /*fits=*/false, /*scheduled=*/0, /*won=*/false);
  program.function->erase();
}

static void eraseUnusedKernels(ModuleOp module) {
  llvm::DenseSet<StringAttr> used;
  module.walk([&](exchange::CallOp call) {
    for (auto symbol : call.getKernels().getAsRange<FlatSymbolRefAttr>())
      used.insert(symbol.getAttr());
  });
  for (auto kernel :
       llvm::make_early_inc_range(module.getOps<worker::KernelOp>()))
    if (!used.contains(kernel.getSymNameAttr()))
      kernel.erase();
}

namespace {
struct PickWinnerPass
    : exchange::impl::ExchangePickWinnerPassBase<PickWinnerPass> {
  void runOnOperation() override {
    auto finalists =
        getFinalists(getOperation(), FunctionProgram::Stage::Placed);
    if (failed(finalists))
      return signalPassFailure();
    auto cycles =
        llvm::map_to_vector(*finalists, [](const FunctionProgram &program) {
          return program.isScheduled() ? program.getMeanCycles() : 0;
        });
    auto *best = std::ranges::min_element(
        cycles, {}, [](int64_t count) { return count ? count : INT64_MAX; });
    if (*best == 0) {
      emitError(getOperation().getLoc(),
                "no function is scheduled; run exchange-schedule");
      return signalPassFailure();
    }
    for (auto [program, count] : llvm::zip(*finalists, cycles)) {
      bool won = &count == best;
      record(program.function, /*fits=*/true, count, won);
      if (!won)
        program.function.erase();
    }
    eraseUnusedKernels(getOperation());
  }
};
} // namespace
