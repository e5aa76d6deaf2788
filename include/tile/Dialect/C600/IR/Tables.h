//===- Tables.h - The tables that c600 ops hold -----------------*- C++ -*-===//

#ifndef TILE_DIALECT_C600_IR_TABLES_H
#define TILE_DIALECT_C600_IR_TABLES_H

#include "tile/Dialect/Exchange/IR/ExchangeOps.h"
#include "tile/Package/Package.h"
#include "tile/Target/Machine/TimedRow.h"
#include "tile/Target/Supervisor/HostProgram.h"
#include "tile/Target/Supervisor/ProgramBuilder.h"

namespace tile::c600 {

using exchange::Shared;
using supervisor::Pointer;
using Words = std::vector<uint32_t>;

/// One line of a c600.program.
struct Command {
  enum class Kind : uint8_t {
    Call,
    Exchange,
    Repeat,
    EndRepeat,
    Case,
    EndCase
  };

  Kind kind = Kind::Call;
  /// The kernel or phase, as an index into the program's symbols.
  uint32_t symbol = 0;
  /// The c600.step of a call.
  uint32_t step = 0;
  /// The iterations of a repeat, and the bytes by which each moves the record.
  /// For a case, its number.
  uint32_t count = 0;
  uint32_t stride = 0;
  /// The address of the byte that a repeat tests before each iteration, or 0.
  uint32_t condition = 0;
  /// A call's operands; or, if there is one, the m6 of an exchange or the first
  /// record of a repeat.
  SmallVector<Pointer, 4> pointers;
  Shared<WorkTable> work;

  bool operator==(const Command &) const = default;
};

/// The generic form of an op, and bytecode, hold a table as integers.
template <typename T>
mlir::Attribute flattenTable(mlir::MLIRContext *context, const T &table);
template <typename T>
mlir::LogicalResult
unflattenTable(Shared<T> &table, mlir::Attribute attribute,
               llvm::function_ref<mlir::InFlightDiagnostic()> emitError);

} // namespace tile::c600

#endif // TILE_DIALECT_C600_IR_TABLES_H
