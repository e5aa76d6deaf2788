add_tile_unit_test(PlannerTests
  SOURCES
  MovementTest.cpp
  RecordingLibrary.cpp
  SearchTest.cpp

  LINK
  TilePlanner
)
