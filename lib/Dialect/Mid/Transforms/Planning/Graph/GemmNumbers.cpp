//===- GemmNumbers.cpp - The products that a list of grids is for ---------===//

#include "tile/Dialect/Mid/Transforms/GemmNumbers.h"

#include "ModelGraph.h"

#include "tile/Dialect/Mid/IR/MidAttentionOps.h"
#include "tile/Dialect/Mid/IR/MidLayerOps.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

using Parts = SmallVector<Operation *, 1>;

SmallVector<Parts> mid::getProducts(Operation *function) {
  SmallVector<std::pair<int64_t, Parts>> products;
  function->walk([&](Operation *op) {
    if (!isa<GemmOp, JointGemmOp, ConvOp, AttentionOp, MixOp>(op))
      return;
    if (!products.empty() && op->hasAttr(kContinuesAttrName))
      return products.back().second.push_back(op);
    auto numbers = op->getAttrOfType<DenseI64ArrayAttr>(kGemmNumbersAttrName);
    for (int own :
         llvm::seq<int>(isa<AttentionOp>(op) ? 2 : op->getNumResults()))
      products.push_back({numbers && own < numbers.size()
                              ? numbers[own]
                              : std::ssize(products),
                          {op}});
  });
  llvm::stable_sort(products, llvm::less_first());
  return llvm::to_vector(llvm::make_second_range(products));
}

void mid::numberProducts(Operation *function) {
  DenseMap<Operation *, SmallVector<int64_t, 2>> numbers;
  for (auto [number, parts] : llvm::enumerate(getProducts(function)))
    for (Operation *part : parts)
      numbers[part].push_back(number);
  for (auto &[op, own] : numbers)
    op->setAttr(kGemmNumbersAttrName,
                DenseI64ArrayAttr::get(op->getContext(), own));
}
