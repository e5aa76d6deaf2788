add_tile_library(TileMidPlanning MLIR
  SOURCES
  ElementwiseModels.cpp
  GemmModels.cpp
  GenericModels.cpp
  Materialize.cpp
  MemoryChecks.cpp
  MidInterfaces.cpp
  ModelChecks.cpp
  ModelGraph.cpp
  Models.cpp
  RowModels.cpp
  SelectGrids.cpp
  SplitGemms.cpp

  LINK
  TileMidDialect
  TilePlanner
)
