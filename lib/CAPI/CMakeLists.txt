add_library(TileC SHARED Compiler.cpp Program.cpp Support.cpp Universe.cpp)
set_target_properties(TileC PROPERTIES
  OUTPUT_NAME tilestack
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
target_precompile_headers(TileC REUSE_FROM TilePrecompiled)
target_compile_definitions(TileC PRIVATE TILE_VERSION="${PROJECT_VERSION}")
target_link_libraries(TileC PRIVATE
  TileC600ToPackage
  TileParser
  TileProfile
  TileRegistration
  TileRuntime
  TileUniverse
  TileUpgrade
  TileViewer)
target_link_options(TileC PRIVATE
  LINKER:--no-undefined
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
