add_tile_library(TileHostData
  SOURCES
  Comparison.cpp
  HostTensor.cpp
  Safetensors.cpp
  TensorFiles.cpp

  LINK
  TileTarget
)

add_tile_library(TileRuntime
  SOURCES
  InputSources.cpp
  Packing.cpp
  Program.cpp

  LINK
  TileHostData
  TileSimulator
)
