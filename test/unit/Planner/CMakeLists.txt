add_tile_unit_test(PlannerTests
  SOURCES
  MovementTest.cpp
  RecordingLibrary.cpp
  SearchTest.cpp
  ViewedLayoutsTest.cpp

  LINK
  TilePlanner
)
