add_tile_library(TileMidWindows MLIR
  SOURCES
  OrderChannels.cpp
  SpecializeWindows.cpp

  LINK
  TileMidDialect
)
