add_tile_tool(tile-opt SOURCES tile-opt.cpp LINK TileRegistration)
