# The shipped laws and the dataset's definition are built in, so that the tool
# needs no files beside it.
function(read_text variable path)
  file(READ ${path} text)
  set(${variable} "${text}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
endfunction()
read_text(exact_law ${CMAKE_CURRENT_SOURCE_DIR}/Law/exact.mlir)
read_text(closed_loop_law ${CMAKE_CURRENT_SOURCE_DIR}/Law/closed-loop.mlir)
read_text(dipole_law ${CMAKE_CURRENT_SOURCE_DIR}/Law/dipoles.mlir)
read_text(dataset ${PROJECT_SOURCE_DIR}/docs/universe-dataset.md)
configure_file(Run/Texts.cpp.in Texts.cpp @ONLY)

add_tile_library(TileUniverse MLIR
  SOURCES
  Batch/BatchPlan.cpp
  Batch/Bundle.cpp
  Batch/Ensemble/EnsembleBatch.cpp
  Batch/Ensemble/Grid.cpp
  Batch/Ensemble/Table.cpp
  Batch/Inputs.cpp
  Batch/RunBatch.cpp
  Batch/VerifyBatch.cpp
  Dataset/ArrayReader.cpp
  Dataset/Checkpoint.cpp
  Dataset/CutFile.cpp
  Dataset/Dataset.cpp
  Dataset/Description.cpp
  Dataset/FacePositions.cpp
  Dataset/FileSink.cpp
  Dataset/Increment.cpp
  Dataset/Integrity.cpp
  Dataset/Json.cpp
  Dataset/Resume.cpp
  Dataset/RunDirectory.cpp
  Dataset/RunPlan.cpp
  Dataset/RunWriter.cpp
  Dataset/View.cpp
  Dipoles/Dipole.cpp
  Dipoles/DipoleRun.cpp
  Dipoles/ExactField.cpp
  Dipoles/Matrix.cpp
  Dipoles/MatrixBatch.cpp
  Dipoles/Results.cpp
  Dipoles/Samples.cpp
  Dipoles/Setting.cpp
  Dipoles/Summary.cpp
  Engine/Buckets.cpp
  Engine/CutSums.cpp
  Engine/Deferral.cpp
  Engine/Engine.cpp
  Engine/Field.cpp
  Engine/Lane.cpp
  Engine/PackedField.cpp
  Engine/Pages.cpp
  Engine/Partition.cpp
  Engine/Random.cpp
  Engine/Runner.cpp
  Engine/Service.cpp
  Engine/Share.cpp
  Law/Audit.cpp
  Law/CompiledLaw.cpp
  Law/Law.cpp
  Law/LawCache.cpp
  Law/LawModule.cpp
  Mesh/Geometry.cpp
  Mesh/Mesh.cpp
  Observe/Census.cpp
  Observe/ClassStatistics.cpp
  Observe/Observers.cpp
  Observe/OpenCuts.cpp
  Observe/Record.cpp
  Observe/Series.cpp
  Observe/Statistics.cpp
  Observe/Tracker.cpp
  Ranks/Jobs.cpp
  Ranks/Messages.cpp
  Ranks/Threads.cpp
  Run/Budget.cpp
  Run/Config.cpp
  Run/Options.cpp
  Run/Run.cpp
  Run/RunRequest.cpp
  Run/Simulation.cpp
  Run/StartingState.cpp
  Verify/Comparison.cpp
  Verify/CutCheck.cpp
  Verify/Leniency.cpp
  Verify/Manifest.cpp
  Verify/Reexecution.cpp
  Verify/Replay.cpp
  Verify/Verify.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/Texts.cpp

  LINK
  TileSupport

  LINK_PRIVATE
  Boost::boost
  Eigen3::Eigen
  OpenSSL::Crypto
  PkgConfig::MPI
  Threads::Threads
  TileIRSupport
  TileOPHPipelines
)
target_include_directories(TileUniverse PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
# verify compares floats bit for bit, so they must not depend on whether a build
# may fuse products into sums.
target_compile_options(TileUniverse PRIVATE -ffp-contract=off)
