add_tile_library(TileMidPrecision MLIR
  SOURCES
  Doubles.cpp
  PromoteTypes.cpp

  LINK
  TileMidDialect

  LINK_PRIVATE
  TileWorkerLegalize
)
