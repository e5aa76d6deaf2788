//===- ControlFlow.cpp - Lowers repeats and cases -------------------------===//

#include "Lowering.h"

#include "tile/Dialect/Mid/IR/Repeats.h"

using namespace mlir;
using namespace tile;
using exchange::BufferKind;
using exchange::getBufferOp;
using mid::getForm;
using planner::Form;

/// Whether the body of a repeat may as well write `carried` as `next`: it makes
/// `next` itself, and only after it has last read `carried`.
static bool canWriteInPlace(Value next, Value carried, Block *body) {
  if (next.getParentBlock() != body ||
      getBufferOp(next).getAllocations() !=
          getBufferOp(carried).getAllocations())
    return false;
  return llvm::none_of(carried.getUsers(), [&](Operation *reader) {
    reader = body->findAncestorOpInBlock(*reader);
    return reader && next.getDefiningOp()->isBeforeInBlock(reader);
  });
}

void FunctionLowering::carry(ValueRange yielded, ArrayRef<Value> carried) {
  // A value that moves to another carried place is saved before any is written.
  SmallVector<Value> next;
  for (auto [value, own] : llvm::zip(yielded, carried)) {
    Value buffer = buffers.lookup(value);
    bool crosses = buffer != own && llvm::is_contained(carried, buffer);
    next.push_back(crosses ? copy(buffer, getForm(value)) : buffer);
  }
  for (auto [value, buffer, own] : llvm::zip(yielded, next, carried)) {
    if (buffer == own)
      continue;
    if (llvm::count(next, buffer) > 1 ||
        !canWriteInPlace(buffer, own, builder.getBlock())) {
      steps.writeCopy(getForm(value), buffer, own);
      continue;
    }
    buffer.replaceAllUsesWith(own);
    buffer.getDefiningOp()->erase();
    buffer = own;
  }
}

Value FunctionLowering::sendCondition(mid::RepeatOp op, Value from, Value to) {
  Form held = getForm(op.getResult(0)), everywhere = held;
  everywhere.layout.first = 0;
  for (Partition &dim : everywhere.layout.dims)
    dim.tiles = {0};
  everywhere.layout.replicas = getStridedTiles(mid::getNumTiles(op), 1);
  everywhere.layout.spread = false;
  return steps.writeMovement(
      planner::Relayout(kernels.getCompiler(), held,
                        View(held.layout.getShape()), everywhere.layout,
                        /*isSourceParameter=*/false),
      everywhere, {.source = from, .destination = to}, "condition");
}

LogicalResult FunctionLowering::lower(mid::RepeatOp op) {
  if (!op.getIterated().empty())
    return op.emitOpError("must take its members through mid.member");
  SmallVector<Value> carried;
  for (auto [initial, argument, result] :
       llvm::zip(op.getCarried(), op.getCarriedArguments(), op.getResults())) {
    carried.push_back(copy(buffers.lookup(initial), getForm(initial)));
    buffers[argument] = carried.back();
    buffers[result] = carried.back();
  }

  SmallVector<Value> sequences;
  for (auto [number, value] : llvm::enumerate(mid::getCollected(op))) {
    sequences.push_back(createBuffer(builder, getForm(value),
                                     BufferKind::Output, op.getCount()));
    for (Value result : mid::getCollectedResults(op, number)) {
      if (!llvm::all_of(result.getUsers(), llvm::IsaPred<mid::DownloadOp>))
        return op.emitOpError("can collect values only for the host");
      buffers[result] = sequences.back();
    }
  }

  Value condition = op.getConditional()
                        ? sendCondition(op, carried.front(), nullptr)
                        : nullptr;
  auto repeat = exchange::RepeatOp::create(builder, op.getCount(), condition);
  Location location = builder.getLoc();
  builder.setInsertionPointToStart(repeat.getBody());
  if (failed(lowerBlock(*op.getBody())))
    return failure();
  builder.setLoc(location);
  steps.setLabel({});
  for (auto [value, sequence] : llvm::zip(mid::getCollected(op), sequences))
    steps.writeCopy(getForm(value), buffers.lookup(value), sequence);
  carry(mid::getNextCarried(op), carried);
  if (condition && condition != carried.front())
    sendCondition(op, carried.front(), condition);
  builder.setInsertionPointAfter(repeat);
  return success();
}

LogicalResult FunctionLowering::lower(mid::CaseOp op) {
  auto branch = exchange::CaseOp::create(builder, op.getNumber());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(branch.getBody());
  return lowerBlock(*op.getBody());
}
