add_tile_library(TileMidAssertions MLIR
  SOURCES
  AssertDivisors.cpp
  IndexBounds.cpp
  Positions.cpp
  PruneAssertions.cpp
  Ranges.cpp

  LINK_PRIVATE
  TileFrontend
  TileMidFlatTransforms
)
