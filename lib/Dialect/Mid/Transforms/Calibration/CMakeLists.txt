add_tile_library(TileMidCalibration MLIR
  SOURCES
  Bodies.cpp
  Calibrate.cpp
  Evaluator.cpp
  Products.cpp
  Samples.cpp

  LINK
  TileHostData
  TileMidModelTransforms

  LINK_PRIVATE
  Eigen3::Eigen
)
