add_subdirectory(Fabric)

add_tile_library(TileSimulator
  SOURCES
  Card.cpp
  Judge.cpp
  Processor.cpp
  Report.cpp

  LINK
  TilePackage
  TileSimulatorFabric
)
