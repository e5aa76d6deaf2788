add_tile_unit_test(SchedulerTests
  SOURCES
  SchedulerTest.cpp
  ScheduleTest.cpp

  LINK
  TileScheduler
  TileSimulator
  TileTestProperties
)
