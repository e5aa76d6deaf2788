add_tile_library(TileMidFusion MLIR
  SOURCES
  AssignShapes.cpp
  Fuse.cpp
  HostCasts.cpp
  Iteration.cpp
  StoredOps.cpp

  LINK
  TileMidFlatTransforms
)
