add_tile_unit_test(PlacementTests
  SOURCES
  PlacementTest.cpp
  ResourceModelTest.cpp

  LINK
  TilePlacement
)
