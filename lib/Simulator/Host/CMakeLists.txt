add_tile_library(TileSimulatorHost
  SOURCES
  HostPhase.cpp
  HostRow.cpp
  Loader.cpp
  Packet.cpp

  LINK
  TilePackage
  TileSimulatorFabric
  TileSimulatorProcessor
)
