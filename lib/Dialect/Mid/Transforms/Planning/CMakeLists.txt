set(computations Computations.mlir WindowComputations.mlir Attention/Computations.mlir
  Attention/Mixing.mlir)
list(TRANSFORM computations PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_custom_command(OUTPUT Computations.inc
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} "-DFILES=${computations}"
    -DOUTPUT=Computations.inc -P ${PROJECT_SOURCE_DIR}/cmake/EmbedFiles.cmake
  DEPENDS ${computations} ${PROJECT_SOURCE_DIR}/cmake/EmbedFiles.cmake
  VERBATIM)

add_tile_library(TileMidPlanning MLIR
  SOURCES
  Attention/Causality.cpp
  Attention/MergeKernels.cpp
  Attention/Mixing.cpp
  Attention/Models.cpp
  Attention/Raise.cpp
  Attention/RangeKernels.cpp
  Attention/Rewrites.cpp
  Attention/ScoreBody.cpp
  Attention/Select.cpp
  Computations.cpp
  ElementwiseModels.cpp
  Epilogue.cpp
  FiniteOperands.cpp
  FoldBiases.cpp
  FuseKernels.cpp
  GemmModels.cpp
  GenericModels.cpp
  HostFeeds.cpp
  JoinGemms.cpp
  Materialize.cpp
  MemoryChecks.cpp
  MidInterfaces.cpp
  ModelChecks.cpp
  ModelGraph.cpp
  Models.cpp
  NormModels.cpp
  OpKernels.cpp
  PeelRows.cpp
  Products.cpp
  RelaxInfinities.cpp
  Residents.cpp
  SelectGrids.cpp
  ShareRelayouts.cpp
  SinkUpdates.cpp
  SoftmaxModels.cpp
  SplitGemms.cpp
  StateModels.cpp
  Unpadded.cpp
  WindowModels.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/Computations.inc

  LINK
  TileCodeGen
  TileMidDialect
  TilePlanner

  LINK_PRIVATE
  TileMidFlatTransforms
  TileWorkerDialect
)
target_include_directories(TileMidPlanning PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(tile-computations DEPENDS Computations.inc)
add_dependencies(tile-headers tile-computations)
add_dependencies(TileMidPlanning tile-computations)
