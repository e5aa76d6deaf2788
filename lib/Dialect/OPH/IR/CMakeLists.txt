add_tile_library(TileOPHDialect MLIR
  SOURCES
  OPHDialect.cpp
  OPHOps.cpp

  LINK
  TileIRSupport
)
