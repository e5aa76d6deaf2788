add_tile_library(TilePlacement
  SOURCES
  Mapping.cpp

  LINK
  TileSupport
  TileTarget
)
