add_tile_library(TileMidFlatTransforms MLIR
  SOURCES
  BodyLifter.cpp
  ConstantNames.cpp
  Flatten.cpp
  LinearIndices.cpp
  LowerExtracts.cpp
  Overflow.cpp
  Simplify.cpp
  StageReductions.cpp

  LINK
  TileMidDialect
)
