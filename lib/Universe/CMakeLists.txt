# The shipped laws and the dataset's definition are built in, so that the tool
# needs no files beside it.
function(read_text variable path)
  file(READ ${path} text)
  set(${variable} "${text}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
endfunction()
read_text(exact_law ${CMAKE_CURRENT_SOURCE_DIR}/Laws/exact.mlir)
read_text(closed_loop_law ${CMAKE_CURRENT_SOURCE_DIR}/Laws/closed-loop.mlir)
read_text(dataset ${PROJECT_SOURCE_DIR}/docs/universe-dataset.md)
configure_file(Texts.cpp.in Texts.cpp @ONLY)

add_tile_library(TileUniverse MLIR
  SOURCES
  ArrayReader.cpp
  Budget.cpp
  Census.cpp
  Checkpoint.cpp
  ClassStatistics.cpp
  Comparison.cpp
  CompiledLaw.cpp
  Config.cpp
  CutFile.cpp
  Dataset.cpp
  Description.cpp
  Engine.cpp
  Geometry.cpp
  Integrity.cpp
  Json.cpp
  Law.cpp
  LawModule.cpp
  Observers.cpp
  OpenCuts.cpp
  Random.cpp
  Record.cpp
  Reexecution.cpp
  Replay.cpp
  Resume.cpp
  Run.cpp
  RunDirectory.cpp
  RunPlan.cpp
  RunWriter.cpp
  Schedule.cpp
  Series.cpp
  Simulation.cpp
  Statistics.cpp
  Tracker.cpp
  Verify.cpp
  View.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/Texts.cpp

  LINK
  TileSupport

  LINK_PRIVATE
  OpenSSL::Crypto
  Threads::Threads
  TileOPHPipelines
)
