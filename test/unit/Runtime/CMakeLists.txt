add_tile_unit_test(RuntimeTests
  SOURCES
  EvaluatorTest.cpp
  HostDataTest.cpp
  ReferenceTest.cpp

  LINK
  TileReference
  TileRegistration
  TileRuntime
  TileTestProperties
)
target_include_directories(RuntimeTests PRIVATE ${PROJECT_SOURCE_DIR}/lib)
