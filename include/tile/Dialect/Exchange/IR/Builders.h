//===- Builders.h - Fill the tables of phases and calls ---------*- C++ -*-===//

#ifndef TILE_DIALECT_EXCHANGE_IR_BUILDERS_H
#define TILE_DIALECT_EXCHANGE_IR_BUILDERS_H

#include "tile/Dialect/Exchange/IR/ExchangeOps.h"

#include "llvm/ADT/MapVector.h"

#include <map>

namespace tile::exchange {

/// A range of a buffer.
struct OperandRef {
  mlir::Value buffer;
  int64_t offset = 0;
  int64_t bytes = 0;
};

/// A byte of a buffer on one tile.
struct TileRef {
  int tile;
  mlir::Value buffer;
  int64_t offset = 0;
};

/// Numbers the buffers of one op in the order of their first use.
class BufferNumbering {
public:
  unsigned getNumber(mlir::Value buffer);
  ArrayRef<mlir::Value> getBuffers() const { return buffers; }

private:
  SmallVector<mlir::Value> buffers;
};

class PhaseBuilder {
public:
  void add(int64_t words, TileRef source, ArrayRef<TileRef> destinations);
  /// Adds all transfers of `phase`.
  void append(PhaseOp phase);
  bool empty() const { return table.empty(); }

  /// Creates the op and leaves this builder empty.
  PhaseOp create(mlir::OpBuilder &builder, mlir::Location location,
                 StringRef name);

private:
  BufferNumbering numbering;
  TransferTable table;
};

/// Groups the calls that several tiles have in common, keeping each tile's
/// order.
class CallBuilder {
public:
  /// `kernel` names a `worker.kernel`, whose rules order `operands`.
  void add(int tile, mlir::FlatSymbolRefAttr kernel,
           ArrayRef<OperandRef> operands, const WorkTable &work);
  bool empty() const { return table.empty(); }

  /// Creates the op and leaves this builder empty.
  CallOp create(mlir::OpBuilder &builder, mlir::Location location);

private:
  using Key = std::tuple<uint32_t, SmallVector<CallOperand, 4>, WorkTable>;

  BufferNumbering numbering;
  llvm::MapVector<mlir::Attribute, uint32_t> kernelNumbers;
  CallTable table;
  std::map<Key, int> latestGroupOfCall;
  /// For each tile, the first group that it may still join.
  std::vector<int> firstOpenGroup;
};

} // namespace tile::exchange

#endif // TILE_DIALECT_EXCHANGE_IR_BUILDERS_H
