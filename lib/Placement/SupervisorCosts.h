//===- SupervisorCosts.h - What steps ask of supervisors --------*- C++ -*-===//

#ifndef TILE_LIB_PLACEMENT_SUPERVISORCOSTS_H
#define TILE_LIB_PLACEMENT_SUPERVISORCOSTS_H

#include "tile/Placement/Program.h"
#include "tile/Target/Supervisor/ProgramBuilder.h"

namespace tile {

/// What it costs each of the group's tiles to make its call.
supervisor::Cost getCallCost(const Program &program, const Program::Step &step,
                             const CallGroup &group);

/// What it costs each tile to arrive at the barrier of the phase `step`.
std::vector<supervisor::Cost> getArrivalCosts(const Program &program,
                                              const Program::Step &step,
                                              const PhaseSummary &summary);

} // namespace tile

#endif // TILE_LIB_PLACEMENT_SUPERVISORCOSTS_H
