add_tile_library(TileRuntime
  SOURCES
  CallFiles.cpp
  Calls.cpp
  InputSources.cpp
  LoadedProgram.cpp

  LINK
  TileHostData
  TileSimulator
)
