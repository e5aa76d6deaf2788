add_tile_library(TileIRSupport MLIR
  SOURCES
  Jit.cpp
  Locations.cpp
  TextScanner.cpp
)

add_tile_library(TileParser MLIR
  SOURCES
  Parser.cpp

  LINK
  TileIRSupport
  TileSupport
)
