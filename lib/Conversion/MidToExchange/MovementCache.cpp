//===- MovementCache.cpp - Works out each movement once -------------------===//

#include "MovementCache.h"

#include "tile/Dialect/Exchange/IR/ExchangeOps.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace tile;

Value MovementCache::write(ImplicitLocOpBuilder &builder, Operation *op,
                           bool variant, Value source, StringRef phaseName,
                           Writer write) {
  std::array<const void *, 4> kind = {
      op->getName().getAsOpaquePointer(),
      op->getOperand(0).getType().getAsOpaquePointer(),
      op->getResult(0).getType().getAsOpaquePointer(),
      op->getAttrDictionary().getAsOpaquePointer()};
  const Steps &steps = known.get({kind, variant}, [&] {
    auto block = std::make_unique<Block>();
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(block.get());
    Value result =
        write(block->addArgument(source.getType(), builder.getLoc()));
    return Steps{std::move(block), result};
  });

  IRMapping buffers;
  buffers.map(steps.block->getArgument(0), source);
  for (Operation &step : *steps.block) {
    Operation *copy = builder.clone(step, buffers);
    copy->setLoc(builder.getLoc());
    if (auto phase = dyn_cast<exchange::PhaseOp>(copy))
      phase.setName(phaseName);
  }
  return buffers.lookup(steps.result);
}
