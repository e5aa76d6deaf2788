add_tile_library(TileSimulator
  SOURCES
  Card.cpp
  Judge.cpp
  Memory.cpp
  Phase.cpp
  Processor.cpp
  Receiver.cpp
  Report.cpp
  Row.cpp
  Rules.cpp
  Sender.cpp

  LINK
  TilePackage
  TileTarget
)
