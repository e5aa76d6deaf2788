add_tile_library(TileExchangeTransforms MLIR
  SOURCES
  Finalists.cpp
  MergePhases.cpp
  NumberKernels.cpp
  PhaseEffects.cpp
  PhaseScheduler.cpp
  Pipeline.cpp
  Place.cpp
  RefinePlacement.cpp
  Schedule.cpp
  SearchMapping.cpp
  SharedRows.cpp

  LINK
  TileExchangeDialect
)
