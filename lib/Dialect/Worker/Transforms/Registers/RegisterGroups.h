//===- RegisterGroups.h - Values that must share registers ------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_WORKER_TRANSFORMS_REGISTERS_REGISTERGROUPS_H
#define TILE_LIB_DIALECT_WORKER_TRANSFORMS_REGISTERS_REGISTERGROUPS_H

#include "Colouring.h"
#include "tile/Dialect/Worker/IR/WorkerOps.h"

namespace tile::worker {

/// The registers with which a schedule was proved, as an op's attribute.
constexpr llvm::StringLiteral kPreferenceName = "worker.prefers";

/// One register's worth of a value that no join or split made.
using Atom = std::pair<mlir::Value, int>;

/// The atom in register `unit` of `value`.
Atom getAtom(mlir::Value value, int unit);

inline bool isFixed(mlir::Value value) {
  return value.getDefiningOp<FixedOp>() != nullptr;
}

class RegisterGroups {
public:
  struct Group {
    File file;
    Demand demand;
    /// Empty once the group has been merged into another.
    SmallVector<mlir::Value, 2> members;
  };
  struct Position {
    int group, offset;
  };

  explicit RegisterGroups(int numTimes) : numTimes(numTimes) {}

  /// A value starts in a group of its own.
  Position locate(mlir::Value value);
  /// The times at which `atom` holds its register, for the caller to set.
  llvm::BitVector &getOccupancy(Atom atom);
  /// Puts `part` at `offset` in the registers of `whole`, unless two values
  /// would then need one register at once.
  bool tie(mlir::Value part, mlir::Value whole, int offset = 0);

  std::vector<Group> groups;

private:
  int numTimes;
  llvm::DenseMap<mlir::Value, Position> positions;
};

} // namespace tile::worker

#endif // TILE_LIB_DIALECT_WORKER_TRANSFORMS_REGISTERS_REGISTERGROUPS_H
