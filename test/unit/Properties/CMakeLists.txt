add_tile_library(TileTestProperties
  SOURCES
  Generators.cpp
  Models.cpp

  LINK
  GTest::gtest
  rapidcheck
  TileTarget
)
target_include_directories(TileTestProperties PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_compile_options(TileTestProperties PRIVATE -O0)
