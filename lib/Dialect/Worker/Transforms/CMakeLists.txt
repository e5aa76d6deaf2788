add_subdirectory(Legalize)

add_tile_library(TileWorkerTransforms MLIR
  SOURCES
  Amp/AmpKernels.cpp
  Amp/AmpRoutines.cpp
  Amp/AmpWork.cpp
  Bundle.cpp
  DeadCode.cpp
  Ordering.cpp
  Pipelining/LoopBody.cpp
  Pipelining/LoopExpansion.cpp
  Pipelining/ModuloScheduler.cpp
  Pipelining/Pacing.cpp
  Pipelining/PairLoads.cpp
  Pipelining/PipelineLoops.cpp
  Registers/AllocateRegisters.cpp
  Registers/Coalescing.cpp
  Registers/Colouring.cpp
  Registers/Counts.cpp
  Registers/Liveness.cpp
  Registers/RegisterGroups.cpp
  Registers/Spiller.cpp

  LINK
  TileWorkerDialect
  LINK_PRIVATE
  Boost::boost
)
target_include_directories(TileWorkerTransforms PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
