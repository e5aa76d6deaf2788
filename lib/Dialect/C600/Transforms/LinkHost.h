//===- LinkHost.h - Turns a host program into code and tables ---*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_C600_TRANSFORMS_LINKHOST_H
#define TILE_LIB_DIALECT_C600_TRANSFORMS_LINKHOST_H

#include "Routines.h"

#include "tile/Target/Supervisor/HostProgram.h"
#include "tile/Target/Supervisor/MemoryMap.h"

namespace tile::c600 {

class HostLinker {
public:
  /// Adds what the host program of `tile` takes to `sizes`.
  static mlir::FailureOr<HostLinker> measure(TileOp tile, SupportSizes &sizes);

  /// Replaces it by its segments, the runtime's state and the run-time
  /// routines, which know where it lies.
  void link(mlir::ImplicitLocOpBuilder &builder, const MemoryMap &map,
            Routines &routines);

private:
  explicit HostLinker(HostProgramOp program) : program(program) {}

  host::ProgramBuilder build(const host::ProgramBuilder::Addresses &addresses);
  void add(host::ProgramBuilder &code, mlir::Block &block);

  HostProgramOp program;
  /// That of each c600.host_exchange that is not idle.
  llvm::SmallDenseMap<mlir::Operation *, Words> rows;
  uint32_t rowBytes = 0;
};

} // namespace tile::c600

#endif // TILE_LIB_DIALECT_C600_TRANSFORMS_LINKHOST_H
