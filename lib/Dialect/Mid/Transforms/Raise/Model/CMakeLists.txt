add_tile_library(TileMidModelTransforms MLIR
  SOURCES
  FormRepeat.cpp
  LayerState.cpp
  Layers.cpp
  Members.cpp
  MergeEntries.cpp
  UnrollRepeat.cpp

  LINK
  TileMidDialect
)
