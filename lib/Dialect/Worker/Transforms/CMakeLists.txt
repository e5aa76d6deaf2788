add_subdirectory(Legalize)

add_tile_library(TileWorkerTransforms MLIR
  SOURCES
  AllocateRegisters.cpp
  AmpKernels.cpp
  AmpRoutines.cpp
  AmpWork.cpp
  Bundle.cpp
  Coalescing.cpp
  Colouring.cpp
  Counts.cpp
  DeadCode.cpp
  Liveness.cpp
  LoopBody.cpp
  LoopExpansion.cpp
  ModuloScheduler.cpp
  Ordering.cpp
  Pacing.cpp
  PairLoads.cpp
  PipelineLoops.cpp
  RegisterGroups.cpp
  Spiller.cpp

  LINK
  TileWorkerDialect
  LINK_PRIVATE
  Boost::boost
)
