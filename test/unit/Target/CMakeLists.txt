add_tile_unit_test(TargetTests
  SOURCES
  MachineTest.cpp

  LINK
  TileTarget
)
