add_tile_unit_test(PlannerTests
  SOURCES
  LayoutsTest.cpp
  MovementTest.cpp
  RecordingLibrary.cpp
  SearchTest.cpp
  ViewedLayoutsTest.cpp

  LINK
  TilePlanner
  TileTestProperties
)
