add_tile_library(TileSimulatorProcessor
  SOURCES
  AccumulatorOps.cpp
  Case.cpp
  CaseJson.cpp
  ControlOps.cpp
  CopyLoop.cpp
  Decoder.cpp
  DotLoop.cpp
  FloatOps.cpp
  IntegerOps.cpp
  MemoryOps.cpp
  Numbers.cpp
  Processor.cpp
  Repeats.cpp
  Scheduler.cpp
  VectorAmpOps.cpp
  VectorFloatOps.cpp
  VectorPaceOps.cpp

  LINK
  TileISA
  TileSupport

  LINK_PRIVATE
  nlohmann_json::nlohmann_json
)
