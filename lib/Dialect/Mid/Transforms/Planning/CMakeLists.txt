add_tile_library(TileMidPlanning MLIR
  SOURCES
  ElementwiseModels.cpp
  GemmModels.cpp
  GenericModels.cpp
  Materialize.cpp
  MidInterfaces.cpp
  ModelGraph.cpp
  Models.cpp
  RowModels.cpp
  SelectGrids.cpp

  LINK
  TileMidDialect
  TilePlanner
)
