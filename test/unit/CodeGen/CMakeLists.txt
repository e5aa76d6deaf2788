add_tile_unit_test(CodeGenTests
  SOURCES
  CallsTest.cpp
  GemmTest.cpp
  NestTest.cpp
  RandomNest.cpp
  TestTile.cpp

  LINK
  TileCodeGen
  TileSimulatorProcessor
)
