add_tile_library(TileLinalgToMid MLIR
  SOURCES
  CheckSupport.cpp
  Constants.cpp
  Entry.cpp
  LinalgPatterns.cpp
  LinalgToMid.cpp
  LoopPatterns.cpp
  OrderingPatterns.cpp
  ScalarPatterns.cpp
  TensorPatterns.cpp
  WindowScans.cpp

  LINK
  TileFrontend
  TileMidFlatTransforms
)
