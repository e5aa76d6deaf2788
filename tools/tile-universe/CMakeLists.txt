add_tile_tool(tile-universe
  SOURCES SettingFlags.cpp tile-universe.cpp
  LINK TileUniverse TileViewer
)
