add_tile_unit_test(PlannerTests
  SOURCES
  MovementTest.cpp
  SearchTest.cpp

  LINK
  TilePlanner
)
