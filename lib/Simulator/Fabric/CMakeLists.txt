add_tile_library(TileSimulatorFabric
  SOURCES
  Memory.cpp
  Phase.cpp
  Receiver.cpp
  Row.cpp
  Rules.cpp
  Sender.cpp

  LINK
  TileTarget
)
