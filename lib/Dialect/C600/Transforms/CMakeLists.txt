add_tile_library(TileC600Transforms MLIR
  SOURCES
  Encode.cpp
  Link.cpp
  Routines.cpp
  SetAmpFlags.cpp

  LINK
  TileC600Dialect
  TilePlacement
  TileWorkerDialect
)
