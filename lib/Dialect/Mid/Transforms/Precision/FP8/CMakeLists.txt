add_tile_library(TileMidCalibration MLIR
  SOURCES
  Calibrate.cpp
  Evaluator.cpp
  Products.cpp
  Quantize.cpp
  Samples.cpp

  LINK
  TileHostData
  TileMidDialect
  TileMidRecipes

  LINK_PRIVATE
  Eigen3::Eigen
)
