add_tile_unit_test(SimulatorTests
  SOURCES
  CardTest.cpp
  JudgeTest.cpp
  PackageTest.cpp
  RunningRowsTest.cpp
  TestPackage.cpp

  LINK
  TileSimulator
)
