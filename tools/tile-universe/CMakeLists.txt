add_tile_tool(tile-universe SOURCES tile-universe.cpp LINK TileUniverse TileViewer)
