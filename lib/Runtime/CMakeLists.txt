add_tile_library(TileRuntime
  SOURCES
  CallFiles.cpp
  Calls.cpp
  InputSources.cpp
  LoadedProgram.cpp
  Passes.cpp
  ProgramState.cpp
  Status.cpp
  TensorList.cpp

  LINK
  TileHostData
  TileSimulator

  LINK_PRIVATE
  TileISA
)
