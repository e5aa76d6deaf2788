add_tile_library(TileOPHToLoops MLIR
  SOURCES
  AttemptLowering.cpp
  LoopBuilder.cpp
  LoopInterface.cpp
  OPHToLoops.cpp

  LINK
  TileIRSupport
  TileOPHTransforms
)
