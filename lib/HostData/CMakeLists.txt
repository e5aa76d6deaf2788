add_tile_library(TileHostData
  SOURCES
  Bodies.cpp
  Comparison.cpp
  HostTensor.cpp
  Packing.cpp
  RecipeRunner.cpp
  Safetensors.cpp
  Shards.cpp
  TensorFiles.cpp
  TensorOps.cpp
  WeightFiles.cpp

  LINK
  TilePackage
)
