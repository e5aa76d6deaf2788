//===- Instructions.h - Making and querying instruction ops -----*- C++ -*-===//

#ifndef TILE_DIALECT_WORKER_IR_INSTRUCTIONS_H
#define TILE_DIALECT_WORKER_IR_INSTRUCTIONS_H

#include "tile/Dialect/Worker/IR/WorkerOps.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace tile::worker {

/// A register or an immediate that an instruction reads.
struct Argument {
  Argument(mlir::Value value) : value(value) {}
  Argument(mlir::OpResult value) : value(value) {}
  Argument(int64_t immediate) : immediate(immediate) {}
  /// `broadcast` is AB, ABL or ABU.
  Argument(ipu::OperandKind broadcast, mlir::Value value)
      : value(value), broadcast(broadcast) {}

  mlir::Value value;
  int64_t immediate = 0;
  std::optional<ipu::OperandKind> broadcast;
};

/// The form of `opcode` that reads `arguments`, and writes its first result to
/// `file` if that is given.
std::optional<Issue> findForm(ipu::Opcode opcode, ArrayRef<Argument> arguments,
                              std::optional<File> file = std::nullopt);

/// Makes instructions on virtual registers.
class InstructionBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  RegisterType getRegisters(File file, int width = 1, int number = -1) {
    return RegisterType::get(getContext(), file, width, number);
  }

  /// There must be such a form. `file` tells apart those that read the same.
  Instruction issue(ipu::Opcode opcode, ArrayRef<Argument> arguments,
                    std::optional<File> file = std::nullopt);
  /// The same for an instruction with one result.
  mlir::Value compute(ipu::Opcode opcode, ArrayRef<Argument> arguments,
                      std::optional<File> file = std::nullopt) {
    return issue(opcode, arguments, file)->getResult(0);
  }

  mlir::Value getFixed(File file, int number, int width = 1);
  mlir::Value getZero(File file, int width = 1);
  mlir::Value getConstant(File file, uint32_t bits);
  /// A word of the worker's block of the work table.
  mlir::Value getWord(File file, int number);
  /// The constant of `trips`, plus its word if it has one.
  mlir::Value getCount(Trips trips);
  /// `value + constant`, in an m register.
  mlir::Value addConstant(mlir::Value value, int32_t constant);
  mlir::Value move(mlir::Value value, File file);
  mlir::Value join(mlir::Value low, mlir::Value high);
  std::pair<mlir::Value, mlir::Value> split(mlir::Value whole);
};

/// The instruction that carries out a `worker.move`, if there is one.
std::optional<ipu::Opcode> getMoveOpcode(RegisterType from, RegisterType to);

/// Whether `op` is an instruction or a move, and so takes up a lane.
bool isIssued(mlir::Operation *op);
/// These take an issued op.
ipu::Lane getLane(mlir::Operation *op);
bool canBundle(mlir::Operation *op);
void setBundled(mlir::Operation *op, bool bundled);

/// Whether `op` issues together with the next op.
bool isBundled(mlir::Operation *op);
/// The first op of the bundle that `op` is in, or else `op`.
mlir::Operation *getBundleStart(mlir::Operation *op);
mlir::Operation *getBundleEnd(mlir::Operation *op);

/// Whether a copy of `op` anywhere in its routine gives the same value.
bool isRematerializable(mlir::Operation *op);

/// Checks the rules of a bundle, if `op` starts one.
llvm::LogicalResult verifyBundle(mlir::Operation *op);

} // namespace tile::worker

#endif // TILE_DIALECT_WORKER_IR_INSTRUCTIONS_H
