add_tile_unit_test(KernelTests
  SOURCES
  ArithmeticTest.cpp
  DescriptionTest.cpp
  GenericTest.cpp

  LINK
  TileTarget
)
