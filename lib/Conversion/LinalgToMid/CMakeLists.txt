add_tile_library(TileLinalgToMid MLIR
  SOURCES
  CheckSupport.cpp
  Constants.cpp
  Entry.cpp
  Globals.cpp
  LinalgPatterns.cpp
  LinalgToMid.cpp
  LoopPatterns.cpp
  OrderingPatterns.cpp
  ScalarPatterns.cpp
  TensorPatterns.cpp
  WindowLoops.cpp
  WindowScans.cpp
  Windows.cpp

  LINK
  TileFrontend
  TileMidFlatTransforms
)
