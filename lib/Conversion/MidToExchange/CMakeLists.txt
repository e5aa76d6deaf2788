add_tile_library(TileMidToExchange MLIR
  SOURCES
  Bindings.cpp
  MidToExchange.cpp
  Steps.cpp

  LINK
  TileExchangeDialect
  TileMidPlanning
  TileWorkerDialect
)
