add_tile_unit_test(SimulatorTests
  SOURCES
  CardTest.cpp
  EncodersTest.cpp
  HostTest.cpp
  HostVectorsTest.cpp
  JudgeTest.cpp
  PackageTest.cpp
  RunningRowsTest.cpp
  TestCard.cpp
  TestPackage.cpp

  LINK
  TileSimulator
  TileTestProperties
)
target_include_directories(SimulatorTests PRIVATE ${PROJECT_SOURCE_DIR}/lib)
