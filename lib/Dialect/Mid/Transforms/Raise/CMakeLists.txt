add_subdirectory(Model)
add_subdirectory(Windows)

add_tile_library(TileMidRaise MLIR
  SOURCES
  Activations.cpp
  Gates.cpp
  Gemm.cpp
  HalfKernels.cpp
  LayerNorm.cpp
  Product.cpp
  Raise.cpp
  Softmax.cpp

  LINK
  TileMidDialect
)
