add_tile_unit_test(MidTests
  SOURCES
  ScalarEvaluatorTest.cpp

  LINK
  TileMidDialect
)
