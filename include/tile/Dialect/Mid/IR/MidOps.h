//===- MidOps.h - The mid dialect's ops -------------------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_IR_MIDOPS_H
#define TILE_DIALECT_MID_IR_MIDOPS_H

#include "tile/Dialect/Mid/IR/MidAttributes.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#define GET_OP_CLASSES
#include "tile/Dialect/Mid/IR/MidOps.h.inc"

namespace tile::mid {

/// The most operands that a planned map or reduce may have.
constexpr size_t kMaxMapOperands = 5;

/// Whether `function` is the model: the one that its module's `mid.entry`
/// names, if there is such an attribute. Passes leave the others alone.
bool isEntry(mlir::Operation *function);
/// Erases all else, if there is such an attribute.
void keepOnlyEntry(mlir::ModuleOp module);

/// The argument or the op's result that `value` only views or casts.
mlir::Value getRoot(mlir::Value value);

/// Whether `value` is known before any call: a constant, an argument marked
/// `mid.parameter`, a stack of those, a repeat's member, or a view or a cast of
/// any of them.
bool isParameter(mlir::Value value);

/// Whether the host supplies `value` itself: an argument, a constant, a stack
/// or a repeat's member.
bool isHostValue(mlir::Value value);

} // namespace tile::mid

#endif // TILE_DIALECT_MID_IR_MIDOPS_H
