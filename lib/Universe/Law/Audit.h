//===- Audit.h - Holds a law to what it reports -----------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_LAW_AUDIT_H
#define TILE_LIB_UNIVERSE_LAW_AUDIT_H

#include "tile/Dialect/OPH/IR/OPHOps.h"
#include "tile/Universe/Law.h"

namespace tile::universe {

/// Adds the dataset's bookkeeping to the fused `layer` of a run's law:
///
/// - requirements, which stop the run at an attempt that would make its files
///   contradict each other, and which fold away where they always hold;
/// - the loads after the attempt, as two more columns of the event "tape".
void audit(oph::LayerOp layer, const LawOutputs &outputs);

/// Returns where `layer` changes the loads, as "file:line:column".
std::string locateLoadWrite(oph::LayerOp layer);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_LAW_AUDIT_H
