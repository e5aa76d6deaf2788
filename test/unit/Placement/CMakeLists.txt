add_tile_unit_test(PlacementTests
  SOURCES
  PlacementTest.cpp
  ResourceModelTest.cpp
  SoundnessTest.cpp

  LINK
  TilePlacement
  TileTestProperties
)
