add_tile_library(TileRuntime
  SOURCES
  Calls.cpp
  InputSources.cpp
  LoadedProgram.cpp

  LINK
  TileHostData
  TileSimulator
)
