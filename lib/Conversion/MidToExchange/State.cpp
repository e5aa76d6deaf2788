//===- State.cpp - Lowers loads, stores and updates -----------------------===//

#include "InPlace.h"
#include "Lowering.h"

#include "tile/Dialect/Mid/Transforms/Updates.h"

using namespace mlir;
using namespace tile;
using exchange::BufferKind;
using exchange::getBufferOp;
using mid::getForm;
using planner::Form;

LogicalResult FunctionLowering::lower(mid::LoadOp op) {
  alias(op, state.at(op.getGlobals()));
  return success();
}

LogicalResult FunctionLowering::lower(mid::StoreOp op) {
  steps.writeCopy(getForm(op.getValue()), buffers.lookup(op.getValue()),
                  state.at(op.getGlobals()));
  return success();
}

LogicalResult FunctionLowering::writeUpdate(Operation *op, const Form &whole,
                                            Value buffer) {
  if (!mid::canUpdate(op, whole))
    return op->emitOpError("has layouts that do not suit its kernel");
  SmallVector<Value> used = {buffer};
  used.append(getBuffers(op->getOperands().take_back(2)));
  steps.writeShardCalls(whole.layout, used, [&](const Shard &shard) {
    return mid::getUpdateCalls(op, whole, shard, kernels);
  });
  return success();
}

LogicalResult FunctionLowering::lower(mid::StoreAtOp op) {
  return writeUpdate(op, mid::getHeldForm(op), state.at(op.getGlobals()));
}

LogicalResult FunctionLowering::lower(mid::UpdateOp op) {
  Value buffer = buffers.lookup(op.getWhole());
  if (getBufferOp(buffer).getKind() != BufferKind::Temporary ||
      !isLastReader(op, buffers))
    buffer = copy(buffer, getForm(op));
  buffers[op] = buffer;
  return writeUpdate(op, getForm(op), buffer);
}
