add_tile_library(TileFrontend MLIR
  SOURCES
  DecomposeAggregates.cpp
  EraseSignedness.cpp
  InlineCalls.cpp
  LowerTosa.cpp
  Numbers.cpp
  OpLimit.cpp
  OrderingOps.cpp
  Pipelines.cpp
  ScalarBody.cpp
  SplitComplex.cpp

  LINK
  TileTarget
)
