add_tile_library(TileMidPartition MLIR
  SOURCES
  Cuts.cpp
  PartitionCards.cpp
  Stages.cpp
  TaskOrder.cpp
  Tasks.cpp

  LINK
  TileMidDialect
  TilePackage

  LINK_PRIVATE
  Boost::boost
  TileMidCalibration
  TileMidPlanning
)
