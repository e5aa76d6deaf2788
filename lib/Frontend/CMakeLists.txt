add_tile_library(TileFrontend MLIR
  SOURCES
  CountedLoops.cpp
  CounterUses.cpp
  DecomposeAggregates.cpp
  DropEmptyTensors.cpp
  EraseSignedness.cpp
  FlattenBranches.cpp
  InlineCalls.cpp
  JoinInsertions.cpp
  LowerAttention.cpp
  LowerStablehlo.cpp
  LowerTosa.cpp
  Numbers.cpp
  OpLimit.cpp
  OrderingOps.cpp
  Pipelines.cpp
  RefineShapes.cpp
  Rewriting.cpp
  ScalarBody.cpp
  ShapeLoops.cpp
  SpellOutConversions.cpp
  SplitComplex.cpp
  UnrollLoops.cpp

  LINK
  TileTarget
)
