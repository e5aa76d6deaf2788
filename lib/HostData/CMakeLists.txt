add_tile_library(TileHostData
  SOURCES
  Comparison.cpp
  HostTensor.cpp
  Packing.cpp
  Safetensors.cpp
  Shards.cpp
  TensorFiles.cpp
  WeightFiles.cpp

  LINK
  TilePackage
)
