add_tile_library(TileFrontend MLIR
  SOURCES
  AssertIndices.cpp
  DecomposeAggregates.cpp
  Dialects/LowerAttention.cpp
  Dialects/LowerStablehlo.cpp
  Dialects/LowerTosa.cpp
  Dialects/OrderingOps.cpp
  Dialects/SelectAndScatter.cpp
  Dialects/SpellOutConversions.cpp
  DropEmptyTensors.cpp
  EraseSignedness.cpp
  ExpandMath.cpp
  FlattenBranches.cpp
  InlineCalls.cpp
  JoinInsertions.cpp
  Loops/CountedLoops.cpp
  Loops/CounterUses.cpp
  Loops/ShapeLoops.cpp
  Loops/UnrollLoops.cpp
  Mosaic.cpp
  Numbers.cpp
  OpLimit.cpp
  Pipelines.cpp
  RefineShapes.cpp
  ResourceNames.cpp
  Rewriting.cpp
  ScalarBody.cpp
  SplitComplex.cpp
  UseConditions.cpp

  LINK
  TileIRSupport
  TileTarget
)
target_include_directories(TileFrontend PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
