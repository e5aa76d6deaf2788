add_tile_library(TileMidCalibration MLIR
  SOURCES
  Calibrate.cpp
  Evaluator.cpp
  Products.cpp
  Samples.cpp

  LINK
  TileHostData
  TileMidModelTransforms
  TileMidRecipes

  LINK_PRIVATE
  Eigen3::Eigen
)
