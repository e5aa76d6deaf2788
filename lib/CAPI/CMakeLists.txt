add_library(TileCShared OBJECT Channel.cpp CompileRequest.cpp Wrap.cpp)
target_link_libraries(TileCShared PRIVATE TileRuntime)

# It lies beside the library, which starts it for each compile.
add_executable(TileCWorker WorkerMain.cpp)
set_target_properties(TileCWorker PROPERTIES
  OUTPUT_NAME tilestack-worker-${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(TileCWorker PRIVATE
  TileC600ToPackage
  TileCShared
  TileParser
  TileRegistration
  TileUpgrade)
tile_use_mlir(TileCWorker)

add_library(TileC SHARED Compiler.cpp Guard.cpp Program.cpp Support.cpp Universe.cpp Worker.cpp)
add_dependencies(TileC TileCWorker)
set_target_properties(TileC PROPERTIES
  OUTPUT_NAME tilestack
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
target_precompile_headers(TileC REUSE_FROM TilePrecompiled)
set_source_files_properties(Worker.cpp PROPERTIES
  COMPILE_DEFINITIONS TILE_WORKER_NAME="$<TARGET_FILE_NAME:TileCWorker>")
target_compile_definitions(TileC PRIVATE TILE_VERSION="${PROJECT_VERSION}")
target_link_libraries(TileC PRIVATE
  TileCShared
  TilePipelines
  TileProfile
  TileRuntime
  TileUniverse
  TileViewer)
target_link_options(TileC PRIVATE
  LINKER:--no-undefined
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
