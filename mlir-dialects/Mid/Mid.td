//===- Mid.td - The ops that the planner knows -------------*- tablegen -*-===//

include "Mid/MidNestOps.td"
include "Mid/MidOps.td"
include "Mid/MidPlannedOps.td"
