add_tile_library(TileOPHTransforms MLIR
  SOURCES
  Analysis.cpp
  FuseLayers.cpp
  Guard.cpp
  JournalCuts.cpp
  PackFields.cpp
  Specialize.cpp
  Tabulate.cpp

  LINK
  TileOPHDialect
)
