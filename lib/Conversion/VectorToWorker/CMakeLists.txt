add_tile_library(TileVectorToWorker MLIR
  SOURCES
  Accumulators.cpp
  Addressing.cpp
  ConditionPatterns.cpp
  FloatPatterns.cpp
  IntegerPatterns.cpp
  MemoryPatterns.cpp
  Selector.cpp
  VectorPatterns.cpp
  VectorToWorker.cpp

  LINK
  TileWorkerTransforms
)
