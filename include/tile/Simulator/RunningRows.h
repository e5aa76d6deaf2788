//===- RunningRows.h - A package's exchange rows as they run ----*- C++ -*-===//

#ifndef TILE_SIMULATOR_RUNNINGROWS_H
#define TILE_SIMULATOR_RUNNINGROWS_H

#include "tile/Package/Package.h"
#include "tile/Target/Machine/ExchangeRows.h"

namespace tile {

/// Runs each entry point, for its timing only and with no fabric. Returns
/// the rows of each phase: shared rows as patched for it, with the m6 and the
/// patches of each iteration. A phase is one call of a row in the program, so
/// those of a repeat appear once.
llvm::Expected<std::vector<PhaseRows>> getRunningRows(const Package &package);

} // namespace tile

#endif // TILE_SIMULATOR_RUNNINGROWS_H
