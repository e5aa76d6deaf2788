add_tile_library(TileViewer
  SOURCES
  Defects.cpp
  Dipoles.cpp
  Fields.cpp
  Viewer.cpp

  LINK
  TileSupport

  LINK_PRIVATE
  TilePage
  TileUniverse
)
