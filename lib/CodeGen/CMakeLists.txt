add_tile_library(TileCodeGen MLIR
  SOURCES
  Backend.cpp
  Builtins.cpp
  Fusing.cpp
  KernelCompiler.cpp
  Outlining.cpp
  ScalarFunction.cpp
  Traits.cpp
  UpdateKernel.cpp

  LINK
  TileMidToVector
  TileVectorToWorker
  TileWorkerLegalize
  TileWorkerTransforms
)
