add_tile_unit_test(ProcessorTests
  SOURCES
  InstructionSetTest.cpp
  ModesTest.cpp
  ProcessorTest.cpp

  LINK
  TileRandomCase
  TileTestProperties
)
