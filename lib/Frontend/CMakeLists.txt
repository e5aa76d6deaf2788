add_tile_library(TileFrontend MLIR
  SOURCES
  DecomposeAggregates.cpp
  InlineCalls.cpp
  LowerTosa.cpp
  OpLimit.cpp
  OrderingOps.cpp
  Pipelines.cpp
  ScalarBody.cpp
)
