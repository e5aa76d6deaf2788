add_tile_library(TileMidToExchange MLIR
  SOURCES
  Bindings.cpp
  InPlace.cpp
  MidToExchange.cpp
  Outliner.cpp
  Steps.cpp

  LINK
  TileCodeGen
  TileExchangeTransforms
  TileFrontend
  TileMidPlanning
  TileWorkerDialect
)
