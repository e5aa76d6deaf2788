add_tile_library(TileC600ToPackage MLIR
  SOURCES
  FromPackage.cpp
  ToPackage.cpp

  LINK
  TileC600Dialect
  TilePackage

  LINK_PRIVATE
  TileHostData
  TileMidPartition
  TileMidRecipes
)
