add_tile_library(TileRuntime
  SOURCES
  CallFiles.cpp
  Calls.cpp
  Driver.cpp
  HostFiles.cpp
  InputSources.cpp
  LoadedProgram.cpp
  Passes.cpp
  ProgramState.cpp
  Status.cpp
  TensorList.cpp
  WeightFile.cpp

  LINK
  TileHostData
  TileSimulator
)
