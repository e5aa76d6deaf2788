//===- Mid.td - The whole mid dialect ----------------------*- tablegen -*-===//

include "Mid/MidNestOps.td"
include "Mid/MidOps.td"
include "Mid/MidPlannedOps.td"
