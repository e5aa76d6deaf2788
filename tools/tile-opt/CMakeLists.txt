add_tile_tool(tile-opt SOURCES tile-opt.cpp LINK TileParser TileRegistration)
