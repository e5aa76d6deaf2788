add_tile_library(TileC600Transforms MLIR
  SOURCES
  Encode.cpp
  Link.cpp
  Routines.cpp

  LINK
  TileC600Dialect
  TilePlacement
  TileWorkerDialect
)
