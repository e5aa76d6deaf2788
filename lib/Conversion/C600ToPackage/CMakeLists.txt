add_tile_library(TileC600ToPackage MLIR
  SOURCES
  FromPackage.cpp
  Registration.cpp
  ToPackage.cpp

  LINK
  TileC600Dialect
  TilePackage

  LINK_PRIVATE
  TileHostData
)
