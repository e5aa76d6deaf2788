add_tile_tool(tile-translate
  SOURCES
  tile-translate.cpp

  LINK
  TileOPHPipelines
  TilePackageTranslations
  TileParser
)
