add_tile_library(TileSupport
  SOURCES
  Error.cpp
)
