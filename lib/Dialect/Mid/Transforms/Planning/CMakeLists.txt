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
  Epilogue.cpp
  FiniteOperands.cpp
  FuseKernels.cpp
  Graph/GemmNumbers.cpp
  Graph/HostFeeds.cpp
  Graph/Materialize.cpp
  Graph/MemoryChecks.cpp
  Graph/ModelChecks.cpp
  Graph/ModelGraph.cpp
  Graph/Residents.cpp
  Models/ElementwiseModels.cpp
  Models/GemmModels.cpp
  Models/GenericModels.cpp
  Models/MidInterfaces.cpp
  Models/Models.cpp
  Models/NormModels.cpp
  Models/SoftmaxModels.cpp
  Models/StateModels.cpp
  Models/WindowModels.cpp
  OpKernels.cpp
  RelaxInfinities.cpp
  Rewrites/FoldBiases.cpp
  Rewrites/JoinGemms.cpp
  Rewrites/PeelRows.cpp
  Rewrites/SinkUpdates.cpp
  Rewrites/SplitGemms.cpp
  SelectGrids.cpp
  ShareRelayouts.cpp
  Unpadded.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/Computations.inc

  LINK
  TileCodeGen
  TileMidDialect
  TilePlanner

  LINK_PRIVATE
  TileMidFlatTransforms
  TileWorkerDialect
)
target_include_directories(TileMidPlanning PRIVATE
  ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(tile-computations DEPENDS Computations.inc)
add_dependencies(tile-headers tile-computations)
add_dependencies(TileMidPlanning tile-computations)
