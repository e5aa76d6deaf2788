add_tile_library(TileRegistration MLIR
  SOURCES
  Registration.cpp

  LINK
  TileMidDialect
)
