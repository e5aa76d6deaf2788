add_tile_library(TileMidDialect MLIR
  SOURCES
  Accumulation.cpp
  LayoutSyntax.cpp
  MidAttributes.cpp
  MidDialect.cpp
  MidNestOps.cpp
  MidOps.cpp
  MidPlannedOps.cpp
  NestSyntax.cpp
  ScalarEvaluator.cpp
  ViewSyntax.cpp

  LINK
  TileTarget
)
