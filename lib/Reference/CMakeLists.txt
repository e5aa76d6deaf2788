add_tile_library(TileReference MLIR
  SOURCES
  Globals.cpp
  Lowering.cpp
  OrderingLoops.cpp
  Reference.cpp
  Stages.cpp
  Widening.cpp

  LINK
  TileHostData

  LINK_PRIVATE
  TileFrontend
  TileIRSupport
  TileParser
)
