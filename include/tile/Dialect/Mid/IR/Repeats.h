//===- Repeats.h - What enters and leaves a repeat --------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_IR_REPEATS_H
#define TILE_DIALECT_MID_IR_REPEATS_H

#include "tile/Dialect/Mid/IR/MidOps.h"

namespace tile::mid {

/// The iterated operand of which `value` is a member, if any.
mlir::Value getSequence(mlir::Value value);

/// Whether `use` is an operand that a repeat iterates over.
bool isIterated(mlir::OpOperand &use);

/// Whether `value` is a parameter, and not a member of the model's inputs.
bool isUploadedOnce(mlir::Value value);

/// Whether `op` is in a conditional repeat, and so may not run at all.
bool isInConditionalRepeat(mlir::Operation *op);

/// Makes a repeat that collects a value of each of the `collected` types. Its
/// body has no terminator yet.
RepeatOp createRepeat(mlir::OpBuilder &builder, mlir::Location location,
                      int64_t count, mlir::ValueRange carried,
                      mlir::TypeRange collected);

/// The two parts of what the body yields.
mlir::OperandRange getNextCarried(RepeatOp repeat);
mlir::OperandRange getCollected(RepeatOp repeat);

mlir::ResultRange getCarriedResults(RepeatOp repeat);
/// What each iteration gave for the collected value of this number.
mlir::ResultRange getCollectedResults(RepeatOp repeat, size_t number);
/// If `value` is among those, its iteration.
std::optional<int64_t> findIteration(mlir::Value value);

/// The most ops that a repeat may be written out as.
constexpr uint64_t kMostUnrolledOps = 200'000;
/// Writes out a repeat that is not conditional, unless that passes the limit.
mlir::LogicalResult unroll(RepeatOp repeat);
/// Writes out the last of several iterations of a repeat that is not
/// conditional, and collects nothing.
void peelLastIteration(RepeatOp repeat);

} // namespace tile::mid

#endif // TILE_DIALECT_MID_IR_REPEATS_H
