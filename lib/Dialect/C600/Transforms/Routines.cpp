//===- Routines.cpp - The code that tiles link ----------------------------===//

#include "Routines.h"

#include "tile/Dialect/Worker/IR/Assembler.h"
#include "tile/Target/Supervisor/Runtime.h"

using namespace mlir;
using namespace tile;
using namespace tile::c600;
using supervisor::Runtime;

LogicalResult Routines::takeFrom(ModuleOp module) {
  SmallVector<ProgramOp> programs;
  for (TileOp tile : module.getOps<TileOp>())
    llvm::append_range(programs, tile.getOps<ProgramOp>());
  DenseSet<Attribute> used;
  for (ProgramOp program : programs)
    used.insert_range(program.getSymbols());

  OpBuilder builder(module.getContext());
  for (auto op :
       llvm::make_early_inc_range(module.getOps<worker::KernelOp>())) {
    if (auto symbol = FlatSymbolRefAttr::get(op); used.contains(symbol)) {
      FailureOr<CompiledKernel> kernel = worker::assemble(op);
      if (failed(kernel))
        return failure();
      kernels.try_emplace(symbol, std::move(*kernel));
      builder.setInsertionPoint(op);
      RoutineOp::create(builder, op.getLoc(), op.getSymNameAttr(),
                        op.getLabelAttr());
    }
    op.erase();
  }
  if (programs.empty())
    return success();

  builder.setInsertionPoint(programs.front().getParentOp());
  IdleCodeOp::create(builder, module.getLoc(), Runtime::buildIdleImage());

  SymbolTable symbols(module);
  Block::iterator first = module.getBody()->begin();
  builder.clearInsertionPoint();
  for (const supervisor::Routine *routine : Runtime::get().getRoutines()) {
    auto op = RoutineOp::create(builder, module.getLoc(),
                                RoutineInfo{routine->symbol.str(), {}});
    runtimeSymbols.push_back(FlatSymbolRefAttr::get(symbols.insert(op, first)));
  }
  return success();
}

Shared<Words> Routines::share(Words words) {
  Shared<Words> shared = std::move(words);
  std::scoped_lock lock(mutex);
  return linked.try_emplace(*shared, shared).first->second;
}

void Routines::linkKernel(ImplicitLocOpBuilder &builder,
                          FlatSymbolRefAttr symbol, uint32_t address) {
  const CompiledKernel &kernel = getKernel(symbol);
  Words words = kernel.code;
  for (Relocation relocation : kernel.relocations)
    words[relocation.word] += address >> relocation.shift;
  CodeOp::create(builder, symbol, address, share(std::move(words)));
}

void Routines::linkRuntime(ImplicitLocOpBuilder &builder, uint32_t hostProgram,
                           uint32_t resume) {
  Runtime runtime(hostProgram, resume);
  for (auto [symbol, routine] :
       llvm::zip_equal(runtimeSymbols, runtime.getRoutines()))
    CodeOp::create(builder, symbol, routine->address, share(routine->words));
}
