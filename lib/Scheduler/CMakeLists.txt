add_tile_library(TileScheduler
  SOURCES
  Channels.cpp
  Dispatcher.cpp
  Hazards.cpp
  Jobs.cpp
  LowerBound.cpp
  ProblemCompiler.cpp
  RowSharing.cpp
  Schedule.cpp
  Scheduler.cpp
  Timeline.cpp
  Verifier.cpp
  Window.cpp

  LINK
  TileTarget
)
