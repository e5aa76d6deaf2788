add_tile_library(TileMidModelTransforms MLIR
  SOURCES
  FormRepeat.cpp
  Members.cpp
  Quantize.cpp
  UnrollRepeat.cpp

  LINK
  TileMidDialect
)
