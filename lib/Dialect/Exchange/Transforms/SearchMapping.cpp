//===- SearchMapping.cpp - Ranks finalists, and adds challengers ----------===//

#include "Finalists.h"

#include "tile/Dialect/Exchange/Transforms/Passes.h"
#include "tile/Placement/MappingSearch.h"
#include "tile/Placement/ResourceModel.h"
#include "tile/Target/Supervisor/HostRows.h"

namespace tile::exchange {
#define GEN_PASS_DEF_EXCHANGESEARCHMAPPINGPASS
#include "tile/Dialect/Exchange/Transforms/Passes.h.inc"
} // namespace tile::exchange

using namespace mlir;
using namespace tile;
using namespace tile::exchange;

static void setMapping(FunctionProgram &program, TileMapping mapping) {
  MLIRContext *context = program.function.getContext();
  ExchangeDialect::MappingAttrHelper(context).setAttr(
      program.function, DenseI32ArrayAttr::get(context, mapping));
  program.mapping = std::move(mapping);
  dropSchedules(program);
}

static int64_t setModelledCycles(const FunctionProgram &program) {
  int64_t cycles = getModelledCycles(program);
  Builder builder(program.function->getContext());
  ExchangeDialect::ModelledCyclesAttrHelper(builder.getContext())
      .setAttr(program.function, builder.getI64IntegerAttr(cycles));
  return cycles;
}

/// Puts a copy of the function, with `mapping`, at the end of the module.
static void addChallenger(SymbolTable &symbols, func::FuncOp function,
                          TileMapping mapping) {
  func::FuncOp copy = function.clone();
  copy.setName((function.getName() + ".mapped").str());
  symbols.insert(copy);
  FunctionProgram challenger =
      *FunctionProgram::get(copy, FunctionProgram::Stage::Placed);
  setMapping(challenger, std::move(mapping));
  setModelledCycles(challenger);
}

namespace {
struct SearchMappingPass
    : exchange::impl::ExchangeSearchMappingPassBase<SearchMappingPass> {
  using Base::Base;

  LogicalResult applyFixedMapping(MutableArrayRef<FunctionProgram> programs) {
    // Tiles that were added only for the host's sake stay where they are.
    SmallVector<int64_t> whole(*mapping);
    int numTiles = programs.front().numTiles;
    if (std::ssize(whole) < numTiles &&
        host::includeOwners(whole.size()) == numTiles)
      llvm::append_range(whole, llvm::seq<int64_t>(whole.size(), numTiles));
    if (llvm::Error error = verifyMapping(whole, numTiles))
      return emitError(getOperation().getLoc())
             << "the tile mapping " << llvm::toString(std::move(error));
    for (FunctionProgram &program : programs)
      setMapping(program, TileMapping(whole.begin(), whole.end()));
    return success();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto programs = getFinalists(module, FunctionProgram::Stage::Placed);
    if (failed(programs) ||
        (!mapping.empty() && failed(applyFixedMapping(*programs))))
      return signalPassFailure();

    SmallVector<std::pair<int64_t, size_t>> ranking;
    for (auto [index, program] : llvm::enumerate(*programs))
      ranking.emplace_back(setModelledCycles(program), index);
    llvm::sort(ranking);

    SymbolTable symbols(module);
    for (auto [rank, index] :
         llvm::enumerate(llvm::make_second_range(ranking))) {
      FunctionProgram &program = (*programs)[index];
      program.function->moveBefore(module.getBody(), module.getBody()->end());
      if (rank >= finalists || hasMapping(program.function))
        continue;
      if (challengers > 0)
        for (TileMapping &candidate : getBestMappings(program, challengers))
          addChallenger(symbols, program.function, std::move(candidate));
      else if (std::optional<TileMapping> better = searchMapping(program))
        addChallenger(symbols, program.function, std::move(*better));
    }
  }
};
} // namespace
