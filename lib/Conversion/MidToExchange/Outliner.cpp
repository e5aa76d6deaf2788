//===- Outliner.cpp - Gives each called kernel a symbol -------------------===//

#include "Outliner.h"

#include "tile/Dialect/Exchange/Transforms/NumberKernels.h"
#include "tile/Dialect/Worker/IR/WorkerOps.h"

using namespace mlir;
using namespace tile;

FlatSymbolRefAttr Outliner::getSymbol(const CompiledKernel *kernel) {
  std::lock_guard lock(mutex);
  FlatSymbolRefAttr &symbol = symbols[kernel];
  if (!symbol)
    symbol = FlatSymbolRefAttr::get(StringAttr::get(
        module.getContext(), "<outlined " + Twine(symbols.size()) + ">"));
  return symbol;
}

void Outliner::finish() {
  for (auto [kernel, symbol] : symbols) {
    worker::KernelOp copy = compiler.getSource(kernel).clone();
    copy.setSymNameAttr(symbol.getAttr());
    module.push_back(copy);
  }
  exchange::numberKernels(module);
}
