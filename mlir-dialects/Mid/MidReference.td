//===- MidReference.td - The whole mid dialect -------------*- tablegen -*-===//

include "Mid/Mid.td"
include "Mid/MidAttentionOps.td"
include "Mid/MidEntryOps.td"
include "Mid/MidFlatOps.td"
include "Mid/MidLayerOps.td"
include "Mid/MidStateOps.td"
include "Mid/MidOrderingOps.td"
include "Mid/MidRecipeOps.td"
include "Mid/MidWindowOps.td"
