add_tile_tool(tile-run SOURCES tile-run.cpp LINK TileProfile TileReference TileRuntime TileUpgrade)
