add_tile_unit_test(TargetTests
  SOURCES
  ExchangeJsonTest.cpp
  FloatFormatsTest.cpp
  HostRowsTest.cpp
  InstructionTest.cpp
  LayoutTest.cpp
  MachineTest.cpp
  MemoryMapTest.cpp
  ViewTest.cpp

  LINK
  TilePackage
  TileTarget
  TileTestProperties
)
