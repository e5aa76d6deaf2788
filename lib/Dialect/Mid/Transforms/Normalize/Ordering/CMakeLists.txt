add_tile_library(TileMidOrdering MLIR
  SOURCES
  Combiner.cpp
  ExpandOrdering.cpp
  LineBuilder.cpp
  Scan.cpp
  Scatter.cpp
  ScatterSpace.cpp
  Sort.cpp
  Sorter.cpp

  LINK
  TileMidFlatTransforms
)
