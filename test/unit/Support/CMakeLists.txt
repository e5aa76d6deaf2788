add_tile_unit_test(SupportTests
  SOURCES
  JsonTest.cpp
  NumPyTest.cpp
  ParallelTest.cpp
  ProgressTest.cpp

  LINK
  TileSupport
)
target_compile_definitions(SupportTests PRIVATE
  TILE_TEST_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/Inputs")
