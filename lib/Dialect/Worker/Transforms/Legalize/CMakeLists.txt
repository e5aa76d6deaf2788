add_tile_library(TileWorkerLegalize MLIR
  SOURCES
  Legality.cpp
  LegalizeArithmetic.cpp
)
