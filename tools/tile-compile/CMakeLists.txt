add_tile_tool(tile-compile
  SOURCES tile-compile.cpp
  LINK TileC600ToPackage TileParser TilePipelines TileRegistration TileScheduler
       TileSimulator)
