add_tile_tool(tile-translate
  SOURCES
  tile-translate.cpp

  LINK
  TileC600ToPackage
  TileOPHPipelines
  TileParser
)
