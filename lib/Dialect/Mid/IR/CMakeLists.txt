add_tile_library(TileMidDialect MLIR
  SOURCES
  LayoutSyntax.cpp
  MidAttributes.cpp
  MidDialect.cpp
  MidOps.cpp
  MidPlannedOps.cpp
  ScalarEvaluator.cpp
  ViewSyntax.cpp

  LINK
  TileTarget
)
