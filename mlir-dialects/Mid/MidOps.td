//===- MidOps.td - What a model computes -------------------*- tablegen -*-===//

#ifndef TILE_MID_OPS_TD
#define TILE_MID_OPS_TD

include "Mid/MidBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

#endif // TILE_MID_OPS_TD
