add_tile_library(TileMidBatching MLIR
  SOURCES
  BatchFlow.cpp
  MemoryPressure.cpp
  SplitBatch.cpp

  LINK
  TileMidDialect

  LINK_PRIVATE
  TileMidPlanning
  TilePackage
)
