add_tile_library(TileMidDialect MLIR
  SOURCES
  Accumulation.cpp
  Canonicalization.cpp
  Elements.cpp
  FlatBuilder.cpp
  LayoutSyntax.cpp
  MidAttentionOps.cpp
  MidAttributes.cpp
  MidDialect.cpp
  MidEntryOps.cpp
  MidFlatOps.cpp
  MidLayerOps.cpp
  MidNestOps.cpp
  MidOps.cpp
  MidOrderingOps.cpp
  MidPlannedOps.cpp
  MidRecipeOps.cpp
  MidWindowOps.cpp
  NestSyntax.cpp
  Repeats.cpp
  Rotations.cpp
  ScalarEvaluator.cpp
  ViewSyntax.cpp

  LINK
  TileTarget
)
