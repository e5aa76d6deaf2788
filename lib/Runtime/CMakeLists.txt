add_tile_library(TileRuntime
  SOURCES
  CallFiles.cpp
  Calls.cpp
  InputSources.cpp
  LoadedProgram.cpp
  Status.cpp

  LINK
  TileHostData
  TileSimulator

  LINK_PRIVATE
  TileISA
)
