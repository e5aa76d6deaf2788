add_tile_library(TileMidToExchange MLIR
  SOURCES
  Bindings.cpp
  ControlFlow.cpp
  InPlace.cpp
  MidToExchange.cpp
  MovementCache.cpp
  Outliner.cpp
  State.cpp
  StepLabel.cpp
  Steps.cpp

  LINK
  TileCodeGen
  TileExchangeTransforms
  TileFrontend
  TileMidPlanning
  TileWorkerDialect
)
