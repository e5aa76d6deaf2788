add_tile_unit_test(RuntimeTests
  SOURCES
  HostDataTest.cpp
  ReferenceTest.cpp

  LINK
  TileReference
  TileRuntime
)
