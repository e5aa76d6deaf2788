add_subdirectory(FP8)

add_tile_library(TileMidPrecision MLIR
  SOURCES
  Doubles.cpp
  Expansions.cpp
  HalfSums.cpp
  Narrow.cpp
  PromoteTypes.cpp
  Ranges.cpp
  Roundings.cpp
  Scores.cpp
  SumInF32.cpp
  Variances.cpp

  LINK
  TileMidDialect
  TileMidRaise

  LINK_PRIVATE
  TileMidFlatTransforms
  TileWorkerLegalize
)
