add_tile_unit_test(TargetTests
  SOURCES
  ExchangeJsonTest.cpp
  HostRowsTest.cpp
  InstructionTest.cpp
  MachineTest.cpp
  MemoryMapTest.cpp
  ViewTest.cpp

  LINK
  TilePackage
  TileTarget
)
