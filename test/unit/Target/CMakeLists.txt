add_tile_unit_test(TargetTests
  SOURCES
  ExchangeJsonTest.cpp
  InstructionTest.cpp
  MachineTest.cpp
  MemoryMapTest.cpp
  ViewTest.cpp

  LINK
  TileTarget
)
