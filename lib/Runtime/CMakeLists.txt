add_tile_library(TileHostData
  SOURCES
  Comparison.cpp
  HostTensor.cpp
  Packing.cpp
  Safetensors.cpp
  TensorFiles.cpp

  LINK
  TilePackage
)

add_tile_library(TileRuntime
  SOURCES
  Calls.cpp
  InputSources.cpp
  LoadedProgram.cpp

  LINK
  TileHostData
  TileSimulator
)
