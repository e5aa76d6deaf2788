//===- WorkerOps.h - The worker dialect -------------------------*- C++ -*-===//
//
// Instructions have no classes here, since there are some two hundred. Passes
// make them by opcode, and know them by the interface `Instruction`.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_DIALECT_WORKER_IR_WORKEROPS_H
#define TILE_DIALECT_WORKER_IR_WORKEROPS_H

#include "tile/Target/CostModel/CompiledKernel.h"
#include "tile/Target/ISA/InstructionSet.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace tile {

llvm::hash_code hash_value(const Trips &trips);
llvm::hash_code hash_value(const OperandRule &rule);

namespace worker {

/// The main and auxiliary register files, and the spill slots.
enum class File : uint8_t { M, A, Slot };

constexpr int kSlotsPerPage = 64;

/// The registers of `file` that can be written.
int getNumAllocatable(File file);

/// All that an instruction says besides its registers.
struct Issue {
  /// Its position among the forms of its opcode.
  uint8_t form = 0;
  /// It issues together with the next instruction.
  bool bundled = false;
  /// It loads from memory that no kernel writes.
  bool invariant = false;
  std::array<int32_t, 2> immediates = {};

  mlir::Attribute toAttribute(mlir::MLIRContext *context) const;
  llvm::LogicalResult
  fromAttribute(mlir::Attribute attribute,
                function_ref<mlir::InFlightDiagnostic()> emitError);
  llvm::LogicalResult read(mlir::DialectBytecodeReader &reader);

  bool operator==(const Issue &) const = default;
};

llvm::hash_code hash_value(const Issue &issue);

} // namespace worker
} // namespace tile

#include "tile/Dialect/Worker/IR/WorkerDialect.h.inc"
#include "tile/Dialect/Worker/IR/WorkerEnums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/Worker/IR/WorkerTypes.h.inc"

#define GET_ATTRDEF_CLASSES
#include "tile/Dialect/Worker/IR/WorkerAttributes.h.inc"

#include "tile/Dialect/Worker/IR/WorkerInterfaces.h.inc"

#define GET_OP_CLASSES
#include "tile/Dialect/Worker/IR/WorkerOps.h.inc"

namespace tile::worker {

inline RegisterType getRegisterType(mlir::Value value) {
  return llvm::cast<RegisterType>(value.getType());
}

} // namespace tile::worker

#endif // TILE_DIALECT_WORKER_IR_WORKEROPS_H
