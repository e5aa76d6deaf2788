//===- KernelListing.cpp - A build's kernels as assembly ------------------===//

#include "tile/Pipelines/KernelListing.h"

#include "tile/Dialect/Exchange/IR/ExchangeOps.h"
#include "tile/Dialect/Worker/IR/Assembler.h"
#include "tile/Target/ISA/Listing.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tile;

/// The calls of one kernel, by the op of the model that they are for.
using Callers = llvm::MapVector<Location, SmallVector<const CallGroup *>>;

static void printCaller(Location location, ArrayRef<const CallGroup *> calls,
                        const CompiledKernel &kernel, raw_ostream &os) {
  os << "//";
  if (auto line = location->findInstanceOf<FileLineColLoc>())
    os << ' ' << line.getFilename().getValue() << ':' << line.getLine() << ':';
  if (auto op = dyn_cast<NameLoc>(location))
    os << ' ' << op.getName().getValue() << ':';
  int64_t longest = 0;
  for (const CallGroup *call : calls)
    longest = std::max(longest, kernel.cycles.evaluate(call->work));
  os << " up to " << longest << " cycles a call\n";
}

LogicalResult tile::printKernels(ModuleOp module, raw_ostream &os) {
  llvm::MapVector<Attribute, Callers> callersOfKernel;
  module.walk([&](exchange::CallOp op) {
    for (const CallGroup &call : *op.getProperties().calls)
      callersOfKernel[op.getKernels()[call.kernel]][op.getLoc()].push_back(
          &call);
  });

  SymbolTable symbols(module);
  llvm::ListSeparator separator("\n");
  for (const auto &[symbol, callers] : callersOfKernel) {
    StringRef name = cast<FlatSymbolRefAttr>(symbol).getValue();
    FailureOr<CompiledKernel> kernel =
        worker::assemble(symbols.lookup<worker::KernelOp>(name));
    if (failed(kernel))
      return failure();
    os << separator << "// " << kernel->label << ", "
       << kernel->code.size() * sizeof(uint32_t) << " bytes\n";
    for (const auto &[location, calls] : callers)
      printCaller(location, calls, *kernel, os);
    os << name << ":\n";
    for (const ipu::ListingLine &line : ipu::getListing(kernel->code))
      os << llvm::formatv("  {0:x-4}  {1}\n", line.address, line.str());
  }
  return success();
}
