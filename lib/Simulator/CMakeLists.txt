add_subdirectory(Fabric)
add_subdirectory(Processor)

add_tile_library(TileSimulator
  SOURCES
  CallCache.cpp
  CallRecorder.cpp
  Card.cpp
  Judge.cpp
  LoadedTile.cpp
  ProgramRunner.cpp
  Report.cpp
  RunningRows.cpp

  LINK
  TilePackage
  TileSimulatorFabric
  TileSimulatorProcessor
)
