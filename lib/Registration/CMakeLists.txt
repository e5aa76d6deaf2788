add_tile_library(TileRegistration MLIR
  SOURCES
  ModelContext.cpp
  Registration.cpp

  LINK
  TileOPHPipelines
  TilePipelines
  TileWorkerLegalize
)
