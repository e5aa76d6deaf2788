add_tile_library(TileMidToVector MLIR
  SOURCES
  Hoisting.cpp
  MidToVector.cpp
  NestLowering.cpp
  NestShapes.cpp
  VectorBuilder.cpp

  LINK
  TileMidDialect
  TileVectorizer
  TileWorkerDialect
)
