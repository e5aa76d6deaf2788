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
