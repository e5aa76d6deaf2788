add_tile_library(TileMidModelTransforms MLIR
  SOURCES
  FormRepeat.cpp
  Quantize.cpp

  LINK
  TileMidDialect
)
