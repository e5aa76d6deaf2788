add_subdirectory(Fabric)
add_subdirectory(Host)
add_subdirectory(Processor)

add_tile_library(TileSimulator
  SOURCES
  CallCache.cpp
  CallRecorder.cpp
  Card.cpp
  CardCall.cpp
  Device.cpp
  HostProgram.cpp
  Judge.cpp
  KernelCalls.cpp
  Ledger.cpp
  LoadedTile.cpp
  ProgramRunner.cpp
  Report.cpp
  RunningRows.cpp

  LINK
  TilePackage
  TileSimulatorFabric
  TileSimulatorHost
  TileSimulatorProcessor
)
