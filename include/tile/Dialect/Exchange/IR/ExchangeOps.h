//===- ExchangeOps.h - The exchange dialect's ops ---------------*- C++ -*-===//

#ifndef TILE_DIALECT_EXCHANGE_IR_EXCHANGEOPS_H
#define TILE_DIALECT_EXCHANGE_IR_EXCHANGEOPS_H

#include "tile/Dialect/Exchange/IR/ExchangeAttributes.h"
#include "tile/Dialect/Worker/IR/WorkerOps.h"
#include "tile/Placement/Tables.h"
#include "tile/Scheduler/Schedule.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

namespace tile::exchange {

/// An immutable table. Copies share it, and it is freed with the last of them,
/// where an attribute would live as long as its context.
template <typename Table>
class Shared {
public:
  Shared() = default;
  Shared(Table table)
      : table(std::make_shared<const Table>(std::move(table))) {}

  const Table &operator*() const {
    static const Table empty{};
    return table ? *table : empty;
  }
  const Table *operator->() const { return &**this; }

  bool operator==(const Shared &other) const {
    return table == other.table || **this == *other;
  }
  /// Tables are too long to hash whenever MLIR fingerprints an op, and equal
  /// ones must hash alike.
  friend llvm::hash_code hash_value(const Shared &) { return 0; }

private:
  std::shared_ptr<const Table> table;
};

class CaseOp;
class RepeatOp;

} // namespace tile::exchange

#define GET_OP_CLASSES
#include "tile/Dialect/Exchange/IR/ExchangeOps.h.inc"

namespace tile::exchange {

/// The op behind a buffer that a verified op uses.
inline BufferOp getBufferOp(mlir::Value buffer) {
  return llvm::cast<BufferOp>(buffer.getDefiningOp());
}

/// How often estimates count `op` in one call, for the repeats around it.
int64_t countExecutions(mlir::Operation *op);

/// Prints ` work [4, (0, 1, 2, 3, 4, 5)]`, unless `work` is empty.
void printWorkTable(llvm::raw_ostream &os, ArrayRef<int32_t> work);
mlir::ParseResult parseWorkTable(mlir::AsmParser &parser, WorkTable &work);

/// Says why `kernel` cannot be called with so many operands and this table.
llvm::Error checkArguments(worker::KernelOp kernel, size_t numOperands,
                           ArrayRef<int32_t> work);

} // namespace tile::exchange

#endif // TILE_DIALECT_EXCHANGE_IR_EXCHANGEOPS_H
