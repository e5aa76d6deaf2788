//===- NumberKernels.cpp - Names kernels by their first use ---------------===//

#include "tile/Dialect/Exchange/Transforms/NumberKernels.h"

#include "tile/Dialect/Exchange/IR/ExchangeOps.h"
#include "tile/Dialect/Exchange/Transforms/Passes.h"
#include "tile/Dialect/Worker/IR/WorkerOps.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace tile::exchange {
#define GEN_PASS_DEF_EXCHANGENUMBERKERNELSPASS
#include "tile/Dialect/Exchange/Transforms/Passes.h.inc"
} // namespace tile::exchange

using namespace mlir;
using namespace tile;
using namespace tile::exchange;

void exchange::numberKernels(ModuleOp module) {
  SymbolTable table(module);
  llvm::MapVector<Attribute, worker::KernelOp> kernels;
  module.walk([&](CallOp call) {
    for (auto symbol : call.getKernels().getAsRange<FlatSymbolRefAttr>())
      kernels[symbol] = table.lookup<worker::KernelOp>(symbol.getAttr());
  });

  // All leave the table first, so that no new name meets an old one.
  for (worker::KernelOp kernel : llvm::make_second_range(kernels)) {
    table.remove(kernel);
    kernel->remove();
  }
  Block::iterator front = module.getBody()->begin();
  llvm::StringMap<int> countOfLabel;
  for (worker::KernelOp kernel : llvm::make_second_range(kernels)) {
    StringRef label = kernel.getLabel();
    kernel.setSymName((label + "_" + Twine(countOfLabel[label]++)).str());
    table.insert(kernel, front);
  }

  auto rename = [&](Attribute old) -> Attribute {
    return FlatSymbolRefAttr::get(kernels[old].getSymNameAttr());
  };
  module.walk([&](CallOp call) {
    call.setKernelsAttr(ArrayAttr::get(
        module.getContext(), llvm::map_to_vector(call.getKernels(), rename)));
  });
}

namespace {
struct NumberKernelsPass
    : exchange::impl::ExchangeNumberKernelsPassBase<NumberKernelsPass> {
  void runOnOperation() override { numberKernels(getOperation()); }
};
} // namespace
